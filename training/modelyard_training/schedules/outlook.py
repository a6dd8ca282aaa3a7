"""What would keep a schedule's next run from starting, were it due now."""

from django.utils import timezone

from modelyard.cluster.services import workloads
from modelyard.core.errors import Invalid
from modelyard_training.graph import Graph, analyse
from modelyard_training.graph.arguments import with_arguments
from modelyard_training.graph.params import Fault
from modelyard_training.pipelines import workers
from modelyard_training.pipelines.datasets import lookup_in
from modelyard_training.pipelines.registered import models_in
from modelyard_training.runs.schemas import RunHardwareIn
from modelyard_training.schedules.models import Schedule
from modelyard_training.transfers.lookup import ConnectionsIn


def graph_of(schedule: Schedule) -> Graph:
    return Graph.model_validate(schedule.graph or schedule.pipeline.graph)


def problems(schedule: Schedule) -> list[str]:
    project, hardware = schedule.project_id, RunHardwareIn.model_validate(schedule.hardware)
    try:
        graph = with_arguments(graph_of(schedule), schedule.parameters, timezone.now())
        graph = workers.with_workers(graph, hardware.train_workers())
    except (Fault, Invalid) as fault:
        return [str(fault)]
    found = analyse(graph, lookup_in(project), models_in(project), ConnectionsIn(project, shapes=False)).problems
    needs = workers.needs_of(graph, hardware.to_needs())
    crowded = workers.too_many(schedule.project, schedule.owner, graph, needs)
    obstacle = crowded.message if crowded else workloads.obstacle_to(schedule.project, schedule.owner, needs)
    return list(dict.fromkeys(filter(None, [*(problem.message for problem in found), obstacle])))
