from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.auth import AttemptAuth, AttemptRequest
from modelyard.core.errors import Forbidden
from modelyard.core.schemas import Page
from modelyard.datasets.access import find_version
from modelyard.datasets.models import Dataset
from modelyard.datasets.reading.contract import ImportProgress
from modelyard.projects import access
from modelyard.registry import aliases
from modelyard.registry.models import Model
from modelyard_serving.batches import schemas, services
from modelyard_serving.batches.models import BatchPrediction

router = Router(tags=["batches"])

_BATCHES = BatchPrediction.objects.select_related("workload__owner", "version", "source", "result").defer(
    "version__manifest", "source__columns", "result__columns"
)


@router.post("/projects/{project_id}/batches", response={201: schemas.BatchDetail})
def start_batch(request: UserRequest, project_id: str, body: schemas.BatchIn) -> Status[BatchPrediction]:
    """Queues the prediction of every row of a dataset. `POST /workloads/{id}/cancel` cancels it."""
    project = access.find_project(request, project_id)
    model = access.find(request, Model.objects.filter(project=project), body.model_id)
    dataset = access.find(request, Dataset.objects.filter(project=project), body.dataset_id)
    batch = services.start(
        aliases.require_version(model, body.version, body.alias),
        find_version(request, dataset.pk, body.dataset_version),
        request.auth,
        name=body.name,
        alias=body.alias or "",
        inputs=body.inputs,
        keep=body.keep,
        needs=body.to_needs(),
    )
    return Status(201, _BATCHES.get(pk=batch.pk))


@router.get("/projects/{project_id}/batches", response=Page[schemas.BatchOut])
def list_batches(request: UserRequest, project_id: str, listing: Query[schemas.BatchListing]) -> dict[str, Any]:
    batches = _BATCHES.filter(project=access.find_project(request, project_id)).defer("inputs", "keep")
    return listing.page(batches.filter(version__model=listing.model_id) if listing.model_id else batches)


@router.get("/batches/{batch_id}", response=schemas.BatchDetail)
def get_batch(request: UserRequest, batch_id: str) -> BatchPrediction:
    return access.find(request, _BATCHES, batch_id)


@router.post("/attempt/batch-progress", auth=AttemptAuth(), response={204: None}, tags=["internal"])
def report_batch_progress(request: AttemptRequest, body: ImportProgress) -> Status[None]:
    """For a batch prediction's own process."""
    if request.auth.workload.kind != services.KIND:
        raise Forbidden("Only a batch prediction reports here.")
    services.note_progress(request.auth.pk, body.share)
    return Status(204, None)
