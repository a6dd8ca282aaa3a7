"""Finding columns that name rows instead of describing them, though their type lets a model read them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from modelyard.tables import Column
from modelyard.tables.wording import quote
from modelyard_training.graph.rows import Rows

_SAMPLE_ROWS = 5000
_MIN_ROWS = 50
_NEARLY_ALL = 0.95
_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|uuid|guid|key|rowid))$|[a-z](Id|ID)$|(?i:^id[\W_])|(编号|序号|单号|账号|ID)$")


@dataclass(frozen=True)
class Identifier:
    column: str
    evidence: str

    def message(self) -> str:
        return (
            f"{quote(self.column)} looks like an id: {self.evidence}. A model can use it to memorise rows, or their "
            "order, which tells it nothing about new ones. Leave it out."
        )


def named_identifier(column: Column) -> Identifier | None:
    """What the description alone shows, before a run."""
    if column.type == "integer" and column.distinct >= _MIN_ROWS and _NAME.search(column.name):
        return Identifier(column.name, f"it is named like one, and has {column.distinct:,} different whole numbers")
    return None


def find_identifiers(rows: Rows, names: Iterable[str]) -> list[Identifier]:
    """Row numbers and keys among the named columns, from a sample. A quantity is not one for being unique."""
    wanted = set(names).difference(rows.blocks)
    columns = [column for column in rows.columns if column.name in wanted and column.distinct >= _MIN_ROWS]
    positions = np.random.default_rng(0).choice(rows.rows, min(rows.rows, _SAMPLE_ROWS), replace=False)
    found = (
        named_identifier(column) or _from_values(column, rows.values(column.name).gather(positions), rows.rows)
        for column in columns
        if column.type in ("integer", "category", "id")
    )
    return [identifier for identifier in found if identifier]


def _from_values(column: Column, sample: pl.Series, rows: int) -> Identifier | None:
    values = sample.drop_nulls()
    # The description counts the values of all the rows, in which a sample would miss most repeats.
    unique = column.distinct >= _NEARLY_ALL * rows and values.n_unique() >= _NEARLY_ALL * len(sample)
    if not unique or len(values) < _MIN_ROWS / 2:
        return None
    if column.type != "integer":
        return Identifier(column.name, "nearly every row has a value of its own")
    numbers = values.sort().to_numpy().astype(np.float64)
    if numbers[-1] - numbers[0] < 1.5 * column.distinct:
        return Identifier(column.name, "it numbers the rows")
    # Keys that are drawn at random fill their range evenly, and measurements crowd somewhere.
    evenly = np.linspace(numbers[0], numbers[-1], len(numbers))
    is_even = np.abs(numbers - evenly).max() <= 2 / np.sqrt(len(numbers)) * (numbers[-1] - numbers[0])
    if is_even and numbers[0] >= 0 and numbers[-1] >= 1e6 and len(numbers) >= 200:
        return Identifier(column.name, "each row has a long number of its own")
    return None
