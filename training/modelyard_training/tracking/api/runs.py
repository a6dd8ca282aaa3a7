"""The run table, and one run."""

from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Page
from modelyard.projects import access
from modelyard.storage import responses
from modelyard_training.tracking.api.routing import router
from modelyard_training.tracking.schemas import runs as schemas
from modelyard_training.tracking.showing import runs, sheet

_RUNS = "/projects/{project_id}/tracked-runs"


@router.get(_RUNS, response=Page[schemas.TrackedRunRow])
def list_tracked_runs(
    request: UserRequest, project_id: str, listing: Query[schemas.TrackedRunListing]
) -> dict[str, Any]:
    page = listing.page(runs.chosen(access.find_project(request, project_id).pk, listing))
    return page | {"items": runs.rows(page["items"])}


@router.get(f"{_RUNS}/keys", response=schemas.TrackedKeys)
def list_tracked_keys(request: UserRequest, project_id: str, experiment_id: str | None = None) -> dict[str, list[str]]:
    """The names of the metrics, parameters and tags of the newest 1,000 runs."""
    choice = schemas.RunChoice.model_construct(experiment_id=experiment_id)
    return runs.keys(runs.chosen(access.find_project(request, project_id).pk, choice))


@router.get(f"{_RUNS}/export")
def export_tracked_runs(
    request: UserRequest, project_id: str, query: Query[schemas.RunExport]
) -> StreamingHttpResponse:
    """As CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    file = sheet.write(runs.chosen(access.find_project(request, project_id).pk, query), query.columns)
    return responses.download(request, responses.file_blocks(file), "runs.csv", "text/csv; charset=utf-8")


@router.get("/tracked-runs/{tracked_run_id}", response=schemas.TrackedRunDetail)
def get_tracked_run(request: UserRequest, tracked_run_id: str) -> dict[str, Any]:
    return runs.detail(access.find(request, runs.RUNS, tracked_run_id))
