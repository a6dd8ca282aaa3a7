"""Splitting lines into cells. These are the rules; `native.py` is a quicker way to the same cells for regular text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from modelyard.tables.schema import TableError
from modelyard.tables.tally import Tally

# Stands for the separator of a file that has one column.
NO_SEPARATOR = "\x1f"
SPACES = " "
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

_GAP = re.compile(r" {2,}")
_WORD = re.compile(r'"((?:[^"]|"")*+)"(?=\s|$)|(\S+)')
# How a database's console ends its answer.
ROW_COUNT = re.compile(r"\(?[0-9]+ (row|record)(s|\(s\))?( affected| selected)?[.)]")
_FORMULA_TEXT = re.compile(r'="([^"]*)"')

Record = tuple[int, list[str]]

# The length of a cell is checked once it has been read, against the limit that the operator set.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    """Aligned text is cut at `stops` if it has them, else at each run of `gap` spaces or more."""

    separator: str
    quoted: bool = True
    gap: int = 1
    stops: tuple[int, ...] = ()


class BadQuotes(TableError):
    """A record's quotes make no sense."""


class Splitter:
    """Splits one block. A record whose quote is still open at the block's end is left, from line `self.done` on."""

    def __init__(self, lines: list[str], first_line: int, dialect: Dialect, width: int | None, mended: Tally) -> None:
        self._lines, self._first, self._dialect, self._width, self._mended = lines, first_line, dialect, width, mended
        self.done = 0

    def records(self, *, final: bool) -> Iterator[Record]:
        """While a record is yielded, `self.done` counts the lines up to its end."""
        if self._dialect.separator == SPACES:
            for index, line in enumerate(self._lines):
                self.done = index + 1
                yield self._first + index, _aligned(line.rstrip(), self._dialect, self._width)
            return
        lines = self._lines
        while (base := self.done) < len(lines):
            reader = csv.reader(
                (lines[index] for index in range(base, len(lines))),
                delimiter=self._dialect.separator,
                quoting=csv.QUOTE_MINIMAL if self._dialect.quoted else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=True,
            )
            try:
                for cells in reader:
                    start, self.done = self.done, base + reader.line_num
                    yield self._first + start, _unwrapped(cells) if '="' in lines[start] else cells
            except csv.Error as error:
                still_open = "end of data" in str(error)
                if still_open and not final:
                    return
                start, mended = self.done, self._mend(final, still_open)
                if mended is None:
                    return
                yield self._first + start, mended

    def _mend(self, final: bool, still_open: bool) -> list[str] | None:
        """Cells for a record that breaks the rules of quoting, if some reading gives it the table's width."""
        start, separator = self.done, re.escape(self._dialect.separator)
        pad = " *" if self._dialect.separator == "\t" else r"[ \t]*"
        end = rf"{pad}(?={separator}|\Z)"
        clean, plain = rf'{pad}"(?P<quoted>(?:[^"]|"")*+)"{end}', rf'(?P<plain>(?!{pad}")[^{separator}\r\n]*)'

        # Spaces after a closing quote are no fault, and the record may go on for some lines.
        text = ""
        for stop in range(start, min(start + 1000, len(self._lines))):
            text += self._lines[stop]
            if text.count('"') % 2 == 0:
                if (cells := self._cut(text.rstrip("\r\n"), f"{clean}|{plain}")) is not None:
                    self.done = stop + 1
                    return cells
                break
        else:
            if not final and stop + 1 == len(self._lines):
                return None

        line = self._lines[start].rstrip("\r\n")
        readings = [
            rf'{pad}"(?P<escaped>(?:[^"\\]|\\.)*+)"{end}|{clean}|{plain}',
            rf'{clean}|{plain}|{pad}"(?P<quoted2>[^{separator}]*)"{end}|(?P<plain2>{pad}"[^{separator}]*"[^{separator}]*)',
            rf'{clean}|{plain}|{pad}"(?P<quoted2>.*?)"{end}',
        ]
        for reading in readings:
            if (cells := self._cut(line, reading)) is not None and self._width in (None, len(cells)):
                self._mended.note(self._first + start)
                self.done = start + 1
                return cells
        if self._width is None:
            self.done = start + 1
            return line.split(self._dialect.separator)
        unclosed = still_open or line.count('"') % 2
        cause = 'text after a closing quote. Inside a quoted cell, write each quote twice ("")'
        raise BadQuotes(f"Row {self._first + start:,} has {'a quote that is never closed' if unclosed else cause}.")

    def _cut(self, text: str, cell: str) -> list[str] | None:
        pattern, cells, at = re.compile(cell), [], 0
        while match := pattern.match(text, at):
            kind = match.lastgroup or ""
            value = match[kind]
            if kind == "escaped":
                value = re.sub(r'\\(["\\])', r"\1", value)
            cells.append(value.replace('""', '"') if kind.startswith("quoted") else value)
            if match.end() == len(text):
                return cells
            if text[match.end()] != self._dialect.separator:
                break
            at = match.end() + 1
        return None


def is_blank(cells: list[str]) -> bool:
    return not cells or (len(cells) == 1 and not cells[0].strip())


def _unwrapped(cells: list[str]) -> list[str]:
    """Some programs write ="02116", so that a spreadsheet keeps the zero."""
    return [match[1] if (match := _FORMULA_TEXT.fullmatch(cell)) else cell for cell in cells]


def _aligned(line: str, dialect: Dialect, width: int | None) -> list[str]:
    if not line:
        return []
    if ROW_COUNT.fullmatch(line.strip()):
        return [line]
    if dialect.stops and not any(line[stop - 1 : stop].strip() for stop in dialect.stops):
        return [line[start:end] for start, end in zip((0, *dialect.stops), (*dialect.stops, None), strict=True)]
    wide = _GAP.split(line.strip())
    if dialect.gap > 1 and (width in (None, len(wide)) or len(line.split()) != width):
        return wide
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]
