"""Reductions over axes."""

import math
import operator
from collections.abc import Sequence

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, scalar
from keel._core.dtypes import DTypeLike
from keel._core.primitive import Primitive
from keel._core.types import as_ints, other_axes
from keel._primitives import arithmetic, reductions, views
from keel._primitives.complexes import complex_p, imag_p, real_p
from keel._primitives.elementwise import convert, select_p
from keel._primitives.rules import check_dtypes

__all__ = [
    "argmax", "argmin", "reduce_and", "reduce_max", "reduce_min", "reduce_or", "reduce_prod", "reduce_sum",
    "reduce_xor",
]  # fmt: skip


def _reduce(primitive: Primitive, operand: ArrayLike, axes: Sequence[int]) -> Array:
    return primitive(as_array(operand), axes=tuple(sorted(as_ints(axes)))) if len(axes) else as_array(operand)


def reduce_sum(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.sum_p, operand, axes)


def reduce_prod(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _reduce(reductions.prod_p, operand, axes)


def _extreme(primitive: Primitive, operand: ArrayLike, axes: Sequence[int], loser: float) -> Array:
    """Complex numbers are ordered by their real parts, and then by their imaginary ones."""
    x = as_array(operand)
    if x.kind != "c":
        return _reduce(primitive, x, axes)
    real, imag = real_p(x), imag_p(x)
    best = _reduce(primitive, real, axes)
    tied = real == views.broadcast(best, x.shape, other_axes(x.ndim, axes))
    return complex_p(best, _reduce(primitive, select_p(tied, imag, scalar(loser, imag.dtype, weak=True)), axes))


def reduce_max(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _extreme(reductions.max_p, operand, axes, -math.inf)


def reduce_min(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _extreme(reductions.min_p, operand, axes, math.inf)


def _position(operand: ArrayLike, axis: int, index_dtype: DTypeLike, *, highest: bool) -> Array:
    x, axis = as_array(operand), operator.index(axis)
    if x.kind == "c":
        best = (reduce_max if highest else reduce_min)(x, [axis])
        x, highest = (x == views.broadcast(best, x.shape, other_axes(x.ndim, [axis]))) | (x != x), True
    return (reductions.argmax_p if highest else reductions.argmin_p)(x, axis=axis, dtype=dtypes.canonical(index_dtype))


def argmax(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return _position(operand, axis, index_dtype, highest=True)


def argmin(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return _position(operand, axis, index_dtype, highest=False)


def _bitwise(primitive: Primitive, identity: int, operand: ArrayLike, axes: Sequence[int]) -> Array:
    x = as_array(operand)
    check_dtypes(f"reduce_{primitive}", [x.type], "biu")
    neutral = convert(as_array(identity), x.dtype, weak=x.weak_type)
    result: Array = keel.lax.reduce(x, neutral, primitive, axes)
    return result


def reduce_and(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _bitwise(arithmetic.and_p, -1, operand, axes)


def reduce_or(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _bitwise(arithmetic.or_p, 0, operand, axes)


def reduce_xor(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _bitwise(arithmetic.xor_p, 0, operand, axes)
