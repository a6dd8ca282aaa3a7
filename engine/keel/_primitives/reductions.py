"""Primitives that combine the elements along some axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT64, DType, NDArray
from keel._core.loops import Const, Expr, Operand, Position, Site
from keel._core.primitive import Primitive, Rule
from keel._core.types import ArrayType, other_axes
from keel._primitives import views
from keel._primitives.assembly import concatenate_p
from keel._primitives.elementwise import convert
from keel._primitives.rules import (
    check_axes,
    check_dtypes,
    has_complex,
    in_float32,
    linear,
    no_derivative,
    partials,
    skip,
)
from keel._primitives.views import Axes
from keel._primitives.widening import narrow, widen

_IDENTITIES = {"add": 0, "mul": 1}
_ACCUMULATORS = {FLOAT32: FLOAT64, COMPLEX64: COMPLEX128}


def _reduced_shape(name: str, x: ArrayType, axes: Axes, *, needs_elements: bool) -> tuple[int, ...]:
    check_axes(name, axes, x.ndim)
    if needs_elements and any(x.shape[axis] == 0 for axis in axes):
        raise ValueError(f"{name} over an empty axis of shape {x.shape} has no answer.")
    return tuple(x.shape[axis] for axis in other_axes(x.ndim, axes))


def _along(site: Site, x: Operand, axes: Axes) -> tuple[Expr, Position]:
    """An element of `x` that ranges over `axes`, and its position on them."""
    inner = site.loop(tuple(x.type.shape[axis] for axis in sorted(axes)))
    kept, reduced = iter(site.position), iter(inner)
    return x.at([next(reduced if axis in axes else kept) for axis in range(x.type.ndim)]), inner


def _batch_axis_after(axes: Axes, batch_axis: int) -> int:
    return batch_axis - sum(axis < batch_axis for axis in axes)


def _reduction(name: str, kinds: str, combine: str, evaluate: Rule, jvp: Rule, transpose: Rule | None) -> Primitive:
    def infer(x: ArrayType, *, axes: Axes) -> ArrayType:
        check_dtypes(name, [x], kinds)
        return x.with_shape(_reduced_shape(name, x, axes, needs_elements=combine not in _IDENTITIES))

    def batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], *, axes: Axes) -> tuple[Array, int]:
        return p(xs[0], axes=skip(axes, at[0])), _batch_axis_after(axes, at[0])

    def lower(site: Site, x: Operand, *, axes: Axes) -> Expr:
        if not x.type.size:
            return Const(_IDENTITIES[combine], x.type.dtype)
        element, inner = _along(site, x, axes)
        return loops.reduce(combine, loops.axes_of(inner), element)

    evaluate = in_float32(evaluate)
    return Primitive(name, infer=infer, evaluate=evaluate, jvp=jvp, transpose=transpose, batch=batch, lower=lower)


def _sum_value(x: NDArray, *, axes: Axes) -> Any:
    # NumPy sums pairwise along the last axis only, so a long column of float32 would lose digits.
    wide = _ACCUMULATORS.get(x.dtype, x.dtype)
    # Converting piece by piece saves memory, but takes longer to set up than a small array takes to convert.
    return np.asarray(np.add.reduce(x.astype(wide) if x.size < 1024 else x, axes, wide), x.dtype)


def _sum_transpose(ct: Array, x: ArrayType, *, axes: Axes) -> list[Array]:
    return [views.broadcast(ct, x.shape, other_axes(x.ndim, axes))]


sum_p = _reduction("reduce_sum", "iufc", "add", _sum_value, linear, _sum_transpose)


def _prod_tangent(t: Array, result: Array, x: Array, *, axes: Axes) -> Array:
    """The product rule over a tree of pairs. Dividing the product by each element would fail at zeros."""
    length = math.prod(x.shape[axis] for axis in axes)
    order = (*axes, *other_axes(x.ndim, axes))
    x, t = (views.reshape(views.transpose(widen(array), order), (length, *result.shape)) for array in (x, t))
    while length > 1:
        half = length // 2
        edges = [(0, half), (half, 2 * half), (2 * half, length)]
        (x0, x1, x2), (t0, t1, t2) = ([views.slice_along(array, 0, *edge) for edge in edges] for array in (x, t))
        x, t = concatenate_p(x0 * x1, x2, axis=0), concatenate_p(t0 * x1 + x0 * t1, t2, axis=0)
        length -= half
    return narrow(sum_p(t, axes=(0,)), result)


prod_p = _reduction(
    "reduce_prod", "iufc", "mul", lambda x, axes: np.multiply.reduce(x, axes, x.dtype), partials(_prod_tangent), None
)
prod_p.on_host = has_complex


def _extreme_tangent(t: Array, result: Array, x: Array, *, axes: Axes) -> Array:
    """Ties share the derivative equally. They are counted in float32 at least: float16 ends at 65,504."""
    t = widen(t)
    ties = convert(x == views.broadcast(result, x.shape, other_axes(x.ndim, axes)), t.dtype, weak=t.weak_type)
    return narrow(sum_p(t * ties, axes=axes) / sum_p(ties, axes=axes), x)


max_p = _reduction(
    "reduce_max", "biuf", "max", lambda x, axes: np.maximum.reduce(x, axes), partials(_extreme_tangent), None
)
min_p = _reduction(
    "reduce_min", "biuf", "min", lambda x, axes: np.minimum.reduce(x, axes), partials(_extreme_tangent), None
)


def _arg_reduction(name: str, combine: str, find: Rule) -> Primitive:
    """The first position of the extreme value. As in NumPy, NaN is more extreme than any number."""

    def infer(x: ArrayType, *, axis: int, dtype: DType) -> ArrayType:
        check_dtypes(name, [x], "biuf")
        result = ArrayType(_reduced_shape(name, x, (axis,), needs_elements=True), dtype)
        check_dtypes(f"The result of {name}", [result], "iu")
        return result

    def batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], *, axis: int, dtype: DType) -> tuple[Array, int]:
        return p(xs[0], axis=skip([axis], at[0])[0], dtype=dtype), _batch_axis_after((axis,), at[0])

    def lower(site: Site, x: Operand, *, axis: int, dtype: DType) -> Expr:
        element, inner = _along(site, x, (axis,))
        extreme = loops.reduce(combine, loops.axes_of(inner), element)
        element, inner = _along(site, x, (axis,))
        found = element.op("eq", extreme).op("or", element.op("ne", element))
        position = found.select(inner[0], Const(x.type.shape[axis], INT64))
        return loops.reduce("min", loops.axes_of(inner), position).convert(dtype)

    def evaluate(x: NDArray, *, axis: int, dtype: DType) -> Any:
        return find(x, axis).astype(dtype)

    return Primitive(name, infer=infer, evaluate=in_float32(evaluate), jvp=no_derivative, batch=batch, lower=lower)


argmax_p = _arg_reduction("argmax", "max", np.argmax)
argmin_p = _arg_reduction("argmin", "min", np.argmin)
