"""The routes through which the SDK logs."""

from django.db import transaction
from django.utils import timezone
from ninja import Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import Invalid
from modelyard.projects import access
from modelyard_training.tracking import callers, instants
from modelyard_training.tracking.api.routing import router
from modelyard_training.tracking.models import Artifact, RunStatus, TrackedRun
from modelyard_training.tracking.schemas.writing import (
    LogBatchIn,
    RunEndIn,
    StartedRunOut,
    StoredArtifactOut,
    TrackedRunIn,
)
from modelyard_training.tracking.services import artifacts, experiments, images, logging, runs

_RAW_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}


@router.post("/projects/{project_id}/tracked-runs", response={201: StartedRunOut})
def start_tracked_run(request: UserRequest, project_id: str, body: TrackedRunIn) -> Status[TrackedRun]:
    """With a job's token, the first run that has no parent is the job's own."""
    project, workload = access.find_project(request, project_id), callers.workload_of(request)
    if body.own:
        if workload is None or not runs.has_own_run(workload):
            raise Invalid("Only a job or a pipeline's run has a run of its own. Leave `own` out to start one.")
        return Status(201, runs.of_workload(workload))
    parent = access.find(request, TrackedRun.objects.all(), body.parent_id) if body.parent_id else None
    with transaction.atomic():
        experiment = None if body.experiment is None else experiments.named(project.pk, body.experiment)
        name = body.name or ""
        run = runs.start(project.pk, request.auth, experiment=experiment, name=name, parent=parent, workload=workload)
    return Status(201, run)


@router.post("/tracked-runs/{tracked_run_id}/log", response={204: None})
def log_to_tracked_run(request: UserRequest, tracked_run_id: str, body: LogBatchIn) -> Status[None]:
    """Stores all of the batch or none of it."""
    run, now = callers.run_to_log_to(request, tracked_run_id), instants.ms(timezone.now())
    points = {
        name: (each.steps, each.values, [now] * len(each.steps) if each.times is None else each.times)
        for name, each in body.metrics.items()
    }
    histograms = [logging.Bins(each.name, each.step, each.edges, each.counts) for each in body.histograms]
    pictures = [images.Picture(each.name, each.step, each.content) for each in body.images]
    with images.stored(run, pictures) as rows, transaction.atomic():
        images.record(run, rows)
        logging.log(
            run,
            params=body.params,
            tags=body.tags,
            points=points,  # type: ignore[arg-type]  # NumPy reads None as NaN.
            histograms=histograms,
            batch_id=body.batch_id,
        )
    return Status(204, None)


@router.put("/tracked-runs/{tracked_run_id}/artifact", response=StoredArtifactOut, openapi_extra=_RAW_BODY)
def store_artifact(request: UserRequest, tracked_run_id: str, path: str) -> Artifact:
    """The body is the file. It replaces the one at that path."""
    run = callers.run_to_log_to(request, tracked_run_id)
    with callers.body_of(request) as content:
        return artifacts.store(run, path, content)


@router.post("/tracked-runs/{tracked_run_id}/end", response=StartedRunOut)
def end_tracked_run(request: UserRequest, tracked_run_id: str, body: RunEndIn) -> TrackedRun:
    run = callers.run_to_log_to(request, tracked_run_id)
    runs.set_status(run, RunStatus(body.status))
    return run
