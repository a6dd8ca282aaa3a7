"""Reading the rows that a model is asked about. Each function gives the fields' columns, in the fields' order."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from modelyard.tables.convert import NUMERIC, BadValue, convert_cells, convert_series, convert_values
from modelyard.tables.decode import MAX_UNPACKED_BYTES, read_text
from modelyard.tables.grid import Grid, split_cells
from modelyard.tables.header import column_names, loosely
from modelyard.tables.layout import Layout
from modelyard.tables.notation import date_notation, decimal_marks, first_ambiguous_number, number_notation
from modelyard.tables.schema import Field, TableError
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard.tables.write import unguarded


def read_inputs(
    source: Path | bytes,
    fields: Sequence[Field],
    layout: Layout | None = None,
    *,
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
) -> pl.DataFrame:
    """Read a CSV file by a model's signature. Columns may come in any order, and others are ignored.

    Only a model that has a `layout` takes a file without a header: otherwise nothing shows the columns' order.
    """
    wanted = {field.name for field in fields}
    grid = split_cells(read_text(source, [], max_unpacked_bytes), [], titles=layout is None)
    names = column_names([name if name in wanted else unguarded(name) for name in grid.row(0)], [])
    if layout and {loosely(field.name) for field in fields}.isdisjoint(map(loosely, grid.row(0))):
        positions = layout.positions(grid, fields)
    else:
        found = _find(names, fields, "The file")
        positions = [names.index(name) for name in found]
        grid = grid.where(~grid.rows_equal_to(grid.row(0))) if len(names) > 1 else grid.without_first_row()
    if grid.height == 0:
        raise TableError("The file has a header but no rows.")

    cells = [grid.columns[position] for position in positions]
    marks = [
        decimal_marks(column) if field.type in NUMERIC else set() for column, field in zip(cells, fields, strict=True)
    ]
    file_marks = set().union(*marks)
    columns = {}
    try:
        for field, column, own in zip(fields, cells, marks, strict=True):
            _refuse_a_likely_typo(grid, field, column, own or file_marks, file_marks)
            columns[field.name] = convert_cells(column, _as_written(field, column, own or file_marks))
    except BadValue as error:
        raise TableError(f"Row {grid.lines[error.index]:,} of the file: {error}") from error
    return pl.DataFrame(columns)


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
            values = [row[name] for name in _find(names, fields, f"Row {number:,}")]
        for column, value in zip(columns, values, strict=True):
            column.append(value)
    try:
        pairs = zip(fields, columns, strict=True)
        return pl.DataFrame({field.name: convert_values(column, field) for field, column in pairs})
    except BadValue as error:
        raise TableError(f"Row {error.index + 1:,}: {error}") from error


def input_columns(frame: pl.DataFrame, fields: Sequence[Field]) -> dict[str, pl.Series]:
    """The fields' columns out of any frame, such as a stored dataset's, as unnamed series of the fields' types."""
    names = _find(frame.columns, fields, "The table")
    try:
        pairs = zip(fields, names, strict=True)
        return {field.name: convert_series(frame.get_column(name), field) for field, name in pairs}
    except BadValue as error:
        raise TableError(f"Row {error.index + 1:,}: {error}") from error


def _find(names: list[str], fields: Sequence[Field], holder: str) -> list[str]:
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


def _refuse_a_likely_typo(grid: Grid, field: Field, cells: pl.Series, marks: set[str], file_marks: set[str]) -> None:
    """One mistyped cell is not enough to make all the others a thousand times larger or smaller."""
    if field.type not in NUMERIC or len(marks) != 1:
        return
    (mark,) = marks
    trained = "," if field.notation in ("decimal_comma", "point_thousands") else "."
    suits_file = file_marks == marks and len(grid.columns) > 1 and (mark == ",") == (grid.separator == ";")
    if mark != trained and not suits_file and (cell := first_ambiguous_number(cells)):
        raise TableError(
            f"Row {grid.lines.filter(cells == cell)[0]:,} of the file: {quote(cell)} in {quote(field.name)} has two "
            f'meanings. The training data had "{trained}" as its decimal mark, but some numbers in this file have '
            f'"{mark}". Write them all with "{trained}".'
        )


def _as_written(field: Field, cells: pl.Series, marks: set[str]) -> Field:
    """The field with this file's notation where the file shows one, and otherwise with the training data's."""
    if field.type in NUMERIC and len(marks) == 1:
        return field.model_copy(update={"notation": number_notation(cells, *marks)})
    if field.type in ("date", "datetime"):
        try:
            return field.model_copy(update={"notation": date_notation(cells.unique()) or field.notation})
        except ValueError:
            return field.model_copy(update={"notation": None})
    return field
