"""A table that is laid out in rows, among titles, empty rows, repeated headers and footnotes: text or a sheet."""

import re
from abc import abstractmethod
from collections.abc import Generator

import numpy as np
import polars as pl

from modelyard.tables.formats.framing import Frame, find_frame
from modelyard.tables.formats.records import SPACES, Record
from modelyard.tables.formats.source import Batch, Source
from modelyard.tables.header import is_quantity, is_rule
from modelyard.tables.schema import TableError
from modelyard.tables.tally import Mask, Tally
from modelyard.tables.wording import count, quote

_TAIL_ROWS = 20
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|合计|总计|合計|總計):?", re.IGNORECASE)
_NOTE = re.compile(r"[#*(©]|(source|notes?|quelle|generated|exported|copyright)\b|注[:：]|(数据)?来源", re.IGNORECASE)
_NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", SPACES: "space"}


class GridSource(Source):
    frame: Frame

    @abstractmethod
    def rows(self) -> Generator[Batch, None, None]:
        """Every row below the header, at the frame's width."""

    def place(self, records: list[Record]) -> None:
        self.frame = find_frame(records, self.request, self.separator)
        self.header, self.width = self.frame.header, self.frame.width
        self.detected.header_row = self.frame.line if self.header else 0

    def batches(self) -> Generator[Batch, None, None]:
        self.findings = list(self.frame.warnings)
        self._left_out = {"empty": Tally(), "a repeat of the header": Tally(), "a line, not data": Tally()}
        self._short, self._ends_empty, self._previous = Tally(), False, self.frame.line - 1
        held = None
        for batch in self.rows():
            if held is not None and min(held.height, batch.height) <= _TAIL_ROWS:
                columns = [pl.concat(pair) for pair in zip(held.columns, batch.columns, strict=True)]
                batch = Batch(columns, np.concatenate([held.lines, batch.lines]), held.short | batch.short)
            elif held is not None and (held := self._tidy(held, last=False)).height:
                yield held
            held = batch
        if held is not None and (held := self._tidy(held, last=self.complete)).height:
            yield held
        self._judge_short_rows()
        for description, tally in self._left_out.items():
            if tally:
                others = f", and {count(tally.count - 1, 'other')} like it" if tally.count > 1 else ""
                self.findings.append(f"Left out row {tally.line:,}, which is {description}{others}.")

    def _tidy(self, batch: Batch, *, last: bool) -> Batch:
        if self.width == 1:
            return batch
        # In a sheet an empty row is a blank line. In text it has separators, so it is an input with no values.
        if self.request.wanted is None or self.format in ("xlsx", "xls"):
            batch = self._without(batch, batch.rows_equal_to([""] * self.width), "empty")
        if self.header:
            batch = self._without(batch, batch.rows_equal_to(self.header), "a repeat of the header")
        if batch.height and self._previous < self.frame.line and is_rule(batch.row(0)):
            batch = self._without(batch, np.arange(batch.height) == 0, "a line, not data")
        if last and batch.height:
            batch = self._without_notes(batch)
        if batch.height:
            self._previous = int(batch.lines[-1])
        for line, cells in batch.short.items():
            self._short.note(line, str(cells))
        if self.request.wanted is not None:
            self._ends_empty |= (batch.columns[-1].fill_null("") == "").sum() > len(batch.short)
        return batch

    def _without(self, batch: Batch, unwanted: Mask, description: str) -> Batch:
        if not unwanted.any():
            return batch
        self._left_out[description].add(batch.columns[0], batch.lines, np.flatnonzero(unwanted))
        return batch.where(~unwanted)

    def _without_notes(self, batch: Batch) -> Batch:
        """Notes are last lines with one cell of prose. They lack separators, or an empty row sets them apart."""
        lines, start = batch.lines.tolist(), batch.height
        while start > max(batch.height - _TAIL_ROWS, 1):
            row = batch.row(start - 1)
            if (any(row[1:]) or not row[0] or is_quantity(row[0])) and not is_rule(row):
                break
            start -= 1
        for index in range(start, batch.height):
            text = batch.row(index)[0]
            apart, bare = lines[index] > lines[index - 1] + 1, lines[index] in batch.short
            marked = bool(_NOTE.match(text)) or is_rule([text])
            if apart + bare + marked + (" " in text) >= 2 and (apart or bare or self.width > 2):
                rows = count(batch.height - index, "line")
                self.findings.append(f"Left out {rows} below the table, from row {lines[index]:,}: {quote(text)}.")
                batch = batch.where(np.arange(batch.height) < index)
                break
        label = next(filter(None, batch.row(batch.height - 1)), "")
        if _TOTAL.fullmatch(label) and (batch.columns[0] == label).sum() <= 1:
            self.findings.append(
                f"Row {batch.lines[-1]:,} looks like a row of totals. It was kept; remove it if it is not data."
            )
        return batch

    def _judge_short_rows(self) -> None:
        """One short row is damage. Several are the habit of a program that leaves off empty cells at a row's end.

        Nobody reads the warnings of a prediction, so there the habit must be without exception.
        """
        if not (short := self._short):
            return
        if (short.count == 1 and self.complete) or self._ends_empty or self.separator == SPACES:
            raise self.ragged(short.line, int(short.text))
        self.findings.append(
            f"Some rows have fewer cells than the {self.width:,} columns, and their last ones were read as missing: "
            f"{short.rows()}."
        )

    def ragged(self, line: int, cells: int) -> TableError:
        name = _NAMES.get(self.separator or "", "separator")
        if cells > self.width:
            remedy = f"A cell that holds a {name} needs quotes around it."
        else:
            remedy = f"Every row needs a {name} between cells, even empty ones; remove any line that is not data."
        usual = f"the rows above have {self.frame.written:,}"
        above = usual if cells == self.width else f"the first row has {self.width:,}"
        return TableError(f"Row {line:,} has {count(cells, 'cell')}; {above}. {remedy}")
