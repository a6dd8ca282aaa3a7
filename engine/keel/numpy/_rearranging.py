"""Repeating, rolling, inserting and removing elements."""

import math
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.primitive import Tracer
from keel._core.types import ShapeLike, as_axes, as_axis, as_ints, as_shape, other_axes
from keel._primitives import views
from keel._primitives.assembly import concatenate_p
from keel._primitives.indexing import gather_p
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import broadcast_shapes, cast, stretch
from keel._primitives.rules import inserted
from keel.numpy._arguments import known, must_be_known, raveled_unless_axis
from keel.numpy._creation import arange, array, asarray
from keel.numpy._manipulation import atleast_1d, concatenate, moveaxis, ravel
from keel.numpy._math import where

__all__ = [
    "delete", "insert", "repeat", "resize", "roll", "tile", "trim_zeros",
]  # fmt: skip


def _take(x: Array, positions: ArrayLike, axis: int) -> Array:
    return views.move_axis(gather_p(views.move_axis(x, axis, 0), as_array(positions)), 0, axis)


def _integers(role: str, value: Any) -> Array:
    """At most a vector, in the dtype of indices unless that would wrap its values."""
    x = asarray(value)
    if x.kind not in "biu" and x.size:
        raise TypeError(f"{role} must be integers, but got {x.dtype}. Convert them with .astype(int).")
    if x.ndim > 1:
        raise ValueError(f"{role} must be one integer or a vector of them, but got shape {x.shape}.")
    if x.kind == "u" and x.itemsize >= 4:
        return x
    # Under jit, the result of a primitive is traced even if its operand was known.
    return cast(x, dtypes.default_int()) if isinstance(x, Tracer) else asarray(np.asarray(x), int)


def _within(positions: Array, size: int) -> Array:
    """Positions counted from the start, and moved into [0, size]."""
    inside = keel.numpy.clip(where(positions < 0, positions + size, positions), 0, size)
    return cast(inside, dtypes.default_int())


@moves_keys("A")
def tile(A: ArrayLike, reps: ShapeLike) -> Array:
    """The whole array, repeated `reps[n]` times along axis n. The shorter of the shape and `reps` gets leading ones."""
    x, counts = as_array(A), as_shape(reps)
    rank = max(x.ndim, len(counts))
    pairs = list(zip((1,) * (rank - len(counts)) + counts, (1,) * (rank - x.ndim) + x.shape, strict=True))
    axes = range(2 * rank - 1, 0, -2)[: x.ndim][::-1]
    return views.reshape(views.broadcast(x, [n for pair in pairs for n in pair], axes), list(map(math.prod, pairs)))


