from typing import Any

from ninja import File, Form, Query, Router, Status, UploadedFile

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Name, Page
from modelyard.datasets import schemas
from modelyard.datasets.access import DATASETS, find_dataset, find_version
from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.datasets.services import imports, samples, versions
from modelyard.datasets.uses import uses_of
from modelyard.projects import access
from modelyard.tables.samples import SAMPLES, Sample

router = Router(tags=["datasets"])

_SHORTEST_DIGEST = 8


@router.get("/samples", response=list[Sample])
def list_samples(request: UserRequest) -> list[Sample]:
    return list(SAMPLES.values())


@router.get("/projects/{project_id}/datasets", response=Page[schemas.DatasetOut])
def list_datasets(request: UserRequest, project_id: str, listing: Query[schemas.DatasetListing]) -> dict[str, Any]:
    datasets = DATASETS.filter(project=access.find_project(request, project_id))
    return listing.page(datasets.filter(kind=listing.kind) if listing.kind else datasets)


@router.post("/projects/{project_id}/datasets", response={201: schemas.DatasetDetail})
def upload_dataset(
    request: UserRequest, project_id: str, file: File[UploadedFile], name: Form[Name | None] = None
) -> Status[Dataset]:
    """Uploads and reads a file in one request. For a large one, or to override what is detected, begin an upload.

    `name` defaults to the file's. A name that the project already has gets a new version.
    """
    project = access.find_project(request, project_id)
    version = imports.from_file(project, request.auth, file.name or "upload", file, name).version
    assert version is not None
    return Status(201, version.dataset)


@router.post("/projects/{project_id}/datasets/sample", response={201: schemas.DatasetDetail})
def add_sample(request: UserRequest, project_id: str, body: schemas.SampleIn) -> Status[Dataset]:
    return Status(201, samples.add_sample(access.find_project(request, project_id), request.auth, body.sample))


@router.get("/datasets/{dataset_id}", response=schemas.DatasetDetail)
def get_dataset(request: UserRequest, dataset_id: str) -> Dataset:
    return find_dataset(request, dataset_id)


@router.delete("/datasets/{dataset_id}", response={204: None})
def delete_dataset(request: UserRequest, dataset_id: str) -> Status[None]:
    """Refused while a run or a model has one of its versions in its lineage."""
    versions.delete_dataset(find_dataset(request, dataset_id), request.auth)
    return Status(204, None)


@router.get("/datasets/{dataset_id}/versions/{number}", response=schemas.DatasetVersionOut)
def get_dataset_version(request: UserRequest, dataset_id: str, number: int) -> DatasetVersion:
    return find_version(request, dataset_id, number)


@router.get("/datasets/{dataset_id}/digests/{digest}", response=schemas.DatasetVersionOut)
def find_dataset_version(request: UserRequest, dataset_id: str, digest: str) -> DatasetVersion:
    """The first version with these contents. Eight characters of the digest, or more, will do."""
    dataset = find_dataset(request, dataset_id)
    version = dataset.versions.filter(digest__startswith=digest.lower()).last()
    if version is None or len(digest) < _SHORTEST_DIGEST:
        raise NotFound(f'"{dataset.name}" has no version with the digest "{digest}". Give at least eight characters.')
    return version


@router.delete("/datasets/{dataset_id}/versions/{number}", response={204: None})
def delete_dataset_version(request: UserRequest, dataset_id: str, number: int) -> Status[None]:
    """Refused while a run or a model has it in its lineage. Its number is never used again."""
    versions.delete_version(find_version(request, dataset_id, number), request.auth)
    return Status(204, None)


@router.get("/datasets/{dataset_id}/versions/{number}/uses", response=Page[schemas.UseOut])
def list_dataset_uses(request: UserRequest, dataset_id: str, number: int, listing: Query[Listing]) -> dict[str, Any]:
    """The models and the runs that were made from this version."""
    uses = uses_of(DatasetVersion.objects.filter(pk=find_version(request, dataset_id, number).pk))
    found = [
        use
        for use in uses
        if listing.search.lower() in use.name.lower()
        and listing.name in (None, use.name)
        and listing.id in (None, use.id)
    ]
    return {"items": found[listing.offset : listing.offset + listing.limit], "count": len(found)}
