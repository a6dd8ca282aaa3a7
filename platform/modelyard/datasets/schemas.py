from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Schema
from pydantic import BaseModel, Field, StringConstraints

from modelyard.cluster.models import State
from modelyard.core.schemas import MAX_OFFSET, Input, Listing, Name
from modelyard.datasets.models import DatasetVersion, Import, Upload
from modelyard.tables import Ambiguity, Column, Preview

Kind = Annotated[str, Field(max_length=20, description="`table`, `images` or `arrays`. Detected, if empty.")]
Options = Annotated[dict[str, Any], Field(description="What to tell the reader; docs/datasets.md lists a table's.")]


class SampleIn(Input):
    sample: Name


class VersionSummary(Schema):
    number: int
    filename: str
    size: int = Field(description="Of the uploaded file, in bytes.")
    rows: int
    created_at: datetime
    digest: str = Field(description="Equal for versions with equal contents.")
    source: str = Field(description="Where it came from, unless that is just the file.")


class DatasetVersionOut(VersionSummary):
    columns: list[Column]
    warnings: list[str]
    ambiguities: list[Ambiguity]
    author: str = Field(alias="created_by.username")
    sha256: str = Field(description="Of the uploaded file.")
    has_original: bool
    options: dict[str, Any] = Field(description="What the reader was told.")
    origin: dict[str, Any] = Field(description="The `source` of its import, and that source's `params`.")
    summary: dict[str, Any] = Field(description="What its kind adds.")

    @staticmethod
    def resolve_has_original(version: DatasetVersion) -> bool:
        return bool(version.original_parts)


class DatasetOut(Schema):
    id: str
    project_id: str
    name: str
    kind: str
    created_at: datetime
    latest: DatasetVersionOut


class DatasetDetail(DatasetOut):
    versions: list[VersionSummary]


class DatasetListing(Listing):
    kind: str | None = Field(None, max_length=20)


class RowsQuery(BaseModel):
    version: int | None = Field(None, description="The latest, if left out.")
    limit: int = Field(50, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    sort: str | None = Field(None, description="A column's name. Missing values come last.")
    descending: bool = False
    exact: bool = Field(False, description="Gives as text the integers that JavaScript would round.")
    positions: bool = Field(False, description="Adds each row's position in the table, from 0.")


class RowsOut(Schema):
    items: list[dict[str, Any]]
    count: int
    positions: list[int] | None = None


class DownloadQuery(BaseModel):
    format: Literal["original", "csv", "parquet", "xlsx"] = "original"


class UseOut(Schema):
    kind: str
    id: str
    name: str
    user: str
    created_at: datetime
    number: int | None = Field(description="A model's version.")
    state: str = Field(description="A run's.")


class UploadIn(Input):
    filename: Annotated[str, StringConstraints(min_length=1, max_length=255)]
    size: int = Field(ge=0, le=2**62)
    fingerprint: str = Field("", max_length=200, description="With the same one, name and size, an upload resumes.")


class ChunkOut(Schema):
    index: int
    crc32: int


class UploadSummary(Schema):
    id: str
    filename: str
    size: int
    chunk_size: int
    received: int = Field(description="In bytes.")
    created_at: datetime
    expires_at: datetime

    @staticmethod
    def resolve_received(upload: Upload) -> int:
        starts = (chunk.index * upload.chunk_size for chunk in upload.chunks.all())
        return sum(min(upload.chunk_size, upload.size - start) for start in starts)


class UploadOut(UploadSummary):
    chunks: list[ChunkOut] = Field(description="Those that have arrived.")


class RereadIn(Input):
    options: Options = Field(default_factory=dict)


class PreviewIn(RereadIn):
    kind: Kind = ""


class PreviewOut(Schema):
    kind: str | None = Field(description="Null until enough of the file has arrived.")
    too_large: bool = Field(False, description="It is not text, and too large to unpack for a preview.")
    table: Preview | None = None
    other: dict[str, Any] | None = Field(None, description="The preview of a kind that is not a table.")


class ImportIn(PreviewIn):
    name: Name | None = Field(None, description="By default the file's. An existing one gets a new version.")
    if_changed: bool = Field(False, description="Adds no version if the latest has the same contents.")


class ImportOut(Schema):
    id: str
    project_id: str
    name: str
    filename: str
    description: str
    kind: str
    options: dict[str, Any]
    state: State
    reason: str = Field(description="Why it waits, or why it failed.")
    share: float | None = Field(description="Of the current step, from 0 to 1.")
    step: str
    workload_id: str | None = Field(description="Null if it was over at once.")
    upload_id: str | None = Field(description="The upload, while it can be imported again.")
    dataset_id: str | None
    version: int | None
    author: str = Field(alias="created_by.username")
    created_at: datetime

    @staticmethod
    def resolve_dataset_id(task: Import) -> str | None:
        return task.version.dataset_id if task.version else None

    @staticmethod
    def resolve_version(task: Import) -> int | None:
        return task.version.number if task.version else None


class ImportListing(Listing):
    unfinished: bool = Field(False, description="Only those under way, and those that failed in the last day.")
