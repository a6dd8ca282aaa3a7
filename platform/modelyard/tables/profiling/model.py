"""A profile's shape. It is stored as JSON, so fields are only ever added."""

from typing import Literal

from pydantic import BaseModel

from modelyard.tables.schema import ColumnType


class Histogram(BaseModel):
    """Bar `i` counts values from `edges[i]` up to `edges[i + 1]`. Dates and times have ISO text as edges."""

    edges: list[float] | list[str]
    counts: list[int]


class TopValue(BaseModel):
    value: str
    count: int


class ColumnProfile(BaseModel):
    """`approximate` names the fields that are estimates. Counts from a sample are scaled to the whole table."""

    name: str
    type: ColumnType
    missing: int
    distinct: int
    min: float | str | None = None
    max: float | str | None = None
    mean: float | None = None
    std: float | None = None
    median: float | None = None
    histogram: Histogram | None = None
    top: list[TopValue] = []
    approximate: list[str] = []


class Pair(BaseModel):
    first: str
    second: str
    value: float


class Correlations(BaseModel):
    """Pearson's, over the rows that have both values. A wide table's matrix holds its most correlated columns."""

    columns: list[str] = []
    matrix: list[list[float | None]] = []
    strongest: list[Pair] = []
    approximate: bool = False


class Finding(BaseModel):
    """Something about the table that can spoil a model."""

    kind: Literal["constant", "empty", "id_like", "mostly_missing", "duplicates", "correlated"]
    columns: list[str]
    message: str


class Profile(BaseModel):
    """`duplicate_rows` counts the rows that repeat an earlier one. `sampled_rows` is set if estimates use a sample."""

    rows: int
    duplicate_rows: int
    duplicates_approximate: bool = False
    sampled_rows: int | None = None
    columns: list[ColumnProfile]
    correlations: Correlations = Correlations()
    warnings: list[Finding] = []
