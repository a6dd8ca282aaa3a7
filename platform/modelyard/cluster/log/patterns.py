"""What a search looks for. Polars matches it with Rust's `regex`, which never backtracks and needs no GIL."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from modelyard import terminal
from modelyard.core.errors import Invalid

LONGEST = 300

_MOST_STATES = 1500
_REPEAT = re.compile(r"\{\s*(\d+)\s*(?:,\s*(\d*)\s*)?\}")
_CONTEXT = 160


class Hit(NamedTuple):
    line: int
    before: str
    match: str
    after: str


class Pattern:
    def __init__(self, query: str, *, regex: bool, match_case: bool) -> None:
        if "\n" in query or "\r" in query:
            raise Invalid("A search finds text within one line, so it cannot hold a line break.")
        self.states = _states(query) if regex else len(query)
        """About the most steps that one byte of the log can take."""
        if self.states > _MOST_STATES:
            raise Invalid("This regular expression repeats too much to be quick. Use + or * in place of large counts.")
        # With `mR`, each drawing of a progress bar has a ^ and a $ of its own.
        self._source = f"(?mR{'' if match_case else 'i'}){query if regex else pl.escape_regex(query)}"
        self._anchored = regex and bool(re.search(r"\\[Az]|\(\?\w*-", query))
        try:
            pl.Series([""]).str.contains(self._source)
        except pl.exceptions.PolarsError as error:
            cause = re.search(r"^error: (.+)", str(error), re.MULTILINE)
            raise Invalid(f"This is not a regular expression: {cause[1] if cause else 'it is too large'}.") from error

    def hits(self, lines: str, *, limit: int, backwards: bool) -> Iterator[Hit]:
        """The first match of each line that has one. Lines are counted from 0, and colour codes are passed over."""
        whole = pl.Series("text", [lines])
        if "\x1b" in lines:
            whole = whole.str.replace_all(terminal.ESCAPE, "")
        if not self._anchored and not whole.str.contains(self._source).item():
            return
        rows = whole.str.split("\n").item().to_frame("text").with_row_index()
        found = rows.filter(pl.col("text").str.contains(self._source))
        found = (found.reverse() if backwards else found).head(limit)
        column = pl.col("text").str
        located = found.with_columns(at=column.find(self._source), match=column.extract(self._source, 0))
        for index, line, at, match in located.iter_rows():
            before = line[max(0, at - _CONTEXT) : at].rpartition("\r")[2]
            after = line[at + len(match) :][:_CONTEXT].partition("\r")[0] if len(match) <= LONGEST else ""
            yield Hit(index, *map(terminal.plain, (before, match[:LONGEST], after)))


def _states(source: str) -> int:
    """An upper bound: a count that follows a group or another count is taken to repeat the whole expression."""
    states, times = len(source), 1
    for repeat in _REPEAT.finditer(source):
        count, previous = max(int(repeat[1]), int(repeat[2] or 0), 1), source[: repeat.start()][-1:]
        if previous in ")}*+?" or previous.isspace():
            times *= count
        else:
            states += count
    return states * times
