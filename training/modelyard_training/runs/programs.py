"""A stored pipeline or a run as Python."""

from typing import Any

from django.db.models import Manager

from modelyard.cluster.models import Workload
from modelyard.connections.models import Connection
from modelyard.core.errors import Invalid
from modelyard.datasets.models import Dataset
from modelyard.registry.models import Model
from modelyard_training.export.script import Program, to_python
from modelyard_training.graph import Graph, Results
from modelyard_training.graph.inlining import inlined
from modelyard_training.graph.params import Fault
from modelyard_training.pipelines.models import Pipeline

_NAMED: dict[str, Manager[Any]] = {"dataset": Dataset.objects, "model": Model.objects, "connection": Connection.objects}


def of_pipeline(pipeline: Pipeline) -> Program:
    return _program(Graph.model_validate(pipeline.graph), pipeline.name, pipeline.project_id)


def of_run(workload: Workload) -> Program:
    # How far a search gets depends on the clock, so the script holds what Auto chose.
    chosen = Results.model_validate(workload.run.results or {}).pipelines
    return _program(inlined(Graph.model_validate(workload.run.graph), chosen), workload.name, workload.project_id)


def _program(graph: Graph, name: str, project_id: str) -> Program:
    def name_of(kind: str, id: str) -> str:
        """Searches one project only, so that a graph cannot learn the name of another's dataset by its id."""
        return str(_NAMED[kind].filter(project=project_id, pk=id).values_list("name", flat=True).first() or id)

    try:
        return to_python(graph, name, project_id, name_of)
    except Fault as fault:
        raise Invalid(f"This cannot be exported yet. {fault.message}") from None
