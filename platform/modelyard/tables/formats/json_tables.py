"""The table in a JSON file."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from modelyard.tables.formats.grid import GridSource
from modelyard.tables.formats.json_rows import JsonRows
from modelyard.tables.formats.source import Batch, Request, Restart, Source
from modelyard.tables.formats.text import Text
from modelyard.tables.options import Limits
from modelyard.tables.schema import TableError
from modelyard.tables.wording import count

_BATCH_CELLS = 500_000
_BATCH_CHARACTERS = 32 * 2**20
_HEAD_ROWS = 2000
_DEEPEST = 5


def open_json(text: Text, request: Request) -> Source:
    rows = JsonRows(text, request)
    with closing(iter(rows)) as stream:
        head = list(islice(stream, 200))
    if not head:
        raise TableError("The file is empty: its JSON holds no rows.")
    source = Lists(text, rows, head, request) if isinstance(head[0], list) else Objects(text, rows, head, request)
    source.format = "jsonl" if rows.is_lines else "json"
    source.sheets, source.detected.sheet, source.warnings = rows.sheets, rows.sheet, rows.warnings
    source.raw_lines = [line[:1000] for line in text.start.encode("utf-8", "replace").decode().splitlines()[:30]]
    return source


def cell_text(value: Any) -> str:
    if type(value) is str:
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return repr(value) if isinstance(value, int | float) else json.dumps(value, ensure_ascii=False)


def _flat(row: dict[str, Any], prefix: str = "", depth: int = 1) -> dict[str, str]:
    """{"a": {"b": 1}} has the column a.b. A list stays JSON text."""
    cells = {}
    for key, value in row.items():
        if type(value) is dict and depth < _DEEPEST:
            inner = _flat(value, f"{prefix}{key}.", depth + 1)
            cells.update({name + " " * (name[len(prefix) :] in row): cell for name, cell in inner.items()})
        else:
            cells[prefix + key] = cell_text(value)
    return cells


def _batch(rows: list[list[str]], first: int, limits: Limits) -> Batch:
    columns = []
    for cells in zip(*rows, strict=True):
        if max(map(len, cells)) > limits.cell_length:
            raise limits.long_cell(first + next(i for i, cell in enumerate(cells) if len(cell) > limits.cell_length))
        try:
            columns.append(pl.Series(cells, dtype=pl.String).str.strip_chars())
        except (UnicodeError, TypeError) as error:
            row = first + next(i for i, cell in enumerate(cells) if cell.encode(errors="ignore").decode() != cell)
            raise TableError(f"Row {row:,} holds half of a surrogate pair, which is not text.") from error
    return Batch(columns, np.arange(first, first + len(rows)))


def _batches(source: Source, text: Text, rows: Iterator[list[str]], first: int) -> Iterator[Batch]:
    held: list[list[str]] = []
    characters = 0
    source.complete = not source.request.truncated
    for number, row in enumerate(rows):
        if source.request.head and number == _HEAD_ROWS:
            source.complete = False
            break
        held.append(row)
        characters += sum(map(len, row))
        if len(held) * len(row) >= _BATCH_CELLS or characters >= _BATCH_CHARACTERS:
            source.share = text.share
            yield _batch(held, first, source.request.limits)
            first, held, characters = first + len(held), [], 0
    if held:
        yield _batch(held, first, source.request.limits)
    source.detected.encoding = text.encoding or "utf-8"
    source.findings[:0] = text.warnings


class Objects(Source):
    """The columns are all the keys that any row has, in the order in which they first appear."""

    typed = True

    def __init__(self, text: Text, rows: JsonRows, head: list[Any], request: Request) -> None:
        super().__init__(request)
        self._text, self._rows = text, rows
        self._keys: dict[str, bool] = {}
        self._learn(self._objects(iter(head)))
        if not self._keys:
            raise TableError("The file is empty: its rows have no keys.")

    def _learn(self, rows: Iterator[dict[str, str]]) -> None:
        for row in rows:
            for key, cell in row.items():
                self._keys[key] = self._keys.get(key) or bool(cell)
            self.request.limits.check_columns(len(self._keys))
        # A null in place of an object is no column of its own.
        parents = {key[:at] for key in self._keys for at, char in enumerate(key) if char == "."}
        self._names = [key for key, filled in self._keys.items() if filled or key not in parents]
        self._hidden = self._keys.keys() - self._names
        self.header = [name.encode(errors="replace").decode() for name in self._names]
        self.width = len(self._names)

    @staticmethod
    def _objects(rows: Iterator[Any]) -> Iterator[dict[str, str]]:
        for number, row in enumerate(rows, 1):
            if not isinstance(row, dict):
                raise TableError(f"Row {number:,} of the JSON is not an object, unlike the first.")
            yield _flat(row)

    def _cells(self, stream: Iterator[Any]) -> Iterator[list[str]]:
        rows = self._objects(islice(stream, _HEAD_ROWS + 1 if self.request.head else None))
        for row in rows:
            if not row.keys() <= self._keys.keys() or any(row.get(key) for key in self._hidden):
                self._learn(iter([row]))
                self._learn(rows)
                raise Restart
            yield [row.get(name, "") for name in self._names]

    def batches(self) -> Generator[Batch, None, None]:
        self.findings = []
        with closing(iter(self._rows)) as stream:
            yield from _batches(self, self._text, self._cells(stream), 1)


class Lists(GridSource):
    """Like the rows of a sheet, the first of which may be a header."""

    typed = True

    def __init__(self, text: Text, rows: JsonRows, head: list[Any], request: Request) -> None:
        super().__init__(request)
        self._text, self._rows = text, rows
        self.place([(line, self._cells(line, row)) for line, row in enumerate(head, 1)])

    @staticmethod
    def _cells(line: int, row: Any) -> list[str]:
        if not isinstance(row, list):
            raise TableError(f"Row {line:,} of the JSON is not a list, unlike the first.")
        return [cell_text(value).encode(errors="replace").decode() for value in row]

    def _checked(self, stream: Iterator[Any], first: int) -> Iterator[list[str]]:
        for line, row in enumerate(islice(stream, first - 1, None), first):
            if len(cells := self._cells(line, row)) != self.width:
                raise TableError(f"Row {line:,} has {count(len(cells), 'value')}; the first row has {self.width:,}.")
            yield cells

    def rows(self) -> Generator[Batch, None, None]:
        first = self.frame.line + (self.header is not None)
        with closing(iter(self._rows)) as stream:
            yield from _batches(self, self._text, self._checked(stream, first), first)
