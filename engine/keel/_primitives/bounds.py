"""Preparing indices for the primitives that take them: their dtype, negative ones, and those out of range."""

from __future__ import annotations

import enum
import functools
import math
import operator
from collections.abc import Sequence
from typing import TypeAlias

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, HostArray, scalar
from keel._core.dtypes import INT32, INT64, DType
from keel._primitives import views
from keel._primitives.arithmetic import max_p, min_p
from keel._primitives.elementwise import convert, select_p
from keel._primitives.promotion import align, cast


class GatherScatterMode(enum.Enum):
    """What becomes of an index that is out of range.

    CLIP moves it to the nearest one in range. With FILL_OR_DROP, a read gives a fill value and an update is dropped.
    With PROMISE_IN_BOUNDS, a read clips but passes no gradient back, and an update is dropped. ONE_HOT fills with zero.
    """

    CLIP = enum.auto()
    FILL_OR_DROP = enum.auto()
    PROMISE_IN_BOUNDS = enum.auto()
    ONE_HOT = enum.auto()

    @staticmethod
    def from_any(s: ModeLike) -> GatherScatterMode:
        if isinstance(s, GatherScatterMode):
            return s
        if s not in _MODES:
            raise ValueError(f"mode must be 'clip', 'fill', 'drop' or 'promise_in_bounds', not {s!r}.")
        return _MODES[s]


ModeLike: TypeAlias = GatherScatterMode | str | None

CLIP, FILL_OR_DROP, PROMISE_IN_BOUNDS, ONE_HOT = GatherScatterMode
_MODES = {
    None: FILL_OR_DROP,
    "fill": FILL_OR_DROP,
    "drop": FILL_OR_DROP,
    "clip": CLIP,
    "promise_in_bounds": PROMISE_IN_BOUNDS,
    "one_hot": ONE_HOT,
}


def index_dtype(size: int) -> DType:
    """The narrower of int32 and int64 that can count to `size`."""
    return INT32 if size < 2**31 else INT64


def known_inside(index: Array, size: int) -> bool:
    """Whether these int32 or int64 are in range(size) for certain. One look at their values saves several passes."""
    if not isinstance(index, HostArray) or index.itemsize < 4:
        return False
    if not index.shape:
        return 0 <= int(index.data) < size
    return not index.size or int(index.data.view(f"u{index.itemsize}").max()) < size


def signed(index: Array, size: int) -> Array:
    """Indices as int32 or int64, wide enough to have `size` added. Those out of range stay out of range."""
    if index.kind not in "iu":
        raise TypeError(f"Indices must be integers, but got {index.dtype}. Convert them with .astype(int).")
    dtype = INT64 if index.itemsize == 8 else index_dtype(size)
    if index.dtype == dtype:
        return index
    if index.kind == "u" and index.itemsize == dtype.itemsize:
        index = min_p(index, scalar(size, index.dtype))  # The largest would come back as negative.
    return convert(index, dtype)


def positions(index: Array, size: int, *, from_end: bool = True) -> Array:
    """`signed` indices, of which the negative ones have been counted from the end."""
    found = signed(index, size)
    if not from_end or index.kind == "u" or known_inside(found, size):
        return found
    return select_p(found < 0, found + size, found)


def clipped(index: Array, size: int) -> Array:
    """The nearest indices in range(size)."""
    index = signed(index, size)
    if known_inside(index, size):
        return index
    return min_p(max_p(index, scalar(0, index.dtype)), scalar(size - 1, index.dtype))


def modulo(index: Array, size: int) -> Array:
    """Indices wrapped round into range(size)."""
    if index.kind == "u" and index.itemsize >= 4 and size < 1 << 8 * index.itemsize:
        return signed(index % scalar(size, index.dtype), size)  # `signed` would cut them off at the size.
    return signed(index, size) % size


def inside(indices: Sequence[Array], sizes: Sequence[int]) -> Array | None:
    """Where all the indices are in range, or None if that is known to be everywhere."""
    pairs = [(signed(index, size), size) for index, size in zip(indices, sizes, strict=True)]
    tests = [(index >= 0) & (index < size) for index, size in pairs if not known_inside(index, size)]
    return functools.reduce(operator.and_, tests) if tests else None


def filled(x: Array, kept: Array | None, fill_value: ArrayLike | None) -> Array:
    """`x` where `kept`, a mask over its leading axes, holds. The fill is by default NaN, or the farthest integer."""
    if kept is None:
        return x
    if fill_value is None:
        fill_value = math.nan if x.kind in "fc" else dtypes.extreme(x.dtype, highest=x.kind != "i")
    mask = views.broadcast(kept, x.shape, range(kept.ndim)) if kept.shape else kept
    return select_p(*align(mask, x, cast(fill_value, x.dtype, weak=x.weak_type)))
