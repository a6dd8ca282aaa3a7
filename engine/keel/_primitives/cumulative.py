"""Running sums, products and extremes along an axis. Compiled, each is one `scan`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, HALVES, NDArray
from keel._core.primitive import Primitive, Rule
from keel._core.types import ArrayType
from keel._primitives import arithmetic, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.bounds import filled
from keel._primitives.elementwise import convert
from keel._primitives.rules import check_axes, check_dtypes, linear, partials, skip

_WIDER = {FLOAT32: FLOAT64, COMPLEX64: COMPLEX128}
"""A running total is rounded at every step. In float32, adding ones to it would stop at 2²⁴."""

Combine = Callable[[list[Array], list[Array]], list[Array]]


def prefixes(combine: Combine, xs: list[Array], axis: int) -> list[Array]:
    """Every prefix under an associative `combine`, in linear work and logarithmic depth.

    Neighbours are combined in pairs, whose prefixes are those at the odd positions. One more step gives the even ones.
    """
    size = xs[0].shape[axis]
    if size < 2:
        return xs

    def cut(arrays: list[Array], start: int, stop: int, step: int = 1) -> list[Array]:
        return [views.slice_along(x, axis, start, stop, step) for x in arrays]

    def joined(first: list[Array], second: list[Array]) -> list[Array]:
        return [concatenate_p(a, b, axis=axis) for a, b in zip(first, second, strict=True)]

    def interleaved(even: Array, odd: Array) -> Array:
        before, after = odd.shape[:axis], odd.shape[axis + 1 :]
        columns = [views.reshape(x, (*before, pairs, 1, *after)) for x in (even, odd)]
        return views.reshape(concatenate_p(*columns, axis=axis + 1), (*before, 2 * pairs, *after))

    pairs = size // 2
    odd = prefixes(combine, combine(cut(xs, 0, size - 1, 2), cut(xs, 1, size, 2)), axis)
    even = cut(xs, 0, 1)
    if size > 2:
        even = joined(even, combine(cut(odd, 0, (size - 1) // 2), cut(xs, 2, size, 2)))
    woven = list(map(interleaved, cut(even, 0, pairs), odd))
    return joined(woven, cut(even, pairs, pairs + 1)) if size % 2 else woven


def _recurrence(factors: Array, terms: Array, axis: int) -> Array:
    """yᵢ = factorsᵢ · yᵢ₋₁ + termsᵢ, from y₋₁ = 0."""
    return prefixes(lambda a, b: [a[0] * b[0], a[1] * b[0] + b[1]], [factors, terms], axis)[1]


def _previous(y: Array, axis: int, first: float) -> Array:
    start = views.full(y.type.with_shape(1 if n == axis else size for n, size in enumerate(y.shape)), first)
    return concatenate_p(start, views.slice_along(y, axis, 0, y.shape[axis] - 1), axis=axis)


def _product_tangent(t: Array, y: Array, x: Array, axis: int) -> Array:
    """The product rule, step by step. Dividing by each element would fail at zeros."""
    return _recurrence(x, t * _previous(y, axis, 1), axis)


def _extreme_tangent(t: Array, y: Array, x: Array, axis: int) -> Array:
    """The elements so far that equal the extreme share the derivative equally."""
    ties, unchanged = (x == y) | (y != y), convert(y == _previous(y, axis, 0), y.dtype)
    return _recurrence(unchanged, filled(t, ties, 0), axis) / _recurrence(unchanged, convert(ties, y.dtype), axis)


def _logsumexp_tangent(t: Array, y: Array, x: Array, axis: int) -> Array:
    total = filled(y, y != -np.inf, 0)  # Elements of -inf have no weight, even before there is another.
    return _recurrence(keel.lax.exp(_previous(y, axis, -np.inf) - total), t * keel.lax.exp(x - total), axis)


def _jvp(rule: Callable[[Array, Array, Array, int], Array]) -> Rule:
    def tangent(t: Array, y: Array, x: Array, *, axis: int) -> Array:
        if not x.size:
            return t
        if x.dtype not in HALVES:
            return rule(t, y, x, axis)
        return convert(rule(convert(t, FLOAT32), convert(y, FLOAT32), convert(x, FLOAT32), axis), x.dtype)

    return partials(tangent)


def _running(name: str, kinds: str, ufunc: np.ufunc, step: Rule, identity: Rule, jvp: Rule) -> Primitive:
    """`step` is `ufunc` for keel's arrays, and `identity` gives its neutral value in a dtype."""

    def carried(dtype: dtypes.DType) -> dtypes.DType:
        if dtype in HALVES:
            return FLOAT32
        return dtype if dtype == FLOAT32 and ufunc in (np.maximum, np.minimum) else _WIDER.get(dtype, dtype)

    def infer(x: ArrayType, *, axis: int) -> ArrayType:
        check_dtypes(name, [x], kinds)
        check_axes(name, [axis], x.ndim)
        return x

    def evaluate(x: NDArray, *, axis: int) -> Any:
        totals = x.astype(carried(x.dtype))
        return ufunc.accumulate(totals, axis, totals.dtype, totals).astype(x.dtype, copy=False)

    def expand(x: Array, *, axis: int) -> Array:
        if not x.size or x.shape[axis] == 1:
            return x

        def advance(total: Array, row: Array) -> tuple[Array, Array]:
            total = step(total, convert(row, total.dtype))
            return total, convert(total, x.dtype, weak=x.weak_type)

        rows, dtype = views.move_axis(x, axis, 0), carried(x.dtype)
        start = views.full(ArrayType(rows.shape[1:], dtype), identity(dtype))
        return views.move_axis(keel.lax.scan(advance, start, rows)[1], 0, axis)

    def batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], *, axis: int) -> tuple[Array, int]:
        return p(xs[0], axis=skip([axis], at[0])[0]), at[0]

    return Primitive(name, infer=infer, evaluate=evaluate, jvp=jvp, batch=batch, expand=expand)


def _lowest(dtype: dtypes.DType) -> float:
    return dtypes.extreme(dtype, highest=False)


def _highest(dtype: dtypes.DType) -> float:
    return dtypes.extreme(dtype, highest=True)


def _zero(dtype: dtypes.DType) -> float:
    return -0.0 if dtypes.kind(dtype) == "f" else 0  # 0.0 + -0.0 would lose the sign.


def _logaddexp(x: Array, y: Array) -> Array:
    return keel.numpy.logaddexp(x, y)


def _sum_transpose(ct: Array, x: ArrayType, *, axis: int) -> list[Array]:
    return [views.reverse_p(cumsum_p(views.reverse_p(ct, axes=(axis,)), axis=axis), axes=(axis,))]


cumsum_p: Primitive = _running("cumsum", "iufc", np.add, arithmetic.add_p, _zero, linear)
cumsum_p.transpose = _sum_transpose
cumprod_p = _running("cumprod", "iufc", np.multiply, arithmetic.mul_p, lambda _: 1, _jvp(_product_tangent))
cummax_p = _running("cummax", "biuf", np.maximum, arithmetic.max_p, _lowest, _jvp(_extreme_tangent))
cummin_p = _running("cummin", "biuf", np.minimum, arithmetic.min_p, _highest, _jvp(_extreme_tangent))
cumlogsumexp_p = _running("cumlogsumexp", "f", np.logaddexp, _logaddexp, _lowest, _jvp(_logsumexp_tangent))
