"""Polars' parser, for a block that is shown to be regular. For any other, `records.py` decides.

Polars pads a short row without a word, and is looser about quotes. So the block's quotes and separators are checked
first, and its result is used only where the two parsers must agree.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from modelyard.tables.formats.records import SPACES, Dialect
from modelyard.tables.tally import Integers

_QUOTE, _LF, _CR = b'"\n\r'


@dataclass(frozen=True)
class Parsed:
    """`offsets` counts lines from the block's first. The rest of the block is a record whose quote is still open."""

    columns: list[pl.Series]
    offsets: Integers
    bytes_used: int
    lines_used: int


def parse(block: bytes, dialect: Dialect, width: int, longest: int) -> Parsed | None:
    if dialect.separator == SPACES or not dialect.separator.isascii():
        return None
    eol, separator = _LF if b"\n" in block or b"\r" not in block else _CR, ord(dialect.separator)
    if block[-1] != eol:
        block += bytes([eol])
    data = np.frombuffer(block, np.uint8)
    line_ends = np.flatnonzero(data == eol)
    if eol == _LF and b"\r" in block and np.count_nonzero(data == _CR) != np.count_nonzero(data[line_ends - 1] == _CR):
        return None

    quotes = np.flatnonzero(data == _QUOTE) if b'"' in block else line_ends[:0]
    if not dialect.quoted and b'="' in block:
        return None
    quotes = quotes if dialect.quoted else quotes[:0]
    last_lines = np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)
    if not len(last_lines) or not _are_regular(data, quotes, separator) or (len(quotes) and b'"=""' in block):
        return None
    ends = line_ends[last_lines]
    used = int(ends[-1]) + 1
    first_lines = np.concatenate([[0], last_lines[:-1] + 1])
    lengths = np.diff(ends, prepend=-1) - 1
    if lengths.max() > longest or _may_join_rows(data, separator, width, line_ends, first_lines, last_lines):
        return None

    frame = _read(block[:used], dialect, width, eol)
    if frame is None or frame.height != len(ends):
        return None
    filled = (lengths > (data[ends - 1] == _CR) * (eol == _LF)) | (width == 1)
    if not filled.all():
        frame, first_lines = frame.filter(filled), first_lines[filled]
    # No row is long, or Polars would have failed. A short one ends in a null, and lowers the count of separators.
    if frame.to_series(-1).has_nulls():
        inside = data[:used] == separator
        total = np.count_nonzero(inside)
        if len(quotes):
            passed = np.searchsorted(np.flatnonzero(inside), quotes[quotes < used])
            total -= int((passed[1::2] - passed[::2]).sum())
        if total != frame.height * (width - 1):
            return None
    return Parsed(_stripped(frame), first_lines, used, int(last_lines[-1]) + 1)


def _are_regular(data: np.ndarray, quotes: Integers, separator: int) -> bool:
    """Whether each quote opens a cell, closes one, or is one of a pair inside."""
    allowed = np.zeros(256, bool)
    allowed[[separator, _QUOTE, _LF, _CR]] = True
    return bool(allowed[data[quotes[::2] - 1]].all() and allowed[data[quotes[1::2] + 1]].all())


def _may_join_rows(
    data: np.ndarray, separator: int, width: int, line_ends: Integers, first_lines: Integers, last_lines: Integers
) -> bool:
    """Whether some record of several lines is also several whole rows, as happens between two stray quotes."""
    spanning = last_lines > first_lines
    if width == 1 or not spanning.any():
        return False
    whole = np.diff(np.searchsorted(np.flatnonzero(data == separator), line_ends), prepend=0) == width - 1
    return bool((whole[first_lines] & whole[last_lines] & spanning).any())


def _read(block: bytes, dialect: Dialect, width: int, eol: int) -> pl.DataFrame | None:
    names = [f"{'c' if dialect.separator != 'c' else 'd'}{index}" for index in range(width)]
    # The header fixes the width, and keeps Polars from taking a first cell such as x^2 for compressed data.
    header = (dialect.separator.join(names) + chr(eol)).encode()
    try:
        return pl.read_csv(
            header + block,
            separator=dialect.separator,
            quote_char='"' if dialect.quoted else None,
            eol_char=chr(eol),
            schema=dict.fromkeys(names, pl.String),
        )
    except pl.exceptions.PolarsError:
        return None


def _stripped(frame: pl.DataFrame) -> list[pl.Series]:
    return [column.alias("") for column in frame.select(pl.all().str.strip_chars()).get_columns()]
