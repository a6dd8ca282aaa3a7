"""Making, reshaping, cutting and joining arrays."""

import builtins
import operator
from collections.abc import Sequence

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import as_axis, as_ints, as_shape
from keel._primitives import assembly, promotion, views
from keel.lax._elementwise import select
from keel.lax._operands import arrays

__all__ = [
    "broadcast_in_dim", "broadcasted_iota", "concatenate", "iota", "pad", "reshape", "rev", "slice", "transpose",
]  # fmt: skip


def iota(dtype: DTypeLike, size: int) -> Array:
    return broadcasted_iota(dtype, (size,), 0)


def broadcasted_iota(dtype: DTypeLike, shape: Sequence[int], dimension: int) -> Array:
    """An array in which each element is its own index along `dimension`."""
    return views.iota(dtypes.canonical(dtype), as_shape(shape), as_axis(dimension, len(shape)))


def broadcast_in_dim(operand: ArrayLike, shape: Sequence[int], broadcast_dimensions: Sequence[int]) -> Array:
    """Repeat `operand` to fill `shape`, in which its own axes stand at `broadcast_dimensions`."""
    return promotion.stretch(as_array(operand), as_shape(shape), as_ints(broadcast_dimensions))


def reshape(operand: ArrayLike, new_sizes: Sequence[int], dimensions: Sequence[int] | None = None) -> Array:
    return views.reshape(
        as_array(operand) if dimensions is None else transpose(operand, dimensions), as_ints(new_sizes)
    )


def transpose(operand: ArrayLike, permutation: Sequence[int]) -> Array:
    return views.transpose(as_array(operand), as_ints(permutation))


def rev(operand: ArrayLike, dimensions: Sequence[int]) -> Array:
    return views.reverse_p(as_array(operand), axes=as_ints(dimensions))


def slice(
    operand: ArrayLike,
    start_indices: Sequence[int],
    limit_indices: Sequence[int],
    strides: Sequence[int] | None = None,
) -> Array:
    step = (1,) * len(start_indices) if strides is None else as_ints(strides)
    return views.slice_p(as_array(operand), start=as_ints(start_indices), stop=as_ints(limit_indices), step=step)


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
    return select(with_zeros(views.full(x.type._replace(dtype=dtypes.BOOL), True)), with_zeros(x), value)
