"""A pipeline as a sweep's subject."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Workload
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project
from modelyard_training.graph import Graph, analyse, pin_datasets
from modelyard_training.graph.arguments import with_arguments
from modelyard_training.graph.format import Scalars
from modelyard_training.graph.models import pin_models
from modelyard_training.graph.params import Fault
from modelyard_training.pipelines import workers
from modelyard_training.pipelines.datasets import lookup_in
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.pipelines.registered import models_in
from modelyard_training.runs import services as runs
from modelyard_training.runs.schemas import RunHardwareIn
from modelyard_training.runs.trust import has_untrusted_code
from modelyard_training.sweeps import vetting
from modelyard_training.sweeps.plan import Plan
from modelyard_training.sweeps.space import Point
from modelyard_training.sweeps.subjects import canvas_metrics, knobs, trial_graphs
from modelyard_training.sweeps.subjects.base import Subject
from modelyard_training.transfers.lookup import ConnectionsIn

_MOST_PROBLEMS = 3


@dataclass
class Canvas(Subject):
    """`drawn` is the pipeline as its author left it, and `graph` the same with its arguments and versions fixed."""

    kind = runs.KIND

    drawn: Graph
    graph: Graph
    hardware: RunHardwareIn

    @classmethod
    def of(cls, pipeline: Pipeline, parameters: Scalars, hardware: RunHardwareIn) -> Self:
        drawn, project = Graph.model_validate(pipeline.graph), pipeline.project
        try:
            graph = with_arguments(drawn, parameters, timezone.now())
        except Fault as fault:
            raise Invalid(fault.message) from None
        graph = workers.with_workers(graph, hardware.train_workers())
        graph, _ = pin_datasets(pin_models(graph, models_in(project.pk)), lookup_in(project.pk))
        return cls(project, drawn, graph, hardware)

    @classmethod
    def restored(cls, project: Project, stored: dict[str, Any]) -> Self:
        drawn, graph = (Graph.model_validate(stored[name]) for name in ("drawn", "graph"))
        return cls(project, drawn, graph, RunHardwareIn.model_validate(stored["hardware"]))

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name).model_dump(mode="json") for name in ("drawn", "graph", "hardware")}

    def needs(self) -> Needs:
        return workers.needs_of(self.graph, self.hardware.to_needs())

    def needs_sandbox(self, user: User) -> bool:
        return has_untrusted_code(self.graph, self.project, user)

    def checked(self, user: User, plan: Plan) -> Plan:
        plan = canvas_metrics.checked(self.graph, plan)
        space = knobs.resolve(self.graph, plan.space)
        trial_graphs.require_kept(self.graph, [name for dimension in space for name in dimension.names])
        plan = plan.model_copy(update={"space": vetting.each_once(space)})
        objection = partial(self.objection, user, plan)
        vetting.require_runnable(plan.space, objection, objection({}))
        return plan

    def objection(self, user: User, plan: Plan, values: Point) -> str | None:
        id = self.project.pk
        try:
            graph = self._graph_for(plan, values)
        except ValueError:
            return "A run parameter takes a number, a text, true or false."
        problems = analyse(graph, lookup_in(id), models_in(id), ConnectionsIn(id, shapes=False)).problems
        if not problems and (crowded := workers.too_many(self.project, user, graph, self.hardware.to_needs())):
            return crowded.message
        return " ".join(list(dict.fromkeys(problem.message for problem in problems))[:_MOST_PROBLEMS]) or None

    def submit(self, user: User, plan: Plan, values: Point, needs: Needs, *, name: str) -> Workload:
        return runs.submit(self.project, user, self._graph_for(plan, values), needs, source=name, trial=True).workload

    def _graph_for(self, plan: Plan, values: Point) -> Graph:
        return trial_graphs.for_a_trial(knobs.with_values(self.graph, values), plan.objective.metric)
