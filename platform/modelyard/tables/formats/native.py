"""Polars' parser, for a block that is shown to be regular. For any other, `records.py` decides.

Polars pads a short row without a word, and is looser about quotes. So the block's quotes and separators are checked
first, and its result is used only where the two parsers must agree.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from modelyard.tables.formats.records import SPACES, Dialect
from modelyard.tables.tally import Integers, Mask

_QUOTE, _LF, _CR = b'"\n\r'
# How the rest of Unicode's spaces begin in UTF-8.
_OTHER_SPACES = [b"\t", b"\v", b"\f", b"\xc2\x85", b"\xc2\xa0", b"\xe1\x9a", b"\xe2\x80", b"\xe2\x81", b"\xe3\x80"]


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
    if len(quotes) and _holds_formulas(data, quotes, separator):
        return None
    quotes = quotes if dialect.quoted else quotes[:0]
    last_lines = np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)
    if not len(last_lines) or not _are_regular(data, quotes, separator):
        return None
    ends = line_ends[last_lines]
    used = int(ends[-1]) + 1
    first_lines = np.concatenate([[0], last_lines[:-1] + 1])
    lengths = np.diff(ends, prepend=-1) - 1
    separators = _Counter(_bits(data == separator))
    spanning = last_lines > first_lines
    if width > 1 and spanning.any():
        # Between two stray quotes, a record of several lines is also several whole rows.
        whole = np.diff(separators.before(line_ends), prepend=0) == width - 1
        if (whole[first_lines] & whole[last_lines] & spanning).any():
            return None
    if lengths.max() > longest:
        return None

    frame = _read(block[:used], dialect, width, eol)
    if frame is None or frame.height != len(ends):
        return None
    filled = (lengths > (data[ends - 1] == _CR) * (eol == _LF)) | (width == 1)
    if not filled.all():
        frame, first_lines = frame.filter(filled), first_lines[filled]
    # No row is long, or Polars would have failed. So a short one lowers the count of separators outside quotes.
    passed = separators.before(quotes[quotes < used])
    if separators.before(ends[-1:])[0] - (passed[1::2] - passed[::2]).sum() != frame.height * (width - 1):
        return None
    if spanning.any() or _may_be_padded(block, data, quotes, separator, separators):
        frame = frame.select(pl.all().str.strip_chars())
    return Parsed([column.alias("") for column in frame.get_columns()], first_lines, used, int(last_lines[-1]) + 1)


def _bits(marked: Mask) -> np.ndarray:
    """One bit for each byte, in words of 64."""
    bits = np.packbits(marked, bitorder="little")
    return np.concatenate([bits, np.zeros(8 - len(bits) % 8, np.uint8)]).view("<u8")


def _beside(words: np.ndarray) -> np.ndarray:
    """The neighbours of the marked bytes."""
    near: np.ndarray = (words << 1) | (words >> 1)
    near[1:] |= words[:-1] >> 63
    near[:-1] |= words[1:] << 63
    return near


class _Counter:
    """Counts the marked bytes before any position."""

    def __init__(self, words: np.ndarray) -> None:
        self.words = words
        self._totals = np.bitwise_count(words).cumsum(dtype=np.int64)

    def before(self, positions: Integers) -> Integers:
        word, bit = positions >> 6, (positions & 63).astype(np.uint64)
        counts: Integers = self._totals[word] - np.bitwise_count(self.words[word] >> bit)
        return counts


def _are_regular(data: np.ndarray, quotes: Integers, separator: int) -> bool:
    """Whether each quote opens a cell, closes one, or is one of a pair inside."""
    allowed = np.zeros(256, bool)
    allowed[[separator, _QUOTE, _LF, _CR]] = True
    return bool(allowed[data[quotes[::2] - 1]].all() and allowed[data[quotes[1::2] + 1]].all())


def _holds_formulas(data: np.ndarray, quotes: Integers, separator: int) -> bool:
    """Whether some cell starts as ="02116" does."""
    signs = quotes[data[quotes - 1] == ord("=")] - 1
    return bool(np.isin(data[signs - 1], [separator, _QUOTE, _LF, _CR]).any())


def _may_be_padded(block: bytes, data: np.ndarray, quotes: Integers, separator: int, separators: _Counter) -> bool:
    """Whether a cell may start or end with a space. Finding out is quicker than stripping every cell."""
    if any(space[0] != separator and space[:1] in block and space in block for space in _OTHER_SPACES):
        return True
    if b" " not in block:
        return False
    spaces = _bits(data == ord(" "))
    near = _beside(spaces)
    if block[0] == ord(" ") or (near & _bits(data < ord(" "))).any():
        return True
    if ((data[quotes - 1] == ord(" ")) | (data[quotes + 1] == ord(" "))).any():
        return True
    # Inside quotes, a separator with a space beside it is only text.
    padded = _Counter(near & separators.words)
    passed = padded.before(quotes[: len(quotes) // 2 * 2])
    return bool(padded.before(np.array([len(data)]))[0] > (passed[1::2] - passed[::2]).sum())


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
