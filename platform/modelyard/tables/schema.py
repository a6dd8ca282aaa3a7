"""What a table, its columns and a model's inputs are. These are stored, so fields are only ever added."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl
from pydantic import BaseModel

# What a file's column can be read as.
CellType = Literal["integer", "number", "boolean", "category", "text", "id", "date", "datetime"]
# Images exist only in pipelines and among a model's inputs. `media.cells` says what such a cell holds.
ColumnType = Literal[CellType, "image"]

# How to read a value that has two meanings: 1,234 and 1.234, or 03/04/2024. "point_thousands" implies a decimal comma.
Notation = Literal["decimal_comma", "point_thousands", "comma_thousands", "day_first", "month_first", "year_first"]


class TableError(ValueError):
    """The data cannot be read. The message is for the person who supplied it."""


class Column(BaseModel):
    """One column of a table. `distinct` does not count missing values."""

    name: str
    type: ColumnType
    missing: int
    distinct: int
    notation: Notation | None = None
    # For a column of few values, how the file wrote each one ({"true": "Yes"}), so that class labels can match it.
    spellings: dict[str, str] | None = None
    # "%" or the currency that the file wrote beside the numbers.
    unit: str | None = None
    # The markers of missing values that the user chose, which mean the same in a model's inputs.
    markers: list[str] | None = None


class Choice(BaseModel):
    """One way to read a column: "Day first", under which "03/04/2024 is 3 April 2024"."""

    notation: Notation
    label: str
    example: str


class Ambiguity(BaseModel):
    """A column that the file does not settle. `ReadOptions.notations` makes the choice."""

    column: str
    message: str
    choices: list[Choice]
    assumed: Notation


class Field(BaseModel):
    """One input of a model."""

    name: str
    type: ColumnType
    categories: list[str] | None = None
    example: bool | int | float | str | None = None
    notation: Notation | None = None
    unit: str | None = None
    markers: list[str] | None = None


@dataclass(frozen=True)
class Table:
    """Typed rows, a description of each column, and what the reader had to assume."""

    frame: pl.DataFrame
    columns: list[Column]
    warnings: list[str] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.frame.height
