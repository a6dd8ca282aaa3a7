"""What the feature steps share: choosing columns, and naming new ones."""

from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, TypeVar

import numpy as np
import polars as pl
from pydantic import Field

from modelyard.bundle.blocks import Block
from modelyard.tables import Column, ColumnType
from modelyard.tables.wording import count, listed, quote
from modelyard_training.graph.params import ColumnNames, Fault, Picker
from modelyard_training.graph.rows import NewColumn, Rows, TableSketch

QUANTITIES: tuple[ColumnType, ...] = ("integer", "number")
MOMENTS: tuple[ColumnType, ...] = ("date", "datetime")
STRINGS: tuple[ColumnType, ...] = ("text", "category", "id")
KEYS: tuple[ColumnType, ...] = ("category", "id", "text", "integer", "boolean", "date")
# Naming every type still rules out blocks.
SCALARS: tuple[ColumnType, ...] = (*KEYS, "number", "datetime")

TextColumn = Annotated[str, Picker("column", types=STRINGS)]
ScalarColumn = Annotated[str, Picker("column", types=SCALARS)]
ScalarColumns = Annotated[list[str], Picker("columns", types=SCALARS)]
QuantityColumns = Annotated[list[str], Picker("columns", types=QUANTITIES)]
KeyColumns = Annotated[list[str], Picker("columns", types=KEYS)]
Excluded = Annotated[
    ColumnNames, Field(title="Columns to leave alone", description="The target, and others that must not change.")
]
Seed = Annotated[int, Field(ge=0, le=2**31 - 1, title="Seed", description="The same seed gives the same result.")]

AnyTable = TypeVar("AnyTable", Rows, TableSketch)


def chosen(
    table: Rows | TableSketch, names: Sequence[str], types: Collection[ColumnType], exclude: Collection[str] = ()
) -> list[Column]:
    """The columns named, or else all of these types."""
    by_name = {column.name: column for column in table.columns}
    suitable = (name for name, column in by_name.items() if column.type in types and name not in table.blocks)
    return [by_name[name] for name in dict.fromkeys(names or suitable) if name not in exclude]


def require(columns: Sequence[Column], kind: str) -> None:
    if not columns:
        raise Fault(f"No column of {kind} is left to work on. Pick one, or remove this step.", param="columns")


def check_free(table: Rows | TableSketch, names: Iterable[str], param: str, freed: Collection[str] = ()) -> None:
    """A new column must not silently replace another."""
    taken = {column.name for column in table.columns}.difference(freed)
    for name in names:
        if name in taken:
            message = f"This would make a second column called {quote(name)}. Rename or drop the first with Select."
            raise Fault(message, param=param)
        taken.add(name)


def sparse(name: str, width: int) -> NewColumn:
    return NewColumn(name, "text", Block(kind="sparse", shape=(width,)))


def without(table: AnyTable, names: Collection[str]) -> AnyTable:
    return table.keep({column.name: column.name for column in table.columns if column.name not in names})


def summary(columns: Sequence[Column | str]) -> str:
    names = [column if isinstance(column, str) else column.name for column in columns]
    return listed(names, len(names)) if 0 < len(names) <= 2 else count(len(names), "column")


def at_most(values: pl.Series, most: int) -> pl.Series:
    """All the values, or a sample that is the same in every run."""
    if len(values) <= most:
        return values
    return values.gather(np.sort(np.random.default_rng(0).choice(len(values), most, replace=False)))
