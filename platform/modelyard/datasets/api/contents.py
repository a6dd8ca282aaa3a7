"""A version's rows, profile and downloads."""

import tempfile
from pathlib import Path
from typing import Any, Literal

from django.core.files.storage import default_storage
from django.http import StreamingHttpResponse
from ninja import Query, Router

from modelyard import tables
from modelyard.accounts.auth import UserRequest
from modelyard.core import database_slots
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets import grid, schemas
from modelyard.datasets.access import find_version
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.services import imports, profiles
from modelyard.storage import files, responses

router = Router(tags=["datasets"])

_CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@router.get("/datasets/{dataset_id}/rows", response=schemas.RowsOut, exclude_unset=True)
def list_rows(request: UserRequest, dataset_id: str, query: Query[schemas.RowsQuery]) -> dict[str, Any]:
    version = _with_a_table(find_version(request, dataset_id, query.version))
    if query.sort is not None and all(column["name"] != query.sort for column in version.columns):
        raise Invalid(f'{version} has no column "{query.sort}" to sort by.')
    with database_slots.given_up(), files.on_disk(version.parquet_key) as path:
        rows, positions = grid.page(path, query.offset, query.limit, query.sort, query.descending)
    items = tables.to_rows(rows)
    page = {"items": grid.exactly(items) if query.exact else items, "count": version.rows}
    return page | {"positions": positions} if query.positions else page


@router.get("/datasets/{dataset_id}/versions/{number}/profile", response=tables.Profile)
def get_dataset_profile(request: UserRequest, dataset_id: str, number: int) -> dict[str, Any]:
    return profiles.profile_of(_with_a_table(find_version(request, dataset_id, number)))


@router.get("/datasets/{dataset_id}/versions/{number}/download")
def download_dataset(
    request: UserRequest, dataset_id: str, number: int, query: Query[schemas.DownloadQuery]
) -> StreamingHttpResponse:
    """The file as it was uploaded, or its table. In CSV and xlsx, text never becomes a formula."""
    version = find_version(request, dataset_id, number)
    if query.format == "original":
        blocks = responses.stored_blocks(imports.original_of(version))
        return responses.download(request, blocks, version.filename, size=version.size)
    key, name = _with_a_table(version).parquet_key, f"{version.dataset.name}-v{version.number}.{query.format}"
    if query.format == "parquet":
        blocks, size = responses.stored_blocks([key]), default_storage.size(key)
    else:
        with database_slots.given_up():
            blocks, size = _exported(key, query.format)
    return responses.download(request, blocks, name, _CONTENT_TYPES[query.format], size)


def _exported(key: str, format: Literal["csv", "xlsx"]) -> tuple[responses.Blocks, int]:
    with files.on_disk(key) as parquet, tempfile.TemporaryDirectory(prefix="modelyard-export-") as folder:
        path = Path(folder) / f"table.{format}"
        try:
            tables.export(parquet, path, format)
        except tables.TableError as error:
            raise Invalid(str(error)) from error
        # The open file outlives its name, and its space is freed however the response ends.
        return responses.file_blocks(path.open("rb")), path.stat().st_size


def _with_a_table(version: DatasetVersion) -> DatasetVersion:
    if not version.parquet_key:
        raise Conflict(f"{version} has no table.")
    return version
