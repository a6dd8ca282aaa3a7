"""Making, reshaping, cutting and joining arrays."""

import builtins
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import as_axis, as_ints, as_shape
from keel._primitives import assembly, promotion, views
from keel._primitives.elementwise import select_p
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import broadcast_shapes
from keel.lax._operands import arrays

__all__ = [
    "broadcast", "broadcast_in_dim", "broadcast_like", "broadcast_shapes", "broadcast_to_rank", "broadcasted_iota",
    "collapse", "concatenate", "empty", "expand_dims", "full", "full_like", "index_in_dim", "iota", "pad", "reshape",
    "rev", "slice", "slice_in_dim", "split", "squeeze", "stack", "tile", "transpose", "unstack",
]  # fmt: skip


def _check_scalar(fill_value: ArrayLike) -> None:
    if type_of(fill_value).shape:
        raise TypeError(f"The fill value must be a scalar, but got {type_of(fill_value)}. Use keel.numpy.full.")


def full(shape: Sequence[int], fill_value: ArrayLike, dtype: DTypeLike = None) -> Array:
    _check_scalar(fill_value)
    return keel.numpy.full(shape, fill_value, dtype)


def full_like(x: Any, fill_value: ArrayLike, dtype: DTypeLike = None, shape: Sequence[int] | None = None) -> Array:
    _check_scalar(fill_value)
    return keel.numpy.full_like(x, fill_value, dtype, shape)


def empty(shape: Sequence[int], dtype: DTypeLike) -> Array:
    return keel.numpy.empty(shape, dtype)


def iota(dtype: DTypeLike, size: int) -> Array:
    return broadcasted_iota(dtype, (size,), 0)


def broadcasted_iota(dtype: DTypeLike, shape: Sequence[int], dimension: int) -> Array:
    """An array in which each element is its own index along `dimension`."""
    return views.iota(dtypes.canonical(dtype), as_shape(shape), as_axis(dimension, len(shape)))


@moves_keys("operand")
def broadcast_in_dim(operand: ArrayLike, shape: Sequence[int], broadcast_dimensions: Sequence[int]) -> Array:
    """Repeat `operand` to fill `shape`, in which its own axes stand at `broadcast_dimensions`."""
    return promotion.stretch(as_array(operand), as_shape(shape), as_ints(broadcast_dimensions))


@moves_keys("operand")
def broadcast(operand: ArrayLike, sizes: Sequence[int]) -> Array:
    """Repeat `operand` along new leading axes of these sizes."""
    x = as_array(operand)
    return promotion.stretch(x, as_shape(sizes) + x.shape)


def broadcast_like(arr: ArrayLike, like_arr: ArrayLike) -> Array:
    return promotion.stretch(as_array(arr), type_of(like_arr).shape)


def broadcast_to_rank(x: ArrayLike, rank: int) -> Array:
    """Add leading axes of size 1 until there are `rank`."""
    return broadcast(x, (1,) * (rank - type_of(x).ndim))


def tile(operand: ArrayLike, reps: Sequence[int]) -> Array:
    if len(reps) != type_of(operand).ndim:
        raise TypeError(f"tile needs a count for each axis of {type_of(operand)}, but got {tuple(reps)}.")
    return keel.numpy.tile(operand, reps)


@moves_keys("array")
def squeeze(array: ArrayLike, dimensions: Sequence[int]) -> Array:
    return keel.numpy.squeeze(array, as_ints(dimensions))


@moves_keys("array")
def expand_dims(array: ArrayLike, dimensions: Sequence[int]) -> Array:
    return keel.numpy.expand_dims(array, dimensions)


def collapse(operand: ArrayLike, start_dimension: int, stop_dimension: int | None = None) -> Array:
    """Merge the axes from `start_dimension` up to `stop_dimension` into one."""
    x = as_array(operand)
    start, stop, _ = builtins.slice(start_dimension, stop_dimension).indices(x.ndim)
    if stop < start:
        raise ValueError(f"Cannot collapse axes {start} to {stop} of shape {x.shape}: the start is after the stop.")
    return views.reshape(x, (*x.shape[:start], math.prod(x.shape[start:stop]), *x.shape[stop:]))


