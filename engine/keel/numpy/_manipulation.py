"""Changing shapes, joining and splitting."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy import newaxis

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import Shape, ShapeLike, as_axes, as_axis, as_ints, as_shape, other_axes
from keel._primitives import promotion, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.promotion import broadcast_shapes

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concatenate", "expand_dims", "flip", "moveaxis", "ndim",
    "newaxis", "ravel", "reshape", "shape", "split", "squeeze", "stack", "swapaxes", "transpose",
]  # fmt: skip


def shape(a: ArrayLike) -> Shape:
    return type_of(a).shape


def ndim(a: ArrayLike) -> int:
    return type_of(a).ndim


def reshape(a: ArrayLike, shape: ShapeLike) -> Array:
    """The same elements in row-major order. One size may be -1, for whatever is left."""
    x, sizes = as_array(a), as_ints(shape)
    if -1 in sizes:
        rest = -math.prod(sizes)
        if sizes.count(-1) > 1 or rest <= 0 or x.size % rest:
            raise TypeError(f"Cannot reshape {x.shape}, which has {x.size} elements, to {sizes}.")
        sizes = tuple(x.size // rest if size == -1 else size for size in sizes)
    return views.reshape(x, sizes)


def ravel(a: ArrayLike) -> Array:
    return reshape(a, -1)


def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    x = as_array(a)
    return views.transpose(x, range(x.ndim)[::-1] if axes is None else as_axes(axes, x.ndim))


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


def squeeze(a: ArrayLike, axis: ShapeLike | None = None) -> Array:
    x = as_array(a)
    axes = [n for n, size in enumerate(x.shape) if size == 1] if axis is None else as_axes(axis, x.ndim)
    if any(x.shape[n] != 1 for n in axes):
        raise ValueError(f"Cannot squeeze axis {axis} out of shape {x.shape}: its size is not 1.")
    return views.reshape(x, [x.shape[n] for n in other_axes(x.ndim, axes)])


def expand_dims(a: ArrayLike, axis: ShapeLike) -> Array:
    x = as_array(a)
    rank, sizes = x.ndim + len(as_ints(axis)), iter(x.shape)
    axes = as_axes(axis, rank)
    return views.reshape(x, [1 if n in axes else next(sizes) for n in range(rank)])


def flip(m: ArrayLike, axis: ShapeLike | None = None) -> Array:
    return views.reverse_p(as_array(m), axes=as_axes(axis, ndim(m)))


def broadcast_to(array: ArrayLike, shape: ShapeLike) -> Array:
    return promotion.stretch(as_array(array), as_shape(shape))


def broadcast_arrays(*args: ArrayLike) -> list[Array]:
    common = promotion.broadcast_shapes(*map(shape, args))
    return [broadcast_to(arg, common) for arg in args]


def concatenate(arrays: Sequence[ArrayLike] | Array, axis: int | None = 0, dtype: DTypeLike = None) -> Array:
    if not len(arrays):
        raise ValueError("concatenate needs at least one array.")
    pieces = (
        promotion.promote(*arrays) if dtype is None else [promotion.cast(x, dtypes.canonical(dtype)) for x in arrays]
    )
    if axis is None:
        return concatenate_p(*map(ravel, pieces), axis=0)
    return concatenate_p(*pieces, axis=as_axis(axis, pieces[0].ndim))


def stack(arrays: Sequence[ArrayLike] | Array, axis: int = 0, *, dtype: DTypeLike = None) -> Array:
    """Join arrays of one shape along a new axis."""
    pieces = list(arrays)
    shapes = list(dict.fromkeys(map(shape, pieces)))
    if len(shapes) != 1:
        raise ValueError(f"stack needs one or more arrays of one shape, but got the shapes {shapes}.")
    return concatenate([expand_dims(x, axis) for x in pieces], axis, dtype)


def split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Cut into a number of equal parts, or at the given positions."""
    x = as_array(ary)
    along, cuts = as_axis(axis, x.ndim), as_ints(indices_or_sections)
    size = x.shape[along]
    if np.ndim(indices_or_sections) == 0:
        if cuts[0] <= 0 or size % cuts[0]:
            raise ValueError(f"Cannot split {size} elements into {cuts[0]} equal parts.")
        cuts = tuple(size // cuts[0] * n for n in range(1, cuts[0]))
    parts = [range(size)[start:stop] for start, stop in itertools.pairwise((0, *cuts, size))]
    return [views.slice_along(x, along, part.start, part.start + len(part)) for part in parts]
