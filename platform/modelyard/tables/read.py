"""Reading a file as a dataset."""

import re
from pathlib import Path

from modelyard.tables.decode import MAX_UNPACKED_BYTES, read_text
from modelyard.tables.grid import Grid, split_cells
from modelyard.tables.header import column_names, default_names, has_header
from modelyard.tables.infer import infer_columns
from modelyard.tables.schema import Table, TableError
from modelyard.tables.wording import count, quote

MAX_WARNINGS = 50
_TOTAL = re.compile(r"((grand )?totals?|sum|合计|总计):?", re.IGNORECASE)


def read_table(source: Path | bytes, *, max_unpacked_bytes: int = MAX_UNPACKED_BYTES) -> Table:
    """Read a CSV file. Whatever is guessed or left out is named in the table's warnings."""
    warnings: list[str] = []
    grid = split_cells(read_text(source, warnings, max_unpacked_bytes), warnings)
    width = len(grid.columns)
    if width > 1:
        grid = _without(grid, [""] * width, "empty", warnings)

    if has_header(grid):
        header = grid.row(0)
        names = column_names(header, warnings)
        grid = grid.without_first_row()
        if width > 1 and grid.height:
            grid = _without(grid, header, "a repeat of the header", warnings)
    else:
        header, names = [""] * width, default_names(width)
        warnings.append("The first row looks like data, so the columns are named column_1, column_2 and so on.")
    if grid.height == 0:
        raise TableError("The file has a header but no rows.")
    last = grid.row(grid.height - 1)
    if _TOTAL.fullmatch(last[0]) and (grid.columns[0] == last[0]).sum() == 1:
        warnings.append(f"Row {grid.lines[-1]:,} looks like a row of totals. It was kept; remove it if it is not data.")
    if width == 1:
        _check_single_column(grid, names[0], warnings)

    used = [index for index in range(width) if header[index] or (grid.columns[index] != "").any()]
    if len(used) < width:
        warnings.append(f"Left out {count(width - len(used), 'column')} with no name and no values.")
    grid = Grid([grid.columns[index] for index in used], grid.lines, grid.separator)
    frame, columns = infer_columns([names[index] for index in used], grid, warnings)
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"There are {count(len(warnings) - MAX_WARNINGS, 'more warning')} like these."]
    return Table(frame, columns, warnings)


def _without(grid: Grid, cells: list[str], description: str, warnings: list[str]) -> Grid:
    unwanted = grid.rows_equal_to(cells)
    if not unwanted.any():
        return grid
    lines = grid.lines.filter(unwanted)
    others = f" and {count(len(lines) - 1, 'other')} like it" if len(lines) > 1 else ""
    warnings.append(f"Left out row {lines[0]:,}, which is {description}{others}.")
    return grid.where(~unwanted)


def _check_single_column(grid: Grid, name: str, warnings: list[str]) -> None:
    if grid.columns[0].str.contains(r"\S[ :^~\x01]+\S").all():
        warnings.append(
            f"The file was read as one column, {quote(name)}. "
            "If it has more, separate them with commas, semicolons, tabs or pipes."
        )
