"""Giving a stored table back as a file for a spreadsheet, a batch at a time."""

import codecs
import math
import tempfile
from collections.abc import Callable, Generator
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

import polars as pl

from modelyard.tables.schema import TableError
from modelyard.tables.stored import stored_batches
from modelyard.tables.wording import quote
from modelyard.tables.write import guarded, guarded_cells

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
# Excel keeps fifteen digits of a number, and its calendar is wrong before March 1900.
_EXACT = 10**15
_FIRST_DAY = (1900, 3)


def export(parquet_path: Path, destination: Path, format: Literal["csv", "xlsx"]) -> None:
    """No text becomes a formula. Raises TableError for a table that a sheet cannot hold, and leaves no file then."""
    if format not in ("csv", "xlsx"):
        raise TableError(f"A table is exported as csv or xlsx, not as {quote(str(format))}.")
    try:
        (_write_csv if format == "csv" else _write_xlsx)(parquet_path, destination)
    except BaseException:
        destination.unlink(missing_ok=True)
        raise


def csv_blocks(parquet_path: Path) -> Generator[bytes, None, None]:
    """What `export` writes as CSV, in pieces, for a download that starts at once."""
    names = {f"c{index}": [guarded(name)] for index, name in enumerate(pl.read_parquet_schema(parquet_path))}
    # Without the mark, Excel reads UTF-8 as the local code page.
    yield codecs.BOM_UTF8 + pl.DataFrame(names).write_csv(include_header=False).encode()
    for frame in stored_batches(parquet_path):
        columns = (guarded_cells(c.alias("")) if c.dtype == pl.String else c for c in frame.get_columns())
        rows = pl.DataFrame(dict(zip(names, columns, strict=True)))
        # In one column, a missing value must not be an empty line, which readers pass over.
        missing = '""' if rows.width == 1 else ""
        yield rows.write_csv(include_header=False, datetime_format="%Y-%m-%d %H:%M:%S%.f", null_value=missing).encode()


def _write_csv(source: Path, destination: Path) -> None:
    with destination.open("wb") as file:
        file.writelines(csv_blocks(source))


def _write_xlsx(source: Path, destination: Path) -> None:
    import xlsxwriter

    schema, rows = pl.read_parquet_schema(source), pl.scan_parquet(source, glob=False).select(pl.len()).collect().item()
    if rows >= _SHEET_ROWS or len(schema) > _SHEET_COLUMNS:
        raise TableError(
            f"The table has {rows:,} rows and {len(schema):,} columns, and a sheet holds {_SHEET_ROWS - 1:,} and "
            f"{_SHEET_COLUMNS:,}. Export it as CSV."
        )
    with (
        tempfile.TemporaryDirectory(dir=destination.parent) as scratch,
        xlsxwriter.Workbook(destination, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
    ):
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, (name, dtype) in enumerate(schema.items()):
            sheet.set_column(column, column, min(max(len(name) + 2, 20 if dtype == pl.Datetime else 12), 40))
            _write_text(sheet, 0, column, name, bold)
        write, row = _cell_writer(book, sheet), 0
        for frame in stored_batches(source):
            for values in frame.iter_rows():
                row += 1
                for column, value in enumerate(values):
                    if value is not None:
                        write(row, column, value)


def _cell_writer(book: Any, sheet: Any) -> Callable[[int, int, Any], None]:
    formats = {"text": "@", "integer": "0", "date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm:ss"}
    styles = {name: book.add_format({"num_format": code}) for name, code in formats.items()}

    def write(row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, float) and math.isfinite(value):
            sheet.write_number(row, column, value)
        elif isinstance(value, int) and abs(value) < _EXACT:
            sheet.write_number(row, column, value, styles["integer"])
        elif isinstance(value, date) and (value.year, value.month) >= _FIRST_DAY:
            sheet.write_datetime(row, column, value, styles["datetime" if isinstance(value, datetime) else "date"])
        else:
            _write_text(sheet, row, column, str(value), styles["text"])

    return write


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise TableError(
            f"Row {row:,} has a cell longer than Excel's {_CELL_CHARACTERS:,} characters. Export it as CSV."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich text, and put it in the sheet as XML.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
