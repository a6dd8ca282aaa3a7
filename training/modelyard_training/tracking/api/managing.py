"""Renaming, tagging, deleting and restoring runs."""

from typing import Any

from django.db import transaction
from ninja import Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.projects import access
from modelyard_training.tracking.api.routing import router
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.schemas import runs as schemas
from modelyard_training.tracking.services import checks, deleting, logging, runs
from modelyard_training.tracking.showing import runs as shown


@router.patch("/tracked-runs/{tracked_run_id}", response=schemas.TrackedRunDetail)
def change_tracked_run(request: UserRequest, tracked_run_id: str, body: schemas.TrackedRunChange) -> dict[str, Any]:
    """Makes all of the changes or none. Tags that are not named stay."""
    run = access.find(request, shown.RUNS, tracked_run_id)
    with transaction.atomic():
        logging.log(run, tags={name: value for name, value in body.tags.items() if value is not None})
        for name in (name for name, value in body.tags.items() if value is None):
            runs.delete_tag(run, name)
        if body.name is not None:
            runs.rename(run, body.name)
        if body.kept is not None:
            runs.keep(run, body.kept)
    return shown.detail(run)


@router.post("/projects/{project_id}/tracked-runs/delete", response={204: None})
def delete_tracked_runs(request: UserRequest, project_id: str, body: schemas.TrackedRunDeletion) -> Status[None]:
    for run in _named(request, project_id, body.ids):
        (deleting.delete_run if body.for_good else deleting.trash_run)(run)
    return Status(204, None)


@router.post("/projects/{project_id}/tracked-runs/restore", response={204: None})
def restore_tracked_runs(request: UserRequest, project_id: str, body: schemas.TrackedRunIds) -> Status[None]:
    """Takes all of them out of the trash, or none."""
    found = _named(request, project_id, body.ids)
    with transaction.atomic():
        for run in found:
            deleting.restore_run(run)
    return Status(204, None)


def _named(request: UserRequest, project_id: str, ids: list[str]) -> list[TrackedRun]:
    """In the order of their locks."""
    project = access.find_project(request, project_id)
    found = list(TrackedRun.objects.filter(project=project, pk__in=ids).order_by("experiment_id", "pk"))
    if missing := set(ids) - {run.pk for run in found}:
        raise NotFound(f"This project has no tracked run {checks.quoted(min(missing))}. Nothing was changed.")
    return found
