from typing import Any

from ninja import File, Form, Query, Router, Status, UploadedFile

from modelyard import tables
from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Name, Page
from modelyard.datasets import schemas, services
from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.projects import access
from modelyard.tables.samples import SAMPLES, Sample

router = Router(tags=["datasets"])

_DATASETS = Dataset.objects.select_related("latest")


@router.get("/samples", response=list[Sample])
def list_samples(request: UserRequest) -> list[Sample]:
    return list(SAMPLES.values())


@router.get("/projects/{project_id}/datasets", response=Page[schemas.DatasetOut])
def list_datasets(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_DATASETS.filter(project=access.find_project(request, project_id)))


@router.post("/projects/{project_id}/datasets", response={201: schemas.DatasetDetail})
def upload_dataset(
    request: UserRequest, project_id: str, file: File[UploadedFile], name: Form[Name | None] = None
) -> Status[Dataset]:
    """`name` defaults to the file's. A name that the project already has gets a new version."""
    project = access.find_project(request, project_id)
    return Status(201, services.upload(project, request.auth, file.name or "upload", file.read(), name))


@router.post("/projects/{project_id}/datasets/sample", response={201: schemas.DatasetDetail})
def add_sample(request: UserRequest, project_id: str, body: schemas.SampleIn) -> Status[Dataset]:
    return Status(201, services.add_sample(access.find_project(request, project_id), request.auth, body.sample))


@router.get("/datasets/{dataset_id}", response=schemas.DatasetDetail)
def get_dataset(request: UserRequest, dataset_id: str) -> Dataset:
    return access.find(request, _DATASETS, dataset_id)


@router.delete("/datasets/{dataset_id}", response={204: None})
def delete_dataset(request: UserRequest, dataset_id: str) -> Status[None]:
    services.delete(access.find(request, _DATASETS, dataset_id))
    return Status(204, None)


@router.get("/datasets/{dataset_id}/versions/{number}", response=schemas.DatasetVersionOut)
def get_dataset_version(request: UserRequest, dataset_id: str, number: int) -> DatasetVersion:
    return _version(access.find(request, _DATASETS, dataset_id), number)


@router.get("/datasets/{dataset_id}/rows", response=schemas.RowsOut)
def list_rows(request: UserRequest, dataset_id: str, query: Query[schemas.RowsQuery]) -> dict[str, Any]:
    version = _version(access.find(request, _DATASETS, dataset_id), query.version)
    return {"items": tables.to_rows(services.read_rows(version, query.offset, query.limit)), "count": version.rows}


def _version(dataset: Dataset, number: int | None) -> DatasetVersion:
    version = dataset.latest if number is None else dataset.versions.filter(number=number).first()
    if version is None:
        raise NotFound(f'"{dataset.name}" has no version {number}; its latest is {dataset.latest.number}.')
    return version
