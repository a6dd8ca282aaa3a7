"""Finding, for a request, what it names."""

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.datasets.models import Dataset, DatasetVersion, Upload
from modelyard.projects import access
from modelyard.teams.models import Role

DATASETS = Dataset.objects.select_related("latest__created_by")


def find_dataset(request: UserRequest, dataset_id: str) -> Dataset:
    return access.find(request, DATASETS, dataset_id)


def find_version(request: UserRequest, dataset_id: str, number: int | None) -> DatasetVersion:
    """The latest, if `number` is None."""
    dataset = find_dataset(request, dataset_id)
    version: DatasetVersion | None = (
        dataset.latest if number is None else dataset.versions.filter(number=number).first()
    )
    if version is None:
        raise NotFound(f'"{dataset.name}" has no version {number}; its latest is {dataset.latest.number}.')
    return version


def find_upload(request: UserRequest, upload_id: str, role: Role | None = None) -> Upload:
    return access.find(request, Upload.objects.filter(owner=request.auth), upload_id, role=role)
