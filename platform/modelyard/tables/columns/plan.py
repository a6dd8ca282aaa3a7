"""What is decided about a column, and what the rest of the file says about it."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from modelyard.tables.schema import Ambiguity, Notation

Storage = Literal["integer", "number", "boolean", "date", "datetime", "words"]
DTYPES: dict[Storage, pl.DataType] = {
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
    "words": pl.String(),
}


@dataclass(frozen=True)
class Habits:
    """What the file's other columns show beyond doubt."""

    separator: str | None = None
    marks: frozenset[str] = frozenset()
    orders: frozenset[Notation] = frozenset()


@dataclass
class Plan:
    """`relies_on` holds each decision that has changed how some cell was read."""

    storage: Storage
    notation: Notation | None = None
    unit: str | None = None
    markers: frozenset[str] = frozenset()
    replacements: dict[str, str] = field(default_factory=dict)
    relies_on: dict[str, object] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    ambiguity: Ambiguity | None = None

    def stands_under(self, later: "Plan") -> bool:
        """Whether the rows that were converted by this plan would come out the same by the later one."""
        same = all(later.relies_on.get(key, value) == value for key, value in self.relies_on.items())
        return same and self.storage == later.storage


def are_few(faults: int, total: int) -> bool:
    """Whether so many odd cells are slips, as opposed to a sign that the column holds something else."""
    return faults * 20 <= total or (faults <= 5 and faults * 5 <= total)
