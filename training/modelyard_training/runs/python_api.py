"""Exporting a pipeline or a run to Python."""

from typing import Any, Literal

from django.db.models import Manager
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Router

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import Workload
from modelyard.connections.models import Connection
from modelyard.core.errors import Invalid
from modelyard.datasets.models import Dataset
from modelyard.projects import access
from modelyard.registry.models import Model
from modelyard.storage.responses import safe_name
from modelyard_training.export.script import to_python
from modelyard_training.graph import Graph, Results
from modelyard_training.graph.inlining import inlined
from modelyard_training.graph.params import Fault
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runs.services import KIND

router = Router(tags=["runs"])

PythonFormat = Literal["script", "notebook"]

_NAMED: dict[str, Manager[Any]] = {"dataset": Dataset.objects, "model": Model.objects, "connection": Connection.objects}


@router.get("/pipelines/{pipeline_id}/python")
def export_pipeline_to_python(request: UserRequest, pipeline_id: str, format: PythonFormat = "script") -> HttpResponse:
    """A script or a notebook that builds the pipeline and runs it."""
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    return _exported(Graph.model_validate(pipeline.graph), pipeline.name, pipeline.project_id, format)


@router.get("/runs/{run_id}/python")
def export_run_to_python(request: UserRequest, run_id: str, format: PythonFormat = "script") -> HttpResponse:
    """A script or a notebook that repeats the run, with the versions and the parameters that it had."""
    workload = access.find(request, Workload.objects.filter(kind=KIND).select_related("run"), run_id)
    # How far a search gets depends on the clock, so the script holds what Auto chose.
    chosen = Results.model_validate(workload.run.results or {}).pipelines
    graph = inlined(Graph.model_validate(workload.run.graph), chosen)
    return _exported(graph, workload.name, workload.project_id, format)


def _exported(graph: Graph, name: str, project_id: str, format: PythonFormat) -> HttpResponse:
    def name_of(kind: str, id: str) -> str:
        """Searches one project only, so that a graph cannot learn the name of another's dataset by its id."""
        return str(_NAMED[kind].filter(project=project_id, pk=id).values_list("name", flat=True).first() or id)

    try:
        program = to_python(graph, name, project_id, name_of)
    except Fault as fault:
        raise Invalid(f"This cannot be exported yet. {fault.message}") from None
    if format == "script":
        text, suffix, content_type = program.script(), "py", "text/x-python; charset=utf-8"
    else:
        text, suffix, content_type = program.notebook(), "ipynb", "application/x-ipynb+json"
    # A script called polars.py would hide that package from itself.
    disposition = content_disposition_header(True, safe_name(f"{name}_pipeline.{suffix}")) or "attachment"
    return HttpResponse(text, content_type=content_type, headers={"Content-Disposition": disposition})
