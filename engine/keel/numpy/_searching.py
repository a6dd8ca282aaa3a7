"""Finding where a condition holds, and where values belong in a sorted array.

How many elements a condition selects depends on data. So under `jit` and `vmap` those functions need `size`: the
result is then cut to that length, or padded to it with `fill_value`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, from_numpy, type_of
from keel._core.types import ArrayType
from keel._primitives import bounds, views
from keel._primitives.cumulative import cumsum_p
from keel._primitives.indexing import gather_p
from keel._primitives.promotion import cast, promote
from keel._primitives.scattering import scatter
from keel._primitives.searching import searchsorted_p
from keel.numpy._arguments import as_size, known, no_out, raveled, raveled_unless_axis, without_size

__all__ = ["argwhere", "compress", "digitize", "extract", "flatnonzero", "nonzero", "searchsorted"]

FillValues = ArrayLike | Sequence[ArrayLike | None] | None


def true_positions(name: str, a: ArrayLike, size: int | None) -> tuple[Array, Array | None]:
    """The flat positions of the elements that are not zero, padded with 0 to `size`, and which of them are real."""
    x, dtype = as_array(a), dtypes.default_int()
    if size is None:
        return from_numpy(np.flatnonzero(known(x, without_size(name))).astype(dtype)), None
    mask = raveled(cast(x, dtypes.BOOL))
    slots = bounds.filled(cumsum_p(cast(mask, dtype), axis=0) - 1, mask, -1)
    unset = views.full(ArrayType((as_size(size),), dtype), -1)
    found = scatter(unset, views.iota(dtype, mask.shape, 0), [0], [slots], "set")
    real = found >= 0
    return bounds.filled(found, real, 0), real


def _nonzero(name: str, x: Array, size: int | None, fill_value: FillValues) -> tuple[Array, ...]:
    fills: Sequence[Any] = fill_value if isinstance(fill_value, tuple | list) else [fill_value] * x.ndim
    if len(fills) != x.ndim or any(fill is not None and type_of(fill).shape for fill in fills):
        raise ValueError(f"fill_value must be a scalar, or one for each of {x.ndim} axes, but is {fill_value!r}.")
    if size is None:
        found = np.nonzero(known(x, without_size(name)))
        return tuple(from_numpy(positions.astype(dtypes.default_int())) for positions in found)
    flat, real = true_positions(name, x, size)
    strides = [max(math.prod(x.shape[axis + 1 :]), 1) for axis in range(x.ndim)]
    axes = [flat] if x.ndim == 1 else [flat // stride % n for stride, n in zip(strides, x.shape, strict=True)]
    return tuple(at if fill is None else bounds.filled(at, real, fill) for at, fill in zip(axes, fills, strict=True))


def nonzero(a: ArrayLike, *, size: int | None = None, fill_value: FillValues = None) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero, in row-major order."""
    x = as_array(a)
    if not x.shape:
        raise ValueError("nonzero needs an array with an axis. Pass a scalar through keel.numpy.atleast_1d.")
    return _nonzero("nonzero", x, size, fill_value)


def flatnonzero(a: ArrayLike, *, size: int | None = None, fill_value: FillValues = None) -> Array:
    """`nonzero` of the flattened array."""
    x = as_array(a)
    if size is None:
        return true_positions("flatnonzero", x, size)[0]
    return _nonzero("flatnonzero", raveled(x), size, fill_value)[0]


def argwhere(a: ArrayLike, *, size: int | None = None, fill_value: FillValues = None) -> Array:
    """A row with the position of each element that is not zero."""
    x = as_array(a)
    if not x.shape:
        return true_positions("argwhere", x, size)[0][:, None][:, :0]
    return keel.numpy.stack(_nonzero("argwhere", x, size, fill_value), 1)


def rows_at(x: Array, positions: Array) -> Array:
    """The slices of `x` at `true_positions`. If it has none, every position is padding, and gives zeros."""
    return gather_p(x, positions) if len(x) else views.full(x.type.with_shape((len(positions), *x.shape[1:])), 0)


def _compress(name: str, mask: Array, a: ArrayLike, axis: int | None, size: int | None, fill: ArrayLike) -> Array:
    x, along = raveled_unless_axis(a, axis)
    length = x.shape[along]
    if mask.ndim != 1:
        raise ValueError(f"{name} needs a condition with one axis, but got shape {mask.shape}.")
    if size is not None and not 0 <= size <= length:
        raise ValueError(f"{name} needs a size from 0 to {length}, the length of the axis, but got {size}.")
    if len(mask) > length:
        if size is None and known(mask, without_size(name))[length:].any():
            raise ValueError(f"The condition of {name} holds beyond the {length} elements of the axis.")
        mask = mask[:length]
    positions, real = true_positions(name, mask, size)
    return views.move_axis(bounds.filled(rows_at(views.move_axis(x, along, 0), positions), real, fill), 0, along)


def compress(
    condition: ArrayLike,
    a: ArrayLike,
    axis: int | None = None,
    *,
    size: int | None = None,
    fill_value: ArrayLike = 0,
    out: None = None,
) -> Array:
    """The slices along an axis for which the condition holds. Those beyond its end are left out."""
    no_out(out)
    return _compress("compress", as_array(condition), a, axis, size, fill_value)


def extract(condition: ArrayLike, arr: ArrayLike, *, size: int | None = None, fill_value: ArrayLike = 0) -> Array:
    """The elements for which the condition holds, with both flattened."""
    return _compress("extract", raveled(condition), arr, None, size, fill_value)


def searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None, *, method: str = "scan"
) -> Array:
    """Where each of `v` would go in the sorted `a`: to the left of its equals, or the right. It is a binary search."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}.")
    if method not in ("scan", "scan_unrolled", "sort", "compare_all"):
        raise ValueError(f"method must be 'scan', 'scan_unrolled', 'sort' or 'compare_all', not {method!r}.")
    row, queries = promote(a, v)
    if row.ndim != 1:
        raise ValueError(f"searchsorted needs a sorted array with one axis, but got shape {row.shape}. Use vmap.")
    return searchsorted_p(row if sorter is None else row[as_array(sorter)], queries, right=side == "right")


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False, *, method: str | None = None) -> Array:
    """The bin of each element, between edges that rise or fall. With `right`, a bin holds its higher edge."""
    edges, side = as_array(bins), "left" if right else "right"
    rising = searchsorted(edges, x, side, method=method or "scan")
    if len(edges) < 2:
        return rising
    return keel.numpy.where(edges[-1] >= edges[0], rising, len(edges) - searchsorted(edges[::-1], x, side))
