"""JSON and JSON Lines as rows. A list of rows is streamed; any other shape is read in memory."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from modelyard.tables.formats.source import Request
from modelyard.tables.formats.text import Text
from modelyard.tables.formats.workbook import pick
from modelyard.tables.schema import TableError
from modelyard.tables.wording import quote, quote_all, size

LOOKS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*("(?:[^"\\\n]|\\.)*"\s*:|\}\s*([,\]{]|$))|\s*\[\s*[\[\]]')
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


class _Values:
    """JSON values, one after another, out of a text that arrives in pieces."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._text, self._at, self._lines = chunks, "", 0, 0
        self.consumed = 0

    def _more(self, pieces: int = 1) -> bool:
        more = "".join(chunk.decode() for _, chunk in zip(range(pieces), self._chunks, strict=False))
        if more:
            self._lines += self._text.count("\n", 0, self._at)
            self.consumed += self._at
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    @property
    def line(self) -> int:
        return self._lines + self._text.count("\n", 0, self._at) + 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def take(self, char: str) -> bool:
        found = self.peek() == char
        self._at += found
        return found

    def value(self, longest: int, too_long: str) -> Any:
        self.peek()
        pieces = 1
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.pos >= len(self._text) - 10 or error.msg.startswith("Unterminated string")
                if cut_short and len(self._text) - self._at > longest:
                    raise TableError(too_long) from error
                if cut_short and self._more(pieces):
                    pieces *= 2
                    continue
                where = f"line {self._lines + error.lineno:,}"
                cause = "it ends in the middle of a value" if cut_short else error.msg.lower().removesuffix(" at")
                raise (CutShort if cut_short else TableError)(f"The JSON is broken at {where}: {cause}.") from error
            except (RecursionError, ValueError) as error:
                cause = "is nested too deeply or has a number of thousands of digits"
                raise TableError(f"The JSON at line {self.line:,} {cause}.") from error
            return value


class CutShort(TableError):
    """The text ends inside a value."""


class JsonRows:
    """Each row is an object or a list."""

    def __init__(self, text: Text, request: Request) -> None:
        self._text, self._request = text, request
        self.is_lines = False
        self.sheets: list[str] = []
        self.sheet: str | None = None
        self.warnings: list[str] = []
        self._document: list[Any] | None = None

    def __iter__(self) -> Generator[Any, None, None]:
        if self._document is not None:
            yield from self._document
            return
        with closing(self._text.chunks()) as chunks:
            count = 0
            try:
                for count, row in enumerate(self._stream(_Values(chunks)), 1):  # noqa: B007
                    yield row
            except CutShort:
                if not (self._request.truncated and count):
                    raise

    def _stream(self, values: _Values) -> Iterator[Any]:
        limits = self._request.limits
        longest = 32 * limits.cell_length + 2**20
        too_long = f"A row is longer than {size(longest)}. The limit on a cell is {limits.cell_length:,} characters."
        if values.take("["):
            while not values.take("]"):
                yield values.value(longest, too_long)
                if not values.take(",") and values.peek() != "]":
                    fault = TableError if values.peek() else CutShort
                    raise fault(f"The JSON is broken at line {values.line:,}: a comma or ] should follow a row.")
            if values.peek():
                raise TableError(f"The JSON goes on at line {values.line:,}, after its list of rows has ended.")
            return
        # Python's objects take several times the room of their text.
        limit = limits.workbook_bytes // 4
        first = values.value(limit, f"The JSON is one object of more than {size(limit)}, the limit. Use JSON Lines.")
        if not values.peek() and not self._request.truncated:
            self._document = self._rows_of(first)
            yield from self._document
            return
        self.is_lines = True
        yield first
        while values.take(",") or values.peek():
            if values.peek():
                yield values.value(longest, too_long)

    def _rows_of(self, document: dict[str, Any]) -> list[Any]:
        """One object: a wrapper around rows, a table by columns or by rows as pandas writes it, or a single row."""
        names, data = document.get("columns"), document.get("data", document.get("rows"))
        if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
            names = [name.get("name") if isinstance(name, dict) else name for name in names]
            if len(set(map(str, names))) == len(names) and all(len(row) == len(names) for row in data):
                return [dict(zip(map(str, names), row, strict=True)) for row in data]
            return [names, *data]
        parts = list(document.values())
        even = len(parts) > 1 and all(isinstance(part, list) for part in parts) and len(set(map(len, parts))) == 1
        if even and not all(map(_is_table, parts)):
            return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
        if tables := dict(_tables_in(document, "", 3)):
            self.sheets, chosen = list(tables), self._request.options.sheet
            self.sheet = (
                pick(chosen, self.sheets, "list", "JSON") if chosen else max(tables, key=lambda k: len(tables[k]))
            )
            if "data" in tables and not chosen:
                self.sheet = "data"
            if not chosen and (others := [name for name in tables if name != self.sheet]):
                self.warnings.append(f"Read the list {quote(self.sheet)}. The JSON also has {quote_all(others)}.")
            return tables[self.sheet]
        if parts and all(isinstance(part, dict) and part for part in parts):
            if all(key.isdecimal() for key in parts[0]) and not all(key.isdecimal() for key in document):
                keys = dict.fromkeys(key for part in parts for key in part)
                return [{name: part.get(key) for name, part in document.items()} for key in keys]
            numbered = list(document) == [str(number) for number in range(len(document))]
            return parts if numbered else [{"(key)": key} | part for key, part in document.items()]
        if len(parts) == 1 and isinstance(parts[0], list):
            return [dict.fromkeys(document, value) for value in parts[0]]
        return [document]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict | list) for row in value)


def _tables_in(document: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for name, value in document.items():
        if _is_table(value):
            yield prefix + name, value
        elif isinstance(value, dict) and depth > 1:
            yield from _tables_in(value, f"{prefix}{name}.", depth - 1)
