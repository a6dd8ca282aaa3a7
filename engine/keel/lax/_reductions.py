"""Reductions over axes."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, scalar
from keel._core.dtypes import DTypeLike
from keel._core.primitive import Primitive
from keel._core.types import as_ints, other_axes
from keel._primitives import arithmetic, reductions, views
from keel._primitives.complexes import complex_p, imag_p, real_p
from keel._primitives.elementwise import convert, select_p
from keel._primitives.promotion import cast
from keel._primitives.rules import check_axes, check_dtypes

__all__ = [
    "argmax", "argmin", "reduce", "reduce_and", "reduce_max", "reduce_min", "reduce_or", "reduce_prod", "reduce_sum",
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


def argmax(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return reductions.argmax_p(as_array(operand), axis=operator.index(axis), dtype=dtypes.canonical(index_dtype))


def argmin(operand: ArrayLike, axis: int, index_dtype: DTypeLike) -> Array:
    return reductions.argmin_p(as_array(operand), axis=operator.index(axis), dtype=dtypes.canonical(index_dtype))


def fold(
    xs: Sequence[Array],
    neutral: Sequence[Array],
    combine: Callable[[Sequence[Array], Sequence[Array]], Sequence[Array]],
    axes: Sequence[int],
) -> list[Array]:
    """Reduce arrays of one shape together, over a tree of neighbouring pairs.

    `combine` is associative, and works element by element on vectors. `neutral` holds scalars that change nothing.
    """
    shape = xs[0].shape
    check_axes("A reduction", axes, len(shape))
    order = (*sorted(axes), *other_axes(len(shape), axes))
    kept = [shape[axis] for axis in order[len(axes) :]]
    length, width = math.prod(shape[axis] for axis in axes), math.prod(kept)
    rows = [views.reshape(views.transpose(x, order), (length, width)) for x in xs]
    while length != 1:
        pairs = max((length + 1) // 2, 1)
        padding = [(0, 2 * pairs - length, 0), (0, 0, 0)]
        if length != 2 * pairs:
            rows = [keel.lax.pad(row, value, padding) for row, value in zip(rows, neutral, strict=True)]
        left, right = (
            [views.reshape(views.slice_along(row, 0, first, 2 * pairs, 2), [pairs * width]) for row in rows]
            for first in (0, 1)
        )
        rows, length = [views.reshape(row, (pairs, width)) for row in combine(left, right)], pairs
    return [views.reshape(row, kept) for row in rows]


def reduce(operands: Any, init_values: Any, computation: Callable[[Any, Any], Any], dimensions: Sequence[int]) -> Any:
    """Reduce a pytree of arrays by an associative function of two pytrees of scalars.

    `init_values` must be neutral for it, since they may be used any number of times.
    """
    leaves, structure = keel.tree.flatten(operands)
    starts, other = keel.tree.flatten(init_values)
    xs = list(map(as_array, leaves))
    if structure != other or len({x.shape for x in xs}) != 1 or any(as_array(start).ndim for start in starts):
        raise ValueError("reduce needs operands of one shape, and a scalar for each in a pytree of the same structure.")

    def combine(*sides: Sequence[Array]) -> list[Array]:
        return keel.tree.leaves(keel.vmap(computation)(*(keel.tree.unflatten(structure, side) for side in sides)))

    neutral = [cast(start, x.dtype) for start, x in zip(starts, xs, strict=True)]
    results = fold(xs, neutral, combine, as_ints(dimensions))
    # Once more with the initial values, so that one which is not neutral, such as a floor under a maximum, counts.
    firsts = [views.broadcast(start, [results[0].size], ()) for start in neutral]
    results = [
        views.reshape(result, results[0].shape)
        for result in combine(firsts, [views.reshape(result, [result.size]) for result in results])
    ]
    return keel.tree.unflatten(structure, results)


def _bitwise(primitive: Primitive, identity: int, operand: ArrayLike, axes: Sequence[int]) -> Array:
    x = as_array(operand)
    check_dtypes(f"reduce_{primitive}", [x.type], "biu")
    neutral = convert(as_array(identity), x.dtype, weak=x.weak_type)
    return fold([x], [neutral], lambda left, right: [primitive(*left, *right)], as_ints(axes))[0]


def reduce_and(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _bitwise(arithmetic.and_p, -1, operand, axes)


def reduce_or(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _bitwise(arithmetic.or_p, 0, operand, axes)


def reduce_xor(operand: ArrayLike, axes: Sequence[int]) -> Array:
    return _bitwise(arithmetic.xor_p, 0, operand, axes)
