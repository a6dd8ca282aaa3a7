from datetime import datetime
from typing import Any

from ninja import Schema
from pydantic import BaseModel, Field

from modelyard.core.schemas import MAX_OFFSET, Input, Name
from modelyard.tables import Column


class SampleIn(Input):
    sample: Name


class VersionSummary(Schema):
    number: int
    filename: str
    size: int = Field(description="Of the uploaded file, in bytes.")
    rows: int
    created_at: datetime


class DatasetVersionOut(VersionSummary):
    columns: list[Column]
    warnings: list[str]


class DatasetOut(Schema):
    id: str
    project_id: str
    name: str
    created_at: datetime
    latest: DatasetVersionOut


class DatasetDetail(DatasetOut):
    versions: list[VersionSummary]


class RowsQuery(BaseModel):
    version: int | None = Field(None, description="The latest, if left out.")
    limit: int = Field(50, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class RowsOut(Schema):
    items: list[dict[str, Any]]
    count: int
