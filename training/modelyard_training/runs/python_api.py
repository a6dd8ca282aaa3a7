"""Exporting a pipeline or a run to Python."""

from typing import Literal

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Router

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import Workload
from modelyard.projects import access
from modelyard.storage.responses import safe_name
from modelyard_training.export.script import Program
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runs import programs
from modelyard_training.runs.services import KIND

router = Router(tags=["runs"])

PythonFormat = Literal["script", "notebook"]


@router.get("/pipelines/{pipeline_id}/python")
def export_pipeline_to_python(request: UserRequest, pipeline_id: str, format: PythonFormat = "script") -> HttpResponse:
    """A script or a notebook that builds the pipeline and runs it."""
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    return _exported(programs.of_pipeline(pipeline), pipeline.name, format)


@router.get("/runs/{run_id}/python")
def export_run_to_python(request: UserRequest, run_id: str, format: PythonFormat = "script") -> HttpResponse:
    """A script or a notebook that repeats the run, with the versions and the parameters that it had."""
    workload = access.find(request, Workload.objects.filter(kind=KIND).select_related("run"), run_id)
    return _exported(programs.of_run(workload), workload.name, format)


def _exported(program: Program, name: str, format: PythonFormat) -> HttpResponse:
    if format == "script":
        text, suffix, content_type = program.script(), "py", "text/x-python; charset=utf-8"
    else:
        text, suffix, content_type = program.notebook(), "ipynb", "application/x-ipynb+json"
    # A script called polars.py would hide that package from itself.
    disposition = content_disposition_header(True, safe_name(f"{name}_pipeline.{suffix}")) or "attachment"
    return HttpResponse(text, content_type=content_type, headers={"Content-Disposition": disposition})
