"""What reading a file gives besides its rows. All of it is safe as JSON."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel

from modelyard.tables.options import ReadOptions
from modelyard.tables.profiling import Profile
from modelyard.tables.schema import Ambiguity, Column

Format = Literal["csv", "xlsx", "xls", "parquet", "json", "jsonl"]
# Called with the share of the work that is done, from 0 to 1. An exception from it cancels the work.
Progress = Callable[[float], None]


class Preview(BaseModel):
    """How the start of a file reads. Unless `complete`, counts cover that start, and later rows may change a type."""

    format: Format
    options: ReadOptions
    sheets: list[str] = []
    columns: list[Column]
    rows: list[dict[str, Any]]
    raw_lines: list[str] = []
    warnings: list[str] = []
    ambiguities: list[Ambiguity] = []
    complete: bool


class Ingested(BaseModel):
    """A table that was written as Parquet. `format` is None for rows that came from no file."""

    format: Format | None = None
    options: ReadOptions = ReadOptions()
    sheets: list[str] = []
    rows: int
    columns: list[Column]
    warnings: list[str] = []
    ambiguities: list[Ambiguity] = []
    profile: Profile
