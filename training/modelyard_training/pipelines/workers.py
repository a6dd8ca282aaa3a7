"""Whether the site could ever give a pipeline the workers that its nodes ask for."""

from dataclasses import replace

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import WHOLE
from modelyard.cluster.services import workloads
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project
from modelyard_training.graph import Graph, Problem
from modelyard_training.graph.gangs import sizes
from modelyard_training.graph.params import Fault
from modelyard_training.graph.registry import components


def with_workers(graph: Graph, workers: int | None) -> Graph:
    """`workers` takes the place of what each Train node asks for."""
    try:
        return graph if workers is None else sizes.with_workers(graph, workers)
    except Fault as fault:
        raise Invalid(fault.message) from None


def needs_of(graph: Graph, each: Needs) -> Needs:
    """A minimum may have been meant for a wider node than this part of the pipeline, or this trial, has."""
    workers = sizes.workers_of(graph)
    return replace(each, workers=workers, min_workers=each.min_workers and min(each.min_workers, workers))


def too_many(project: Project, user: User, graph: Graph, each: Needs) -> Problem | None:
    """What is refused for one worker too is no node's problem."""
    node = sizes.widest(graph)
    if node is None:
        return None
    if each.gpus and each.gpu_quarters < WHOLE:
        obstacle: str | None = "Several workers need whole GPUs, not a fraction each. Ask for 1 GPU, or for 1 worker."
    else:
        obstacle = workloads.obstacle_to(project, user, needs_of(graph, each))
        if not obstacle or workloads.obstacle_to(project, user, replace(each, workers=1, min_workers=None)):
            return None
    title = node.label or components()[node.component].spec.title
    return Problem(message=f"{title} has too many workers. {obstacle}", node=node.id, param=sizes.WORKERS)


def require_room(project: Project, user: User, graph: Graph, each: Needs) -> None:
    if problem := too_many(project, user, graph, each):
        raise Invalid(problem.message)
