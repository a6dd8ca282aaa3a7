"""Reading the rows that a model is asked about. Each function gives the fields' columns, in the fields' order."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from modelyard.tables.convert import BadValue, convert_series, convert_values
from modelyard.tables.formats.opening import open_table
from modelyard.tables.formats.source import Batch, Request, Restart, Source
from modelyard.tables.header import column_names, default_names, for_columns, loosely
from modelyard.tables.input_cells import input_values
from modelyard.tables.layout import Layout
from modelyard.tables.options import Limits, ReadOptions
from modelyard.tables.read import MAX_UNPACKED_BYTES, in_memory
from modelyard.tables.schema import Field, TableError
from modelyard.tables.wording import quote_all, suggest
from modelyard.tables.write import unguarded


def read_inputs(
    source: Path | bytes,
    fields: Sequence[Field],
    layout: Layout | None = None,
    *,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
    warnings: list[str] | None = None,
) -> pl.DataFrame:
    """Read a file of any format by a model's signature. Columns may come in any order, and others are ignored.

    Only a model that has a `layout` takes a file without a header: otherwise nothing shows the columns' order.
    What was guessed or left out is added to `warnings`.
    """
    wanted = [field.name for field in fields]
    limits = in_memory(limits, max_unpacked_bytes)
    options = for_columns(options or ReadOptions(), wanted, "model")
    if options.missing:
        fields = [field.model_copy(update={"markers": [*(field.markers or ()), *options.missing]}) for field in fields]
    table = open_table(source, "", Request(options, limits, wanted=wanted, headerless=bool(layout)))
    while True:
        try:
            grid = _cells(table, fields, layout)
            break
        except Restart:
            continue
    if warnings is not None:
        warnings += [*table.warnings, *table.findings]
    return input_values(grid, fields, table)


def _cells(table: Source, fields: Sequence[Field], layout: Layout | None) -> Batch:
    """Only the fields' columns are kept, once it is known which they are."""
    positions = None
    if table.header or not layout:
        wanted = {field.name for field in fields}
        written = table.header or default_names(table.width)
        names = column_names([name if name in wanted else unguarded(name) for name in written], [])
        index = {name: position for position, name in enumerate(names)}
        positions = [index[name] for name in find_columns(names, fields, "The file")]
    kept = positions or range(table.width)
    batches = [Batch([batch.columns[position] for position in kept], batch.lines) for batch in table.batches()]
    if not batches:
        raise TableError("The file has a header but no rows.")
    columns = [pl.concat(parts, rechunk=True) for parts in zip(*(batch.columns for batch in batches), strict=True)]
    grid = Batch(columns, np.concatenate([batch.lines for batch in batches]))
    if positions is None and layout:
        return Batch([columns[position] for position in layout.positions(grid, fields)], grid.lines)
    return grid


def from_rows(rows: object, fields: Sequence[Field]) -> pl.DataFrame:
    """Read parsed JSON: a list of objects, each with every field. Messages count rows from 1."""
    if not isinstance(rows, list):
        raise TableError("The rows must be a list of objects, each mapping column names to values.")
    columns: list[list[object]] = [[] for _ in fields]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TableError(f"Row {number:,} must be an object that maps column names to values.")
        try:
            values = [row[field.name] for field in fields]
        except KeyError:
            names = [name for name in row if isinstance(name, str)]
            values = [row[name] for name in find_columns(names, fields, f"Row {number:,}")]
        for column, value in zip(columns, values, strict=True):
            column.append(value)
    try:
        pairs = zip(fields, columns, strict=True)
        return pl.DataFrame({field.name: convert_values(column, field) for field, column in pairs})
    except BadValue as error:
        raise TableError(f"Row {error.index + 1:,}: {error}") from error


def input_columns(frame: pl.DataFrame, fields: Sequence[Field]) -> dict[str, pl.Series]:
    """The fields' columns out of any frame, such as a stored dataset's, as unnamed series of the fields' types."""
    names = find_columns(frame.columns, fields, "The table")
    try:
        pairs = zip(fields, names, strict=True)
        return {field.name: convert_series(frame.get_column(name), field) for field, name in pairs}
    except BadValue as error:
        raise TableError(f"Row {error.index + 1:,}: {error}") from error


def find_columns(names: list[str], fields: Sequence[Field], holder: str) -> list[str]:
    """The name under which each field appears: its own, or the only spare one that differs in case or spacing."""
    exact, wanted = set(names), {field.name for field in fields}
    if wanted <= exact:
        return [field.name for field in fields]
    spare: dict[str, list[str]] = {}
    for name in exact - wanted:
        spare.setdefault(loosely(name), []).append(name)
    found, lacking = [], []
    for field in fields:
        candidates = [field.name] if field.name in exact else spare.pop(loosely(field.name), [])
        if len(candidates) == 1:
            found.append(candidates[0])
        else:
            lacking.append(field.name)
    if lacking:
        others = [name[:200] for name in names[:1000] if name not in wanted]
        hint = suggest(lacking[0], others).replace("Did you mean", "Is it misspelt as")
        raise TableError(f"{holder} lacks the column{'s' * (len(lacking) > 1)} {quote_all(lacking)}.{hint}")
    return found
