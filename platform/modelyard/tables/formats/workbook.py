"""Excel's xlsx and xls. A formula gives the value that was saved with it, and is never run."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from modelyard.tables.formats.archive import Archive
from modelyard.tables.formats.content import Content
from modelyard.tables.formats.grid import GridSource
from modelyard.tables.formats.sheet_display import Display
from modelyard.tables.formats.sheet_xml import check_sheets, shortened
from modelyard.tables.formats.source import Batch, Request
from modelyard.tables.header import names_found
from modelyard.tables.schema import TableError
from modelyard.tables.stored import batch_rows
from modelyard.tables.wording import quote, quote_all, size

_HEAD_ROWS = 1000
_RAW_LINES = 30
_MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"
_WITH_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:"


class Workbook(GridSource):
    typed = True

    def __init__(self, content: Content, archive: Archive | None, request: Request) -> None:
        super().__init__(request)
        self.format = "xlsx" if archive else "xls"
        limits, data = request.limits, archive.data if archive else content.whole()
        if (archive.unpacked if archive else content.size) > limits.workbook_bytes:
            limit = size(limits.workbook_bytes)
            raise TableError(f"The workbook unpacks to more than {limit}, the limit. Save the table as CSV.")
        if archive:
            if request.head and (head := shortened(archive)):
                data, archive, self.complete = head, Archive(Content(head, content.name, limits)), False
            check_sheets(archive, limits)
        with _as_table_errors():
            # Given a path, the parser would go by its extension, which an upload may not have.
            self._reader = fastexcel.read_excel(data.read_bytes() if isinstance(data, Path) else data)
            self.sheets = self._reader.sheet_names
            self.detected.sheet, texts = self._choose()
            numbers = self._load(self.detected.sheet, "float")[1]
        columns = dict(enumerate(map(_cells, texts, numbers), self._first_column))
        if archive:
            display = Display(archive, columns)
            self.warnings += display.apply(self.detected.sheet)
            self.typed = display.stores_fractions
        self._columns = list(columns.values())
        for column in self._columns:
            if (long := column.str.len_chars() > limits.cell_length).any():
                raise limits.long_cell(long.arg_true()[0] + 1)
        rows = _rows(self._columns, _HEAD_ROWS + (request.options.header_row or 0))
        self.raw_lines = ["\t".join(row).rstrip("\t")[:1000] for row in rows[:_RAW_LINES]]
        self.place(list(enumerate(rows, 1)))

    def _load(self, sheet: str, dtype: "fastexcel.DType") -> tuple[bool, list[pl.Series]]:
        loaded = self._reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype, schema_sample_rows=1)
        self.request.limits.check_columns(loaded.width)
        columns = loaded.to_polars().get_columns() if loaded.width else []
        self._first_column = loaded.selected_columns[0].absolute_index + 1 if columns else 1
        return loaded.visible == "visible", [column.alias("") for column in columns]

    def _choose(self) -> tuple[str, list[pl.Series]]:
        """The sheet that was asked for, or the first that shows a table, or that has a model's inputs."""
        chosen, wanted = self.request.options.sheet, self.request.wanted
        if chosen is not None:
            name = pick(chosen, self.sheets, "sheet", "workbook")
            if not (columns := self._load(name, "string")[1]):
                raise TableError(f"The sheet {quote(name)} is empty.")
            return name, columns
        best: tuple[tuple[int, ...], str, list[pl.Series]] | None = None
        for name in self.sheets:
            visible, columns = self._load(name, "string")
            rows = _rows(columns, 40)
            named = max((names_found(row, wanted) for row in rows), default=0) if wanted else 0
            full = sum(len(row) - row.count("") > 1 for row in rows)
            rank = (named, visible, min(full, 2), min(sum(map(any, rows)), 2))
            if columns and (best is None or rank > best[0]):
                best = rank, name, columns
            if rank == (len(wanted or ()), True, 2, 2):
                break
        if best is None:
            raise TableError("The workbook is empty: it has no cell with a value.")
        if others := [name for name in self.sheets if name != best[1]]:
            self.warnings.append(f"Read the sheet {quote(best[1])}. The workbook also has {quote_all(others)}.")
        return best[1], best[2]

    def rows(self) -> Generator[Batch, None, None]:
        height, step = len(self._columns[0]), batch_rows(self.width)
        for start in range(self.frame.line - (self.header is None), height, step):
            end = min(start + step, height)
            self.share = end / height
            yield Batch([column[start:end] for column in self._columns], np.arange(start, end) + 1)


def pick(chosen: str, names: list[str], noun: str, holder: str) -> str:
    """A sheet or an archive's file: by its name, by its name in any case and without a folder, or by its number."""
    loose = [name for name in names if chosen.strip().casefold() in (name.strip().casefold(), _base(name).casefold())]
    if chosen in names or len(loose) == 1:
        return chosen if chosen in names else loose[0]
    if chosen.isdecimal() and len(chosen) < 9 and 1 <= int(chosen) <= len(names):
        return names[int(chosen) - 1]
    raise TableError(f"The {holder} has no {noun} called {quote(chosen)}. It has {quote_all(names)}.")


def _base(name: str) -> str:
    return name.rpartition("/")[2]


@contextmanager
def _as_table_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in Rust arrives as an exception that derives from no other.
        if not isinstance(error, fastexcel.FastExcelError) and type(error).__name__ != "PanicException":
            raise
        raise TableError(
            "The Excel workbook cannot be read: it is damaged, protected by a password, or another kind of document."
        ) from error


def _rows(columns: list[pl.Series], limit: int) -> list[list[str]]:
    return [list(row) for row in zip(*(column.head(limit).fill_null("").to_list() for column in columns), strict=True)]


def _cells(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The parser's text for a number has nine decimals at most, so where that loses digits the float is spelt again."""
    texts = texts.str.strip_chars()
    parsed = texts.cast(pl.Float64, strict=False)
    rounded = ((parsed != numbers) & parsed.is_finite() | (numbers.abs() >= 1e21)).fill_null(False)
    if rounded.any():
        texts = numbers.cast(pl.String).zip_with(rounded, texts)
    # Excel stores a date as a time at midnight, and a time as one on its day zero.
    if texts.str.contains(_WITH_TIME).any():
        texts = texts.str.replace(r"^1899-12-3[01] ", "")
        if not (dates := texts.str.replace(_MIDNIGHT, "$1")).str.contains(_WITH_TIME).any():
            return dates
    return texts