@moves_keys("operand")
def reshape(operand: ArrayLike, new_sizes: Sequence[int], dimensions: Sequence[int] | None = None) -> Array:
    return views.reshape(
        as_array(operand) if dimensions is None else transpose(operand, dimensions), as_ints(new_sizes)
    )


@moves_keys("operand")
def transpose(operand: ArrayLike, permutation: Sequence[int]) -> Array:
    return views.transpose(as_array(operand), as_ints(permutation))


@moves_keys("operand")
def rev(operand: ArrayLike, dimensions: Sequence[int]) -> Array:
    return views.reverse_p(as_array(operand), axes=as_ints(dimensions))


@moves_keys("operand")
def slice(
    operand: ArrayLike,
    start_indices: Sequence[int],
    limit_indices: Sequence[int],
    strides: Sequence[int] | None = None,
) -> Array:
    step = (1,) * len(start_indices) if strides is None else as_ints(strides)
    return views.slice_p(as_array(operand), start=as_ints(start_indices), stop=as_ints(limit_indices), step=step)


@moves_keys("operand")
def slice_in_dim(
    operand: ArrayLike, start_index: int | None, limit_index: int | None, stride: int = 1, axis: int = 0
) -> Array:
    """A slice along one axis. A negative bound counts from the end, and one out of range is an error."""
    x = as_array(operand)
    along = as_axis(axis, x.ndim)
    size = x.shape[along]
    bounds = as_ints((0 if start_index is None else start_index, size if limit_index is None else limit_index))
    start, stop = (bound + size * (bound < 0) for bound in bounds)
    return views.slice_along(x, along, start, stop, operator.index(stride))


@moves_keys("operand")
def index_in_dim(operand: ArrayLike, index: int, axis: int = 0, keepdims: bool = True) -> Array:
    x, position = as_array(operand), operator.index(index)
    along = as_axis(axis, x.ndim)
    size = x.shape[along]
    if not -size <= position < size:
        raise IndexError(f"Index {position} is out of bounds for axis {axis} of shape {x.shape}.")
    piece = views.slice_along(x, along, position % size, position % size + 1)
    return piece if keepdims else squeeze(piece, [along])


def split(operand: ArrayLike, sizes: Sequence[int], axis: int = 0) -> list[Array]:
    """Consecutive pieces of these sizes."""
    x, lengths = as_array(operand), as_shape(sizes)
    along = as_axis(axis, x.ndim)
    if sum(lengths) != x.shape[along]:
        raise ValueError(f"The sizes {lengths} must add up to {x.shape[along]}, axis {axis} of shape {x.shape}.")
    edges = itertools.accumulate(lengths, initial=0)
    return [views.slice_along(x, along, start, stop) for start, stop in itertools.pairwise(edges)]


def unstack(x: ArrayLike, axis: int = 0) -> tuple[Array, ...]:
    return keel.numpy.unstack(x, axis=axis)


def stack(operands: Sequence[ArrayLike], axis: int = 0) -> Array:
    pieces = [expand_dims(x, [axis]) for x in operands]
    return concatenate(pieces, as_axis(axis, pieces[0].ndim) if pieces else 0)


@moves_keys("operands")
def concatenate(operands: Sequence[ArrayLike], dimension: int) -> Array:
    return assembly.concatenate_p(*map(as_array, operands), axis=operator.index(dimension))


def pad(operand: ArrayLike, padding_value: ArrayLike, padding_config: Sequence[tuple[int, int, int]]) -> Array:
    """Pad each axis by (before, after, between elements). A negative amount before or after cuts."""
    low, high, interior = (as_ints([amounts[n] for amounts in padding_config]) for n in range(3))

    def with_zeros(x: Array) -> Array:
        before, after = (tuple(builtins.max(amount, 0) for amount in side) for side in (low, high))
        x = assembly.pad_p(x, low=before, high=after, interior=interior)
        for axis, size in enumerate(x.shape):
            x = views.slice_along(x, axis, before[axis] - low[axis], size + high[axis] - after[axis])
        return x

    x, value = arrays(operand, padding_value)
    if type(padding_value) is int and padding_value == 0:
        return with_zeros(x)
    return select_p(with_zeros(views.full(x.type._replace(dtype=dtypes.BOOL), True)), with_zeros(x), value)
