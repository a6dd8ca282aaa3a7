"""Reductions over axes."""

import operator
from collections.abc import Sequence

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.primitive import Primitive
from keel._core.types import as_ints
from keel._primitives import reductions

__all__ = [
    "argmax", "argmin", "reduce_max", "reduce_min", "reduce_prod", "reduce_sum",
]  # fmt: skip


def _reduce(primitive: Primitive, operand: ArrayLike, axes: Sequence[int]) -> Array:
    return primitive(as_array(operand), axes=tuple(sorted(as_ints(axes)))) if len(axes) else as_array(operand)


def reduce_sum(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.sum_p, operand, axes)


def reduce_prod(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.prod_p, operand, axes)


def reduce_max(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.max_p, operand, axes)


def reduce_min(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.min_p, operand, axes)


def argmax(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return reductions.argmax_p(as_array(operand), axis=operator.index(axis), dtype=dtypes.canonical(index_dtype))


def argmin(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return reductions.argmin_p(as_array(operand), axis=operator.index(axis), dtype=dtypes.canonical(index_dtype))
