from typing import Any

import polars as pl
from django.http import HttpResponse
from ninja import Query, Router, Status

from modelyard import tables
from modelyard.accounts.auth import UserRequest
from modelyard.cluster.auth import AttemptAuth, AttemptRequest
from modelyard.cluster.models import Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import Forbidden, NotFound
from modelyard.core.schemas import Page
from modelyard.projects import access
from modelyard.storage import files
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.runner.protocol import Progress
from modelyard_training.runs import examples, progress, python_api, schemas, services

router = Router(tags=["runs"])
router.add_router("", python_api.router)

_RUNS = workloads.shown().filter(kind=services.KIND).select_related("run").prefetch_related("model_versions__model")


@router.post("/pipelines/{pipeline_id}/runs", response={201: schemas.RunDetail})
def start_run(request: UserRequest, pipeline_id: str, body: schemas.RunIn | None = None) -> Status[Workload]:
    """Queues the pipeline as it is saved now. The run's id is also its workload's, for logs and cancelling."""
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    body = body or schemas.RunIn.model_validate({})
    run = services.start(
        pipeline,
        request.auth,
        body.to_needs(),
        workers=body.train_workers(),
        up_to=body.up_to,
        use_cache=body.use_cache,
        parameters=body.parameters,
    )
    return Status(201, _RUNS.get(pk=run.pk))


@router.get("/projects/{project_id}/runs", response=Page[schemas.RunOut])
def list_runs(request: UserRequest, project_id: str, listing: Query[schemas.RunListing]) -> dict[str, Any]:
    runs = _RUNS.filter(project=access.find_project(request, project_id))
    runs = runs.defer("run__graph", "run__results", "run__files")
    return listing.page(runs if listing.pipeline_id is None else runs.filter(run__pipeline=listing.pipeline_id))


@router.get("/runs/{run_id}", response=schemas.RunDetail)
def get_run(request: UserRequest, run_id: str) -> Workload:
    return access.find(request, _RUNS, run_id)


@router.get("/runs/{run_id}/curves", response=list[schemas.CurveOut])
def list_curves(request: UserRequest, run_id: str) -> list[dict[str, Any]]:
    return progress.curves(access.find(request, _RUNS, run_id))


@router.get("/runs/{run_id}/nodes/{node}/preview", response=schemas.NodePreview)
def preview_node(request: UserRequest, run_id: str, node: str) -> dict[str, Any]:
    """The first rows or a summary of each of a node's outputs, from when that node succeeds, however the run ends."""
    outputs = progress.outputs(access.find(request, _RUNS, run_id), node)
    if outputs is None:
        raise NotFound(f'This run has no finished node called "{node}". Run the pipeline up to it.')
    return {"outputs": outputs}


@router.get("/runs/{run_id}/nodes/{node}/predictions.csv")
def download_predictions(request: UserRequest, run_id: str, node: str) -> HttpResponse:
    """The rows that an evaluate node judged, each with the model's prediction, as CSV."""
    run = access.find(request, _RUNS, run_id).run
    report = next((report for report in run.results.get("reports", []) if report["node"] == node), None)
    if report is None:
        raise NotFound(f'This run has no finished evaluation called "{node}".')
    with files.reading(run.files[report["predictions_file"]]) as stored:
        text = tables.write_csv(pl.read_parquet(stored))
    disposition = f'attachment; filename="predictions-{run.pk}.csv"'
    return HttpResponse(text, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@router.get("/runs/{run_id}/nodes/{node}/examples", response=examples.ExamplePage)
def list_examples(
    request: UserRequest, run_id: str, node: str, listing: Query[examples.ExampleListing]
) -> dict[str, Any]:
    """The rows that a node judged: the worst mistakes, the most anomalous or a cluster's most typical first."""
    return examples.page_of(access.find(request, _RUNS, run_id).run, node, listing)


@router.post("/attempt/progress", auth=AttemptAuth(), response={204: None}, tags=["internal"])
def report_progress(request: AttemptRequest, body: Progress) -> Status[None]:
    """For a run's own process."""
    if request.auth.workload.kind != services.KIND:
        raise Forbidden("Only a run reports progress.")
    services.record_progress(request.auth.pk, body)
    return Status(204, None)
