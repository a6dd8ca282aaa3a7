"""What members do with the buffers of a collective once they can read them."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from keel._core import blocks
from keel._core.dtypes import FLOAT32, HALVES, UINT8, DType, NDArray
from keel._core.types import Shape
from keel._parallel.member import Reduction

_UFUNCS = {"sum": np.add, "max": np.maximum, "min": np.minimum}


def scratch(shape: Shape, dtype: DType) -> NDArray:
    """Large ones come from the pool, since the first write to fresh pages costs more than the exchange."""
    needed = math.prod(shape) * dtype.itemsize
    if needed < blocks.POOLED_FROM:
        return np.empty(shape, dtype)
    return blocks.lease(shape, dtype, blocks.block_size(needed))


def as_bytes(buffer: NDArray) -> NDArray:
    return buffer.reshape(-1).view(UINT8)


def row_bytes(buffer: NDArray) -> int:
    return math.prod(buffer.shape[1:]) * buffer.itemsize


def edges(length: int, parts: int) -> list[int]:
    """Where each of nearly equal parts begins, and where the last one ends."""
    return [length * n // parts for n in range(parts + 1)]


def starts(counts: Sequence[int]) -> list[int]:
    """Where each of some packed runs begins, and where the last one ends."""
    return list(itertools.accumulate(counts, initial=0))


def reduced_bytes(buffer: NDArray, size: int) -> int:
    """What each member sends to reduce a buffer: its share of the others' parts, and then its own part to each."""
    return 2 * buffer.nbytes * (size - 1) // size


@np.errstate(all="ignore")
def fold(reduction: Reduction, parts: Sequence[NDArray], target: NDArray) -> None:
    """Combine parts from first to last, so that the result does not depend on who does it."""
    ufunc = _UFUNCS[reduction]
    if len(parts) == 1:
        target[...] = parts[0]
        return
    total = scratch(target.shape, FLOAT32) if target.dtype in HALVES else target
    ufunc(parts[0], parts[1], out=total, dtype=total.dtype)
    for part in parts[2:]:
        ufunc(total, part, out=total, dtype=total.dtype)
    if total is not target:
        target[...] = total


def check_counts(source: NDArray, send_counts: Sequence[int], target: NDArray, receive_counts: Sequence[int]) -> None:
    for verb, counts, buffer in (("send", send_counts, source), ("receive", receive_counts, target)):
        if min(counts) < 0 or sum(counts) > len(buffer):
            raise ValueError(f"A ragged all_to_all cannot {verb} {list(counts)} rows with room for {len(buffer)}.")
