"""`x[index]`, `take` and `take_along_axis`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel import errors
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.primitive import Tracer, user_line
from keel._core.types import as_axis, other_axes
from keel._primitives import views
from keel._primitives.indexing import gather_p
from keel._primitives.promotion import broadcast_shapes, cast, stretch
from keel.numpy._creation import asarray
from keel.numpy._manipulation import broadcast_arrays, expand_dims, moveaxis, ravel
from keel.numpy._math import where

__all__ = [
    "take", "take_along_axis",
]  # fmt: skip


def _positions(index: Any, size: int, *, from_end: bool = True) -> Array:
    """Signed integers, in which negative ones have been counted from the end."""
    positions = asarray(index)
    if positions.kind not in "iu":
        raise TypeError(f"Indices must be integers, but got {positions.dtype}. Convert them with .astype(int).")
    if positions.kind == "u" and positions.dtype.itemsize >= 4:
        # Those beyond the signed range are out of range still, and must not come back as negative.
        positions = where(positions > size, size, positions)
    if positions.dtype != dtypes.INT64:
        positions = cast(positions, dtypes.default_int())
    return where(positions < 0, positions + size, positions) if from_end else positions


def _gather(x: Array, axes: Sequence[int], indices: Sequence[Array], destination: int) -> Array:
    """Index `axes` with arrays. Their common shape stands at `destination` among the axes that remain."""
    indices = broadcast_arrays(*indices)
    gathered = gather_p(views.transpose(x, [*axes, *other_axes(x.ndim, axes)]), *indices)
    rank = indices[0].ndim
    return moveaxis(gathered, range(rank), range(destination, destination + rank))


def _is_integer(item: Any) -> bool:
    return isinstance(item, int | np.integer) and not isinstance(item, bool)


def _is_basic(item: Any) -> bool:
    return item is None or item is Ellipsis or isinstance(item, slice)


def _spelled_out(index: tuple[Any, ...], shape: tuple[int, ...]) -> list[Any]:
    """One item for each axis, and None for each new one. A mask becomes the positions where it holds."""
    items = [item if _is_basic(item) or _is_integer(item) else asarray(item) for item in index]
    widths = [
        0 if item is None or item is Ellipsis else item.ndim if getattr(item, "dtype", None) == dtypes.BOOL else 1
        for item in items
    ]
    ellipses = sum(item is Ellipsis for item in items)
    if ellipses > 1 or sum(widths) > len(shape):
        problem = "more than one `...`" if ellipses > 1 else f"{sum(widths)} indices"
        raise IndexError(f"An array of shape {shape} cannot take {problem}.")
    spelled: list[Any] = []
    for item in items if ellipses else [*items, Ellipsis]:
        if item is Ellipsis:
            spelled += [slice(None)] * (len(shape) - sum(widths))
        elif isinstance(item, Array) and item.dtype == dtypes.BOOL:
            if isinstance(item, Tracer):
                raise errors.NonConcreteBooleanIndexError(
                    f"{user_line()}: a traced mask cannot be an index, because the shape of the result would depend "
                    "on data. Use keel.numpy.where(mask, x, 0), or the `where` argument of a reduction."
                )
            axis = sum(other is not None for other in spelled)
            if not item.ndim or item.shape != shape[axis : axis + item.ndim]:
                raise IndexError(f"A mask of shape {item.shape} does not fit axis {axis} of shape {shape}.")
            spelled += map(asarray, np.nonzero(np.asarray(item)))
        else:
            spelled.append(item)
    return spelled


def getitem(x: Array, index: Any) -> Array:
    """NumPy's indexing, except that an index out of range is moved to the nearest one in range, as in JAX."""
    given = index if isinstance(index, tuple) else (index,)
    items = _spelled_out(given, x.shape)
    x = expand_dims(x, [axis for axis, item in enumerate(items) if item is None])
    advanced = any(isinstance(item, Array) for item in items)
    chosen = [axis for axis, item in enumerate(items) if not _is_basic(item)]
    for axis, (item, size) in enumerate(zip(items, x.shape, strict=True)):
        if isinstance(item, slice):
            picked = range(size)[item]
            if not picked:
                x = views.slice_along(x, axis, 0, 0)
            elif picked.step > 0:
                x = views.slice_along(x, axis, picked[0], picked[-1] + 1, picked.step)
            else:
                x = views.reverse_p(views.slice_along(x, axis, picked[-1], picked[0] + 1, -picked.step), axes=(axis,))
        elif item is not None and not advanced:
            if not size:
                raise IndexError(f"Cannot take element {item} from an axis of size 0.")
            position = min(max(int(item) + size * (int(item) < 0), 0), size - 1)
            x = views.slice_along(x, axis, position, position + 1)
    if not advanced:
        return views.reshape(x, [x.shape[axis] for axis in other_axes(x.ndim, chosen)])
    # As in NumPy, the indexed axes stay in place if nothing stands between them, and otherwise go first.
    written = [n for n, item in enumerate(given) if not _is_basic(item)]
    destination = chosen[0] if written[-1] - written[0] < len(written) else 0
    return _gather(x, chosen, [_positions(items[axis], x.shape[axis]) for axis in chosen], destination)


def _in_mode(indices: ArrayLike, size: int, mode: str | None, *, from_end: bool) -> Array:
    if mode not in (None, "fill", "clip", "wrap"):
        raise ValueError(f"mode must be 'fill', 'clip' or 'wrap', not {mode!r}.")
    given = asarray(indices)
    if mode == "wrap" and given.kind == "u" and given.dtype.itemsize >= 4:
        given %= size  # `_positions` would cut them off at the size.
    positions = _positions(given, size, from_end=from_end)
    return positions % size if mode == "wrap" else positions


def _filled(taken: Array, positions: Array, size: int, mode: str | None, fill_value: ArrayLike | None) -> Array:
    if mode not in (None, "fill"):
        return taken
    if fill_value is None:
        kind = taken.kind
        fill_value = math.nan if kind == "f" else dtypes.extreme(taken.dtype, highest=kind != "i")
    return where((positions >= 0) & (positions < size), taken, cast(fill_value, taken.dtype))


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    *,
    mode: str | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The slices of `a` at `indices` along an axis. Unless `mode` says otherwise, one out of range gives NaN."""
    x = ravel(a) if axis is None else as_array(a)
    along = as_axis(axis or 0, x.ndim)
    positions = _in_mode(indices, x.shape[along], mode, from_end=mode != "clip")
    spread = views.reshape(positions, positions.shape + (1,) * (x.ndim - along - 1))
    return _filled(_gather(x, [along], [positions], along), spread, x.shape[along], mode, fill_value)


def take_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    axis: int | None = -1,
    mode: str | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """For each position on the other axes, the elements at its own `indices` along `axis`."""
    x = ravel(arr) if axis is None else as_array(arr)
    along = as_axis(axis or 0, x.ndim)
    positions = _in_mode(indices, x.shape[along], mode, from_end=True)
    if positions.ndim != x.ndim:
        raise ValueError(f"take_along_axis needs indices of the array's rank, but got {positions.shape} for {x.shape}.")
    shape = broadcast_shapes(positions.shape, (*x.shape[:along], 1, *x.shape[along + 1 :]))
    index = [stretch(positions, shape) if n == along else views.iota(dtypes.INT32, shape, n) for n in range(x.ndim)]
    return _filled(gather_p(x, *index), positions, x.shape[along], mode, fill_value)
