"""Reading rows from one array, in memory or mapped from a file."""

from __future__ import annotations

import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keel.data._permutation import Indices

RESIDENT_BYTES = 64 << 20
"""How much of a mapped file may be touched before its pages are handed back."""
# Touching one byte maps the cached pages round it too: up to a whole page table of them.
_MAPPED_AROUND = 2 << 20


class Column:
    """Rows come in the machine's byte order. Single rows are read-only, so a `map` cannot alter the source."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array.view()
        self.array.flags.writeable = False
        self._dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
        self._swapped = not array.dtype.isnative
        # `take` is the faster way, but it starts by copying the whole of any other array.
        self._takes = array.flags.c_contiguous and array.flags.aligned

    def row(self, index: int) -> Any:
        row = self.array[index]
        return row.astype(self._dtype) if self._swapped else row

    def rows(self, indices: Indices) -> NDArray[Any]:
        rows = self.array.take(indices, 0) if self._takes else self.array[indices]
        return rows.astype(self._dtype) if self._swapped else rows


class MappedColumn(Column):
    """Copies rows out of a large file, and unmaps its pages from time to time. They stay in the system's cache."""

    def __init__(self, array: NDArray[Any], mapping: mmap.mmap) -> None:
        super().__init__(array)
        self._mapping = mapping
        span = sum(abs(stride) * (size - 1) for size, stride in zip(array.shape[1:], array.strides[1:], strict=True))
        self._at_once = max(1, RESIDENT_BYTES // (span + _MAPPED_AROUND))
        # Threads may race on this count, which only moves a release a little.
        self._touched = 0

    def _count(self, rows: int) -> None:
        self._touched += rows
        if self._touched >= self._at_once:
            self._touched = 0
            self._mapping.madvise(mmap.MADV_DONTNEED)

    def row(self, index: int) -> Any:
        row = super().row(index).copy()
        self._count(1)
        return row

    def rows(self, indices: Indices) -> NDArray[Any]:
        if (int(np.ptp(indices)) + 1) * abs(self.array.strides[0]) <= _MAPPED_AROUND:
            # Neighbours share their pages, so they count as one row.
            rows = super().rows(indices)
            self._count(1)
            return rows
        rows = np.empty((len(indices), *self.array.shape[1:]), self._dtype)
        for start in range(0, len(indices), self._at_once):
            part = indices[start : start + self._at_once]
            rows[start : start + len(part)] = super().rows(part)
            self._count(len(part))
        return rows


def column(array: NDArray[Any]) -> Column:
    owner: Any = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    # Unmapping the pages of a copy-on-write map would lose what has been written to them.
    shared = isinstance(owner, np.memmap) and owner.mode != "c"
    mapping = owner.base
    if shared and isinstance(mapping, mmap.mmap) and len(mapping) > RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
        return MappedColumn(array, mapping)
    return Column(array)
