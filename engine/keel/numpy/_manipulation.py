"""Changing shapes, joining and splitting."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy import newaxis

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import Shape, ShapeLike, as_axes, as_axis, as_ints, as_shape, other_axes
from keel._primitives import promotion, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import broadcast_shapes
from keel.numpy._arguments import no_out

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concatenate",
    "expand_dims", "flip", "fliplr", "flipud", "matrix_transpose", "moveaxis", "ndim", "newaxis", "permute_dims",
    "ravel", "reshape", "rollaxis", "rot90", "shape", "size", "split", "squeeze", "stack", "swapaxes", "transpose",
]  # fmt: skip


def shape(a: Any) -> Shape:
    if isinstance(a, list | tuple):
        return keel.numpy.asarray(a).shape
    return tuple(a.shape) if hasattr(a, "shape") else np.shape(a)


def ndim(a: Any) -> int:
    return len(shape(a))


def size(a: Any, axis: ShapeLike | None = None) -> int:
    """The number of elements, in all or along the given axes."""
    sizes = shape(a)
    return math.prod(sizes[n] for n in as_axes(axis, len(sizes)))


@moves_keys("a")
def reshape(a: ArrayLike, shape: ShapeLike, order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements, read and placed row-major ("C") or column-major ("F"). One size may be -1, for the rest."""
    x, sizes = as_array(a), as_ints(shape)
    if order == "F":
        return transpose(reshape(transpose(x), sizes[::-1]))
    if order != "C":
        raise ValueError(f"order must be 'C' or 'F', not {order!r}: an array has no layout in memory to follow.")
    if -1 in sizes:
        rest = -math.prod(sizes)
        if sizes.count(-1) > 1 or rest <= 0 or x.size % rest:
            raise TypeError(f"Cannot reshape {x.shape}, which has {x.size} elements, to {sizes}.")
        sizes = tuple(x.size // rest if size == -1 else size for size in sizes)
    return views.reshape(x, sizes)


def ravel(a: ArrayLike, order: str = "C") -> Array:
    return reshape(a, -1, order)


@moves_keys("a")
def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    x = as_array(a)
    return views.transpose(x, range(x.ndim)[::-1] if axes is None else as_axes(axes, x.ndim))


def permute_dims(a: ArrayLike, /, axes: Sequence[int]) -> Array:
    return transpose(a, axes)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """Each matrix of a stack transposed: the last two axes change places."""
    if ndim(x) < 2:
        raise ValueError(f"matrix_transpose needs at least two axes, but got shape {shape(x)}.")
    return swapaxes(x, -1, -2)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    order = list(range(ndim(a)))
    first, second = as_axis(axis1, len(order)), as_axis(axis2, len(order))
    order[first], order[second] = second, first
    return transpose(a, order)


def moveaxis(a: ArrayLike, source: ShapeLike, destination: ShapeLike) -> Array:
    sources, destinations = as_axes(source, ndim(a)), as_axes(destination, ndim(a))
    if len(sources) != len(destinations):
        raise ValueError(f"moveaxis needs a destination for each source, but got {source} and {destination}.")
    moved, rest = dict(zip(destinations, sources, strict=True)), iter(other_axes(ndim(a), sources))
    return transpose(a, [moved[axis] if axis in moved else next(rest) for axis in range(ndim(a))])


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """Move `axis` to just before the one that is now at `start`."""
    rank = ndim(a)
    source, before = as_axis(axis, rank), rank if start == rank else as_axis(start, rank)
    return moveaxis(a, source, before - (source < before))


@moves_keys("a")
def squeeze(a: ArrayLike, axis: ShapeLike | None = None) -> Array:
    x = as_array(a)
    axes = [n for n, size in enumerate(x.shape) if size == 1] if axis is None else as_axes(axis, x.ndim)
    if any(x.shape[n] != 1 for n in axes):
        raise ValueError(f"Cannot squeeze axis {axis} out of shape {x.shape}: its size is not 1.")
    return views.reshape(x, [x.shape[n] for n in other_axes(x.ndim, axes)])


@moves_keys("a")
def expand_dims(a: ArrayLike, axis: ShapeLike) -> Array:
    x = as_array(a)
    rank, sizes = x.ndim + len(as_ints(axis)), iter(x.shape)
    axes = as_axes(axis, rank)
    return views.reshape(x, [1 if n in axes else next(sizes) for n in range(rank)])


def _each_reshaped(arrays: Sequence[ArrayLike], new_shape: Callable[[Shape], Shape]) -> Any:
    results = [views.reshape(x, new_shape(x.shape)) for x in map(as_array, arrays)]
    return results[0] if len(results) == 1 else results


@moves_keys("arys")
def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array with at least one axis. Here and below, several arrays give a list."""
    return _each_reshaped(arys, lambda sizes: sizes or (1,))


@moves_keys("arys")
def atleast_2d(*arys: ArrayLike) -> Any:
    """A vector becomes a row."""
    return _each_reshaped(arys, lambda sizes: (1,) * (2 - len(sizes)) + sizes)


@moves_keys("arys")
def atleast_3d(*arys: ArrayLike) -> Any:
    """Shape (n,) becomes (1, n, 1), and (m, n) becomes (m, n, 1)."""
    return _each_reshaped(arys, lambda sizes: sizes if len(sizes) > 2 else (1,) * (2 - len(sizes)) + sizes + (1,))


@moves_keys("m")
def flip(m: ArrayLike, axis: ShapeLike | None = None) -> Array:
    return views.reverse_p(as_array(m), axes=as_axes(axis, ndim(m)))


def flipud(m: ArrayLike) -> Array:
    return flip(m, 0)


def fliplr(m: ArrayLike) -> Array:
    return flip(m, 1)


@moves_keys("m")
def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """`k` quarter turns, each from the first of `axes` towards the second."""
    plane, turns = as_axes(axes, ndim(m)), operator.index(k) % 4
    if len(plane) != 2:
        raise ValueError(f"rot90 turns in the plane of two axes, but got {axes}.")
    if turns % 2:
        return swapaxes(flip(m, plane[turns == 1]), *plane)
    return flip(m, plane) if turns else as_array(m)


@moves_keys("array")
def broadcast_to(array: ArrayLike, shape: ShapeLike) -> Array:
    return promotion.stretch(as_array(array), as_shape(shape))


def broadcast_arrays(*args: ArrayLike) -> list[Array]:
    common = promotion.broadcast_shapes(*map(shape, args))
    return [broadcast_to(arg, common) for arg in args]


def _in_one_dtype(arrays: Sequence[ArrayLike], dtype: DTypeLike) -> list[Array]:
    return promotion.promote(*arrays) if dtype is None else [promotion.cast(x, dtypes.canonical(dtype)) for x in arrays]


@moves_keys("arrays")
def concatenate(arrays: Sequence[ArrayLike] | Array, axis: int | None = 0, dtype: DTypeLike = None) -> Array:
    if not len(arrays):
        raise ValueError("concatenate needs at least one array.")
    pieces = _in_one_dtype(list(arrays), dtype)
    if axis is None:
        return concatenate_p(*map(ravel, pieces), axis=0)
    if not pieces[0].ndim:
        raise ValueError("concatenate cannot join arrays that have no axes. Use stack, or pass axis=None.")
    return concatenate_p(*pieces, axis=as_axis(axis, pieces[0].ndim))


@moves_keys("arrays")
def stack(arrays: Sequence[ArrayLike] | Array, axis: int = 0, out: None = None, dtype: DTypeLike = None) -> Array:
    """Join arrays of one shape along a new axis."""
    no_out(out)
    pieces = list(arrays)
    shapes = list(dict.fromkeys(type_of(x).shape for x in pieces))
    if len(shapes) != 1:
        raise ValueError(f"stack needs one or more arrays of one shape, but got the shapes {shapes}.")
    return concatenate([expand_dims(x, axis) for x in _in_one_dtype(pieces, dtype)], axis)


@moves_keys("ary")
def split(ary: ArrayLike, indices_or_sections: ShapeLike | ArrayLike, axis: int = 0) -> list[Array]:
    """Cut into a number of equal parts, or at the given positions."""
    x = as_array(ary)
    along, cuts = as_axis(axis, x.ndim), as_ints(indices_or_sections)
    size = x.shape[along]
    if ndim(indices_or_sections) == 0:
        if cuts[0] <= 0 or size % cuts[0]:
            raise ValueError(
                f"Cannot split {size} elements into {cuts[0]} equal parts. For unequal ones, use array_split."
            )
        cuts = tuple(size // cuts[0] * n for n in range(1, cuts[0]))
    parts = [range(size)[start:stop] for start, stop in itertools.pairwise((0, *cuts, size))]
    return [views.slice_along(x, along, part.start, part.start + len(part)) for part in parts]