def resize(a: ArrayLike, new_shape: ShapeLike) -> Array:
    """The elements in row-major order, repeated or cut to fill the shape. An empty array gives zeros."""
    x, shape = ravel(a), as_shape(new_shape)
    if not x.size:
        return views.full(x.type.with_shape(shape), 0)
    size = math.prod(shape)
    return views.reshape(views.slice_along(tile(x, -(-size // x.size)), 0, 0, size), shape)


@moves_keys("a")
def repeat(a: ArrayLike, repeats: Any, axis: int | None = None, *, total_repeat_length: int | None = None) -> Array:
    """Each element `repeats` times, which is one count or a count for each.

    Traced counts need `total_repeat_length`. The result is cut to that length, or filled up with the last element.
    """
    x, along = raveled_unless_axis(atleast_1d(a), axis)
    size = x.shape[along]
    counts = _integers("The repeats", repeats)
    if counts.size not in (1, size):
        raise ValueError(f"repeat needs one count, or one for each of {size} elements, but got {counts.size}.")
    if total_repeat_length is None or not isinstance(counts, Tracer):
        remedy = "Pass total_repeat_length, the size of the result along the axis."
        numbers = known(counts, must_be_known("the repeats", remedy))
        if (numbers < 0).any():
            raise ValueError(f"repeat cannot take a negative count, but got {numbers.min()}.")
        if numbers.size == 1 and total_repeat_length in (None, size * numbers.item()):
            spread = inserted(x.shape, along + 1, numbers.item())
            copies = views.broadcast(x, spread, other_axes(x.ndim + 1, [along + 1]))
            return views.reshape(copies, (*x.shape[:along], size * numbers.item(), *x.shape[along + 1 :]))
        if total_repeat_length is None:
            return _take(x, np.repeat(np.arange(size), numbers.astype(int)), along)
    (length,) = as_shape(total_repeat_length)
    if not size:
        return x
    ends = keel.numpy.cumsum(stretch(counts, (size,)))
    return _take(x, keel.numpy.searchsorted(ends[:-1], arange(length), side="right"), along)


@moves_keys("a")
def roll(a: ArrayLike, shift: Any, axis: ShapeLike | None = None) -> Array:
    """Move the elements `shift` places on, and those that fall off the end to the start. `shift` may be traced."""
    x = as_array(a)
    if axis is None:
        return views.reshape(roll(ravel(x), shift, 0), x.shape)
    amounts = _integers("The shifts of roll", shift)
    shifts = list(atleast_1d(amounts)) if isinstance(amounts, Tracer) else np.asarray(amounts).ravel().tolist()
    axes = [as_axis(n, x.ndim) for n in as_ints(axis)]
    for n in range(broadcast_shapes([len(shifts)], [len(axes)])[0]):
        x = _rolled(x, shifts[n % len(shifts)], axes[n % len(axes)])
    return x


def _rolled(x: Array, shift: Any, axis: int) -> Array:
    size = x.shape[axis]
    if size < 2:
        return x
    if isinstance(shift, Array):
        sources = arange(size) - cast(shift % size, dtypes.default_int())
        return _take(x, where(sources < 0, sources + size, sources), axis)
    cut = -shift % size
    if not cut:
        return x
    return concatenate_p(views.slice_along(x, axis, cut, size), views.slice_along(x, axis, 0, cut), axis=axis)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """Put `values` before the positions `obj`: an integer, a slice or a vector. One out of range is the nearest end."""
    x, along = raveled_unless_axis(atleast_1d(arr), axis)
    size = x.shape[along]
    given = as_array(np.arange(size)[obj]) if isinstance(obj, slice) else asarray(obj)
    if given.kind == "b":
        raise TypeError("insert takes positions, not a mask. Convert it with keel.numpy.flatnonzero.")
    positions = _integers("The positions of insert", given)
    new = cast(asarray(values, x.dtype), x.dtype, weak=x.weak_type)
    new = views.reshape(new, (1,) * (x.ndim - new.ndim) + new.shape)
    new = new if positions.ndim else moveaxis(new, 0, along)
    count = new.shape[along] if positions.size == 1 else positions.size
    new = stretch(new, (*x.shape[:along], count, *x.shape[along + 1 :]))
    if positions.size == 1 and not isinstance(positions, Tracer):
        before, after = keel.numpy.split(x, [positions.item()], along)
        return concatenate_p(before, new, after, axis=along)
    # A stable sort keeps each new element, in the order given, before the old one whose position it has.
    order = keel.numpy.argsort(concatenate([stretch(_within(positions, size), (count,)), arange(size)]), stable=True)
    return _take(concatenate_p(new, x, axis=along), order, along)


@moves_keys("arr")
def delete(arr: ArrayLike, obj: Any, axis: int | None = None, *, assume_unique_indices: bool = False) -> Array:
    """Leave out the positions `obj`: an integer, a slice, integers or a mask.

    Traced integers need `assume_unique_indices`, which fixes the size of the result.
    """
    x, along = raveled_unless_axis(atleast_1d(arr), axis)
    size = x.shape[along]
    if not isinstance(obj, slice):
        obj = asarray(obj)
        obj = obj if obj.kind == "b" else _integers("The positions of delete", obj if obj.ndim < 2 else ravel(obj))
        if isinstance(obj, Tracer) and obj.kind != "b" and assume_unique_indices:
            gone = keel.numpy.sort(_within(ravel(obj), size))
            kept = arange(size - obj.size)
            return _take(x, kept + keel.numpy.searchsorted(gone - arange(obj.size), kept, side="right"), along)
        obj = known(obj, must_be_known("what delete removes", "Pass distinct integers and assume_unique_indices=True."))
        if obj.dtype == dtypes.BOOL and obj.shape != (size,):
            raise ValueError(f"delete needs a mask of shape ({size},), but got {obj.shape}.")
    return _take(x, np.delete(np.arange(size), obj), along)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: ShapeLike | None = None) -> Array:
    """Cut off the slices that hold only zeros, from the front ("f") or the back ("b") of the axes."""
    x, ends = array(filt, copy=None, ndmin=1), trim.lower()
    if not set(ends) <= set("fb"):
        raise ValueError(f"trim must be 'f', 'b' or 'fb', not {trim!r}.")
    remedy = "Trim it before the call, or mask with keel.numpy.where."
    filled = known(x, must_be_known("the argument of trim_zeros", remedy)) != 0
    for along in as_axes(axis, x.ndim) if ends else ():
        (found,) = np.nonzero(filled.any(other_axes(x.ndim, [along])))
        start = int(found[0]) if "f" in ends and found.size else 0
        stop = 0 if not found.size else int(found[-1]) + 1 if "b" in ends else x.shape[along]
        x = views.slice_along(x, along, start, stop)
    return x
