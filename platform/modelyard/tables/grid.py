"""From text to a rectangle of cells. Rows are numbered by the line on which they start, as an editor shows them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import polars as pl

from modelyard.tables.schema import TableError
from modelyard.tables.wording import count, quote

MAX_COLUMNS = 10_000
MAX_CELL_CHARACTERS = 1_000_000
# In order of preference: a file that splits evenly on semicolons and on commas has decimal commas.
SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_CHUNK_CELLS = 500_000
_MAX_TITLE_ROWS = 20
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Record = tuple[int, list[str]]

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class Grid:
    """Stripped cells, column by column, with the header still among them.

    The series are unnamed, because Polars takes some names for patterns.
    """

    columns: list[pl.Series]
    lines: pl.Series
    separator: str

    @property
    def height(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        return [column[index] for column in self.columns]

    def without_first_row(self) -> "Grid":
        return Grid([column[1:] for column in self.columns], self.lines[1:], self.separator)

    def where(self, keep: pl.Series) -> "Grid":
        return Grid([column.filter(keep) for column in self.columns], self.lines.filter(keep), self.separator)

    def rows_equal_to(self, cells: list[str]) -> pl.Series:
        equal = self.columns[0] == cells[0]
        for column, cell in zip(self.columns[1:], cells[1:], strict=True):
            if not equal.any():
                break
            equal &= column == cell
        return equal


def split_cells(text: str, warnings: list[str], *, titles: bool = True) -> Grid:
    """`titles` says whether lines that look like titles above the table may be passed over."""
    if declared := re.match(r'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _detect_separator(text)
    quoted = not (separator == "\t" and _has_bare_quotes(text))
    sample = _sample(text, separator, quoted)
    if not any(cell.strip() for _, cells in sample for cell in cells) and (titles or not sample):
        raise TableError("The file is empty: it has no cell with a value.")
    start = _first_table_line(sample, warnings) if titles else sample[0][0]
    records = (record for record in _records(text, separator, quoted) if record[0] >= start)
    return _collect(records, separator, warnings)


def _records(text: str, separator: str, quoted: bool, strict: bool = True) -> Iterator[Record]:
    lines = (match[0] for match in _LINE.finditer(text))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell of more than {MAX_CELL_CHARACTERS:,} characters. A quote may be left open"
        elif "end of data" in str(error):
            cause = "a quote that is never closed"
        else:
            cause = 'text after a closing quote. Inside a quoted cell, write each quote twice ("")'
        raise TableError(f"Row {line:,} has {cause}.") from error


def _is_blank(cells: list[str]) -> bool:
    return not cells or (len(cells) == 1 and not cells[0].strip())


def _sample(text: str, separator: str, quoted: bool = True) -> list[Record]:
    records = _records(text, separator, quoted, strict=False)
    return list(islice((record for record in records if not _is_blank(record[1])), _SAMPLE_ROWS))


def _detect_separator(text: str) -> str:
    def evenness(separator: str) -> float:
        if separator not in text:
            return 0
        try:
            rows = [cells for _, cells in _sample(text, separator)]
        except TableError:
            return 0
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths:
            return 0
        width, agreeing = widths.most_common(1)[0]
        # A few rows that hold this character, under a first row that does not, are one column of text.
        if len(rows[0]) == 1 and sum(widths.values()) < 0.8 * (len(rows) - 1):
            return 0
        return agreeing / len(rows) + (len(rows[0]) == width) / 10

    scores = {separator: evenness(separator) for separator in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _has_bare_quotes(text: str) -> bool:
    """Whether quotes in tab-separated text are ordinary characters, which a quoting parser would join rows over."""
    if '"' not in text:
        return False
    try:
        quoted_rows = sum(not _is_blank(cells) for _, cells in _records(text, "\t", quoted=True))
    except TableError:
        return True
    widths = Counter(len(cells) for _, cells in _records(text, "\t", quoted=False) if not _is_blank(cells))
    return len(widths) == 1 and widths.total() > quoted_rows


def _first_table_line(sample: list[Record], warnings: list[str]) -> int:
    """Pass over titles and comments: lines above a table of three or more columns that fill only their first cell."""
    filled = [(line, cells) for line, cells in sample if any(cell.strip() for cell in cells)]
    width = Counter(len(cells) for _, cells in filled).most_common(1)[0][0]
    for index, (line, cells) in enumerate(filled[:_MAX_TITLE_ROWS]):
        if cells[0].startswith("#") and len(cells) != width:
            continue
        if width > 2 and not any(cell.strip() for cell in cells[1:]):
            continue
        if index == 0 or sum(bool(cell.strip()) for cell in cells) * 2 <= width:
            break
        title = quote(filled[0][1][0])
        warnings.append(f"Skipped {count(index, 'line')} above the table, beginning with {title}.")
        return line
    return filled[0][0]


def _collect(records: Iterator[Record], separator: str, warnings: list[str]) -> Grid:
    line, first = next(records)
    width = len(first)
    if width > MAX_COLUMNS:
        raise TableError(f"The file has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    chunks: list[pl.Series] = []
    cells_so_far, lines = list(first), [line]
    previous, surplus, joined, trailing_blanks = first, None, False, 0
    for line, cells in records:
        if not joined and line > lines[-1] + 1 and _holds_rows(previous, separator):
            joined = True
            warnings.append(f"A quoted cell in row {lines[-1]:,} holds what look like other rows. Check its quotes.")
        if _is_blank(cells) and width > 1:
            continue
        # In one column a blank line is a missing value, unless nothing follows it.
        trailing_blanks = 0 if cells else trailing_blanks + 1
        cells = cells or [""]
        # Some programs end every row but the header with a separator, or the header alone.
        if surplus is None:
            longer = cells if len(cells) > width else first
            surplus = len(cells) - width if abs(len(cells) - width) == 1 and not longer[-1].strip() else 0
        if len(cells) != width + surplus or (surplus > 0 and cells[-1].strip()):
            if any(cell.strip() for cell in cells):
                raise _ragged(line, len(cells), width, surplus, separator)
            cells = [""] * (width + surplus)
        cells_so_far += [*cells, ""][:width] if surplus else cells
        lines.append(line)
        previous = cells
        if len(cells_so_far) >= _CHUNK_CELLS:
            chunks.append(pl.Series(cells_so_far, dtype=pl.String))
            cells_so_far = []
    flat = pl.concat([*chunks, pl.Series(cells_so_far, dtype=pl.String)], rechunk=True).str.strip_chars()
    height = len(lines) - trailing_blanks
    columns = [flat.gather_every(width, offset).head(height) for offset in range(width)]
    return Grid(columns, pl.Series(lines[:height], dtype=pl.Int64), separator)


def _holds_rows(cells: list[str], separator: str) -> bool:
    """Whether each line of a record would be a whole row, as happens between two stray quotes."""
    lines = separator.join(cells).splitlines()
    return len(cells) > 1 and len(lines) > 1 and all(line.count(separator) == len(cells) - 1 for line in lines)


def _ragged(line: int, cells: int, width: int, surplus: int, separator: str) -> TableError:
    name = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}.get(separator, "separator")
    if cells > width:
        remedy = f"A cell that holds a {name} needs quotes around it."
    else:
        remedy = f"Every row needs a {name} between cells, even empty ones; remove any line that is not data."
    above = f"the rows above have {width + surplus:,}" if cells == width else f"the first row has {width:,}"
    return TableError(f"Row {line:,} has {count(cells, 'cell')}; {above}. {remedy}")
