"""A look at what a node gave: small enough to keep for every node of every run."""

import logging
from datetime import date
from math import isfinite
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from modelyard.bundle.blocks import Block
from modelyard.tables import Column
from modelyard_training.graph.rows import Rows
from modelyard_training.graph.specs import PortSpec
from modelyard_training.graph.thumbnails import thumbnails

logger = logging.getLogger(__name__)

MAX_ROWS = 20
MAX_COLUMNS = 100
_MAX_CHARACTERS = 200
_MAX_ENTRIES = 8

Cell = bool | int | float | str | None


class _Shown(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class ShownColumn(_Shown):
    """`type` is a column's type or a block's kind. The cells of an `image` are data URLs."""

    name: str
    type: str
    shape: list[int] | None = None


class ShownTable(_Shown):
    """The first rows and columns of a table that has `row_count` and `column_count` in all."""

    columns: list[ShownColumn]
    rows: list[list[Cell]]
    row_count: int
    column_count: int


class Fact(_Shown):
    name: str
    value: str


class OutputPreview(_Shown):
    """One output of a node. A table has `table`, features have that and `facts`, and anything else has `facts`."""

    port: str
    type: str
    table: ShownTable | None = None
    facts: list[Fact] = []


def preview_of(port: PortSpec, value: Any) -> OutputPreview:
    """A value other than a table says what to show through `facts()`, and through `shown_rows()` if it has rows."""
    preview = OutputPreview(port=port.name, type=port.type)
    try:
        facts = value.facts() if hasattr(value, "facts") else {}
        preview.facts = [Fact(name=name, value=_short(str(fact))) for name, fact in facts.items()]
        rows = value.shown_rows() if hasattr(value, "shown_rows") else value
        preview.table = _table(rows) if isinstance(rows, Rows) else None
    except Exception:
        # A value that cannot be shown is still worth having.
        logger.exception("The output %s could not be previewed", port.name)
    return preview


def _table(rows: Rows) -> ShownTable:
    columns = rows.columns[:MAX_COLUMNS]
    first = rows.take(np.arange(min(rows.rows, MAX_ROWS)))
    cells = [
        thumbnails(first, c.name) if c.type == "image" else _cells(first.values(c.name), first.blocks.get(c.name))
        for c in columns
    ]
    return ShownTable(
        columns=[_heading(column, rows.blocks.get(column.name)) for column in columns],
        rows=[list(row) for row in zip(*cells, strict=True)],
        row_count=rows.rows,
        column_count=len(rows.columns),
    )


def _heading(column: Column, block: Block | None) -> ShownColumn:
    name = _storable(column.name)
    return ShownColumn(name=name, type=block.kind if block else column.type, shape=list(block.shape) if block else None)


def _cells(values: pl.Series, block: Block | None) -> list[Cell]:
    if block is None:
        return [_plain(value) for value in values.to_list()]
    if block.kind == "sparse":
        return [_some([f"{entry['index']}: {entry['value']:.3g}" for entry in row]) for row in values.to_list()]
    return [_some([str(token) for token in row if token]) for row in values.to_list()]


def _plain(value: object) -> Cell:
    if isinstance(value, float):
        return value if isfinite(value) else str(value)
    if isinstance(value, int):
        # A browser would round a larger one, and show an id that is not in the table.
        return value if abs(value) < 2**53 else str(value)
    if value is None:
        return None
    return value.isoformat() if isinstance(value, date) else _short(str(value))


def _some(entries: list[str]) -> str:
    rest = len(entries) - _MAX_ENTRIES
    return ", ".join(entries[:_MAX_ENTRIES]) + (f", … (+{rest:,})" if rest > 0 else "")


def _short(text: str) -> str:
    return _storable(text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…")


def _storable(text: str) -> str:
    """PostgreSQL cannot store a NUL."""
    return text.replace("\0", "␀")
