from typing import Any

from ninja import Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.projects import access
from modelyard.registry.api import order_of
from modelyard.registry.models import ModelImport
from modelyard.registry.schemas import ModelImportOut
from modelyard_training.jobs.models import Job
from modelyard_training.jobs.registering import finding, schemas, services
from modelyard_training.jobs.registering.holdings import Holdings
from modelyard_training.tracking.models import TrackedRun

router = Router(tags=["registry"])

_MOST_LISTED = 100


@router.get("/jobs/{job_id}/models", response=schemas.FoundModelsOut)
def find_job_models(request: UserRequest, job_id: str) -> dict[str, Any]:
    """The models among a job's outputs, and among the artifacts that it logged."""
    return _described(_of_job(request, job_id))


@router.post("/jobs/{job_id}/models", response={201: ModelImportOut})
def register_job_model(request: UserRequest, job_id: str, body: schemas.RegisterFilesIn) -> Status[ModelImport]:
    """Queues the import of one. By default it gets the job's environment, datasets and last metrics."""
    return _started(request, _of_job(request, job_id), body)


@router.get("/tracked-runs/{tracked_run_id}/models", response=schemas.FoundModelsOut)
def find_tracked_run_models(request: UserRequest, tracked_run_id: str) -> dict[str, Any]:
    """The models among a run's artifacts."""
    return _described(_of_run(request, tracked_run_id))


@router.post("/tracked-runs/{tracked_run_id}/models", response={201: ModelImportOut})
def register_tracked_run_model(
    request: UserRequest, tracked_run_id: str, body: schemas.RegisterFilesIn
) -> Status[ModelImport]:
    """Queues the import of one. By default it gets the run's last metrics, and its job's environment and datasets."""
    return _started(request, _of_run(request, tracked_run_id), body)


def _of_job(request: UserRequest, job_id: str) -> Holdings:
    jobs = Job.objects.select_related("workload__project", "lock", "snapshot")
    return Holdings.of_job(access.find(request, jobs, job_id, project="workload__project"))


def _of_run(request: UserRequest, run_id: str) -> Holdings:
    return Holdings.of_run(access.find(request, TrackedRun.objects.filter(deleted_at=None), run_id))


def _started(request: UserRequest, holdings: Holdings, body: schemas.RegisterFilesIn) -> Status[ModelImport]:
    order = order_of(request, holdings.project, body)
    return Status(201, services.start(holdings, request.auth, order, path=body.path, source=body.predict))


def _described(holdings: Holdings) -> dict[str, Any]:
    largest = sorted(holdings.files.values(), key=lambda file: -file.size)[:_MOST_LISTED]
    return {
        "name": holdings.name,
        "model_name": holdings.model_name,
        "job_id": holdings.job.pk if holdings.job else None,
        "models": finding.models_in(holdings, most=_MOST_LISTED),
        "largest": [file._asdict() for file in largest],
        "file_count": len(holdings.files),
        "lock": holdings.lock,
        "metrics": holdings.metrics(),
        "datasets": holdings.datasets(),
    }
