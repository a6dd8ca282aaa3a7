"""CSV, TSV and aligned text."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from modelyard.tables.formats import native
from modelyard.tables.formats.dialect import declared_separator, detect, sample
from modelyard.tables.formats.framing import EMPTY
from modelyard.tables.formats.grid import GridSource
from modelyard.tables.formats.records import LINE, NO_SEPARATOR, BadQuotes, Record, Splitter, is_blank
from modelyard.tables.formats.source import Batch, Request, Restart
from modelyard.tables.formats.text import Text
from modelyard.tables.header import is_rule
from modelyard.tables.schema import TableError
from modelyard.tables.tally import Tally

_HEAD_LINES = 1000
_RAW_LINES = 30
_BATCH_CELLS = 2_000_000
# Polars takes longer to start than Python does to split this much.
NATIVE_BYTES = 20_000
_BYTES_LINE = re.compile(LINE.pattern.encode())


class Delimited(GridSource):
    format = "csv"

    def __init__(self, text: Text, request: Request) -> None:
        super().__init__(request)
        self._text = text
        lines = self._first_lines()
        self.raw_lines = [line.rstrip("\r\n")[:1000] for line in lines[:_RAW_LINES]]
        if not any(line.strip() for line in lines):
            raise TableError(EMPTY)
        declared = declared_separator(lines[0])
        self._head = ["\n", *lines[1:]] if declared else lines
        above = max((request.options.header_row or 1) - 1, 0)
        self._dialect = detect(self._head[above:], request.options.separator or declared, request.wanted)
        self.separator = self.detected.separator = self._dialect.separator
        if self.separator == NO_SEPARATOR and NO_SEPARATOR not in "".join(lines):
            self.separator = self.detected.separator = None
        # Tab-separated text often has no quoting at all. Quotes count until a record shows that they cannot.
        self._quotes_on_trial = self.separator == "\t"
        self._lay_out()

    def _first_lines(self) -> list[str]:
        wanted, lines = _HEAD_LINES + (self.request.options.header_row or 0), list[str]()
        length = 0
        with closing(self._text.blocks()) as blocks:
            for block, _ in blocks:
                for match in islice(_BYTES_LINE.finditer(block), wanted - len(lines)):
                    lines.append(match[0].decode())
                    length += len(match[0])
                    if length > 2**20 and len(lines) > wanted - _HEAD_LINES + 20:
                        return lines
                if len(lines) == wanted or length > 2**25:
                    break
        return lines

    def _lay_out(self) -> None:
        records = sample(self._head, self._dialect, len(self._head))
        self.request.limits.check_columns(min((len(cells) for _, cells in records[-3:]), default=0))
        self.place(records)
        self._data_line = self.frame.line
        if self.header:
            splitter = Splitter(self._head[self.frame.line - 1 :], 0, self._dialect, None, Tally())
            _, names = next(splitter.records(final=True))
            self._data_line += splitter.done
            if max(map(len, names)) > self.request.limits.cell_length:
                raise self.request.limits.long_cell(self.frame.line)

    def rows(self) -> Generator[Batch, None, None]:
        self._mended, self._joined, self._skipped, self._extra = Tally(), Tally(), Tally(), Tally()
        self._padding = 0
        try:
            yield from self._rows()
        except TableError as error:
            if self._quotes_on_trial and (isinstance(error, BadQuotes) or not self._dialect.quoted):
                self._try_other_quoting(error)
            raise
        self.complete = self._text.complete
        self.detected.encoding = self._text.encoding or "utf-8"
        self.findings[:0] = self._text.warnings
        for tally, message in [
            (self._joined, "A quoted cell holds what look like other rows, in {}. Check its quotes."),
            (self._mended, "Quotes inside a cell were not doubled, and were kept as text, in {}."),
            (self._skipped, "Left out comments or drawn lines: {}."),
            (self._extra, "Empty cells past the last column were left off {}."),
        ]:
            if tally:
                self.findings.append(message.format(tally.rows()))

    def _try_other_quoting(self, cause: Exception | None = None) -> None:
        """From quotes to none, and if that fails too, back to quotes for good."""
        self._quotes_on_trial = self._dialect.quoted
        self._dialect = replace(self._dialect, quoted=not self._dialect.quoted)
        self._lay_out()
        raise Restart from cause

    def _rows(self) -> Iterator[Batch]:
        line, rest, limits = 1, b"", self.request.limits
        with closing(self._text.blocks()) as blocks:
            for block, final in blocks:
                self.share = self._text.share
                block, start = rest + block, 0
                for match in islice(_BYTES_LINE.finditer(block), max(self._data_line - line, 0)):
                    line, start = line + 1, match.end()
                block = block[start:]
                if len(block) >= NATIVE_BYTES and (
                    parsed := native.parse(block, self._dialect, self.frame.written, limits.cell_length)
                ):
                    if batch := self._fitted(parsed.columns, parsed.offsets + line):
                        yield batch
                    if batch or not len(parsed.offsets):
                        block, line = block[parsed.bytes_used :], line + parsed.lines_used
                lines = LINE.findall(block.decode())
                splitter = Splitter(lines, line, self._dialect, self.frame.written, self._mended)
                yield from self._collect(splitter, line, final)
                rest, line = "".join(lines[splitter.done :]).encode(), line + splitter.done
                if len(rest) > 4 * limits.cell_length + 2**20:
                    raise BadQuotes(str(limits.long_cell(line, " A quote may be left open.")))

    def _fitted(self, columns: list[pl.Series], lines: np.ndarray) -> Batch | None:
        """None if a row has a value past the last column, for the slower path to find and name."""
        if not len(lines) or any((column != "").any() for column in columns[self.width :]):
            return None
        blank = pl.Series(dtype=pl.String).extend_constant(None, len(lines))
        return Batch([*columns, *[blank] * (self.width - len(columns))][: self.width], lines)

    def _collect(self, splitter: Splitter, first_line: int, final: bool) -> Iterator[Batch]:
        width, written = self.width, self.frame.written
        cells: list[str] = []
        lines: list[int] = []
        short: dict[int, int] = {}
        for line, row in splitter.records(final=final):
            if first_line + splitter.done > line + 1 or self._mended:
                self._check_quotes((line, row), first_line + splitter.done - line)
            if len(row) != width or written != width:
                fitted = self._fit(line, row, short)
                if fitted is None:
                    continue
                row = fitted
            cells += row
            lines.append(line)
            if len(cells) >= _BATCH_CELLS:
                yield self._batch(cells, lines, short)
                cells, lines, short = [], [], {}
        if lines:
            yield self._batch(cells, lines, short)

    def _check_quotes(self, record: Record, span: int) -> None:
        line, cells = record
        parts = re.split(r"\r\n?|\n", self._dialect.separator.join(cells)) if span > 1 else []
        counts = {part.count(self._dialect.separator) for part in parts if part}
        joins_rows = len(cells) > 1 and counts == {self.frame.written - 1}
        if self._quotes_on_trial and (joins_rows or self._mended):
            self._try_other_quoting()
        if joins_rows:
            self._joined.note(line)

    def _fit(self, line: int, row: list[str], short: dict[int, int]) -> list[str] | None:
        """A row of another width than the header's, at that width, or None for a line that is no row."""
        width, written = self.width, self.frame.written
        # In one column a blank line is a missing value.
        if is_blank(row):
            return None if width > 1 else [""]
        if len(row) != written and any(cell.strip() for cell in row):
            if is_rule(row) or (row[0].startswith("#") and len(row) == 1):
                self._skipped.note(line)
                return None
            if len(row) < min(width, written):
                if self._quotes_on_trial and not self._dialect.quoted and '"' in "".join(row):
                    raise self.ragged(line, len(row))
                short[line] = len(row)
                self._padding += width - len(row)
                if self._padding > 50 * line + 10_000_000:
                    raise self.ragged(line, len(row))
            elif len(row) > max(width, written):
                if not self.frame.last_is_filled or any(cell.strip() for cell in row[width:]):
                    raise self.ragged(line, len(row))
                self._extra.note(line)
        if any(cell.strip() for cell in row[width:]):
            raise self.ragged(line, len(row))
        return [*row, *[""] * (width - len(row))][:width]

    def _batch(self, cells: list[str], lines: list[int], short: dict[int, int]) -> Batch:
        flat, limits = pl.Series(cells, dtype=pl.String), self.request.limits
        if max(map(len, cells)) > limits.cell_length:
            at = next(index for index, cell in enumerate(cells) if len(cell) > limits.cell_length)
            raise limits.long_cell(lines[at // self.width])
        flat = flat.str.strip_chars()
        return Batch([flat.gather_every(self.width, offset) for offset in range(self.width)], np.array(lines), short)
