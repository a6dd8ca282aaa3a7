"""The datasets that a project's graphs may name."""

from functools import cache

from modelyard.datasets.models import DatasetVersion
from modelyard.media import cells
from modelyard.tables import Column
from modelyard_training.graph import DatasetInfo, DatasetLookup


def find_version(project_id: str, dataset_id: str, number: int | None) -> DatasetVersion | None:
    """Searches one project only, so that a graph cannot reach another's data by its id."""
    versions = DatasetVersion.objects.select_related("dataset").filter(dataset__project=project_id, dataset=dataset_id)
    return (versions if number is None else versions.filter(number=number)).first()


def describe(version: DatasetVersion) -> DatasetInfo:
    dataset = version.dataset
    return DatasetInfo(
        id=dataset.pk,
        name=dataset.name,
        version=version.number,
        rows=version.rows,
        columns=version.columns if dataset.kind == "table" else _image_columns(version),
        kind=dataset.kind,
    )


def _image_columns(version: DatasetVersion) -> list[Column]:
    return cells.columns_of([Column.model_validate(column) for column in version.columns])


def lookup_in(project_id: str) -> DatasetLookup:
    """Remembers its answers, so that "latest" means one version throughout a request."""

    @cache
    def lookup(dataset_id: str, number: int | None) -> DatasetInfo | None:
        version = find_version(project_id, dataset_id, number)
        return describe(version) if version else None

    return lookup
