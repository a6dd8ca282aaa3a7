"""A column's cells grouped by shape: "$1,250.75" and "$9,990.10" are both "$1,111.11"."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from modelyard.tables.numerals import ASCII_FORMS
from modelyard.tables.tally import Integers

_ONES = bytes.maketrans(b"0123456789", b"1111111111")
_NOT_DIGITS = bytes(byte for byte in range(1, 256) if byte not in b"0123456789")


class Shapes:
    """The cells must not be null. With `zeros`, a zero that leads a number stays a zero in its shape."""

    def __init__(self, cells: pl.Series, *, zeros: bool = False) -> None:
        self._data = _joined(cells)
        self.bytes = np.frombuffer(self._data, np.uint8)
        shaped = self._data.translate(_ONES)
        if zeros:
            marked = np.frombuffer(shaped, np.uint8).copy()
            at = np.flatnonzero(self.bytes == ord("0"))
            before = marked[at - 1]
            marked[at[(before != ord("1")) & (before != ord(".")) & (before != ord(","))]] = ord("0")
            shaped = marked.tobytes()
        first = shaped[: shaped.index(0) + 1]
        self.width = len(first) if len(first) * len(cells) == len(shaped) and first * len(cells) == shaped else None
        if self.width:
            self.distinct: list[str] = [first[:-1].decode()]
            self.index: npt.NDArray[Any] = np.zeros(len(cells), np.intp)
        else:
            shapes = _split(shaped)
            distinct = shapes.unique(maintain_order=True)
            self.distinct = distinct.to_list()
            self.index = shapes.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)

    def spread(self, per_shape: Sequence[object]) -> npt.NDArray[Any]:
        """From a value for each shape to a value for each cell."""
        if len(per_shape) == 1:
            return np.full(len(self.index), per_shape[0])
        return np.asarray(per_shape).take(self.index)

    def digits(self) -> pl.Series:
        return _split(self._data.translate(None, _NOT_DIGITS))

    def number_at(self, spans: Sequence[tuple[int, int]]) -> npt.NDArray[np.int32]:
        """For each cell, the digits in its shape's span of bytes, as a number. An empty span gives 0."""
        number = np.zeros(len(self.index), np.int32)
        if self.width:
            for offset in range(*spans[0]):
                number *= 10
                number += self.bytes[offset :: self.width] & 15
        elif longest := max(end - start for start, end in spans):
            ends = self._starts + self.spread([end for _, end in spans])
            lengths = self.spread([end - start for start, end in spans])
            for back in range(longest, 0, -1):
                number *= 10
                number += (self.bytes.take(ends - back, mode="clip") & 15) * (lengths >= back)
        return number

    @cached_property
    def _starts(self) -> Integers:
        return np.concatenate([[0], np.flatnonzero(self.bytes == 0)[:-1] + 1])


def _joined(cells: pl.Series) -> bytes:
    """Each cell followed by a NUL, with full-width digits and signs in their ASCII forms."""
    text: str = cells.str.join("\0").item() + "\0"
    if text.count("\0") != len(cells):
        return _joined(cells.str.replace_all("\0", "\ufffd", literal=True))
    if not text.isascii():
        for wide, plain in ASCII_FORMS.items():
            text = text.replace(chr(wide), chr(plain))
    return text.encode()


def _split(data: bytes) -> pl.Series:
    return pl.Series([data[:-1].decode()]).str.split("\0").explode()
