"""Means and variances. 16-bit floats are summed and divided in float32, where their count cannot overflow."""

import math
from typing import Any

from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, type_of
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import as_axes
from keel._primitives.promotion import cast, promote, stretch
from keel._primitives.widening import narrow, widen, widened
from keel.numpy import _math
from keel.numpy._arguments import no_out
from keel.numpy._reductions._totals import Axis, mask_for, sum

__all__ = ["average", "mean", "std", "var"]


def _result_dtype(a: ArrayLike, dtype: DTypeLike) -> DType:
    wanted = dtypes.inexact(type_of(a).dtype) if dtype is None else dtypes.canonical(dtype)
    if dtypes.kind(wanted) not in "fc":
        raise TypeError(f"This statistic needs a float dtype, not {wanted}. Convert the result with .astype.")
    return wanted


def _count(x: Array, axis: Axis, keepdims: bool, where: ArrayLike | None) -> Array | float:
    if where is None:
        return float(math.prod(x.shape[n] for n in as_axes(axis, x.ndim)))
    return cast(sum(mask_for(x, where), axis, keepdims=keepdims), x.dtype)


def _mean(x: Array, axis: Axis, keepdims: bool, where: ArrayLike | None) -> Array:
    return sum(x, axis, keepdims=keepdims, where=where) / _count(x, axis, keepdims, where)


def mean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    """With an integer `dtype` the elements are summed in it, and the quotient is cut towards zero."""
    no_out(out)
    if dtype is not None and dtypes.kind(dtypes.canonical(dtype)) in "iu":
        total = sum(sum(a, axis, dtype, keepdims=keepdims, where=where), ())  # Wide enough to hold the count.
        count = _count(cast(a, total.dtype), axis, keepdims, where)
        return cast(lax.div(total, cast(count, total.dtype)), dtypes.canonical(dtype))
    wanted = _result_dtype(a, dtype)
    return cast(_mean(cast(a, widened(wanted)), axis, keepdims, where), wanted)


def _spread(
    a: ArrayLike,
    axis: Axis,
    dtype: DTypeLike,
    ddof: float,
    keepdims: bool,
    where: ArrayLike | None,
    mean: ArrayLike | None,
    correction: float | None,
    *,
    root: bool,
) -> Array:
    if correction is not None:
        if not isinstance(ddof, int) or ddof:
            raise ValueError("`ddof` and `correction` are two names for one number. Pass only one of them.")
        ddof = correction
    wanted = _result_dtype(a, dtype)
    working = widened(wanted)
    if type_of(a).kind == "c":
        working = dtypes.complex_of(working)
    x = cast(a, working)
    centred = x - (_mean(x, axis, True, where) if mean is None else cast(mean, working))
    if where is not None:
        centred = _math.where(where, centred, 0)  # Before squaring, or a NaN left out would reach the derivative.
    squares = lax.real(centred * lax.conj(centred)) if x.kind == "c" else centred * centred
    freedom = _count(squares, axis, keepdims, where) - ddof
    result = sum(squares, axis, keepdims=keepdims) / _math.where(freedom > 0, freedom, math.nan)
    return cast(lax.sqrt(result) if root else result, dtypes.real_of(wanted) if dtype is None else wanted)


def var(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """Σ |a − mean|² / (n − ddof). `correction` is another name for `ddof`."""
    no_out(out)
    return _spread(a, axis, dtype, ddof, keepdims, where, mean, correction, root=False)


def std(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The square root of `var`."""
    no_out(out)
    return _spread(a, axis, dtype, ddof, keepdims, where, mean, correction, root=True)


def average(
    a: ArrayLike, axis: Axis = None, weights: ArrayLike | None = None, returned: bool = False, keepdims: bool = False
) -> Any:
    """Σ weights · a / Σ weights, and with `returned` that divisor too.

    `weights` has the shape of `a`, or that of its axes `axis`.
    """
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        total = cast(_count(promote(a)[0], axis, keepdims, None), result.dtype)
        return (result, stretch(total, result.shape)) if returned else result
    x, w = promote(a, weights, inexact=True)
    if w.shape != x.shape:
        axes = as_axes(axis, x.ndim)
        if axis is None or w.shape != tuple(x.shape[n] for n in axes):
            raise ValueError(
                f"Weights of shape {w.shape} do not fit an array of shape {x.shape} with axis={axis}. "
                "Give them the shape of the array, or name the axes that they lie along."
            )
        w = stretch(w, x.shape, axes)
    total = sum(widen(w), axis, keepdims=keepdims)
    result = narrow(sum(widen(x) * widen(w), axis, keepdims=keepdims) / total, x)
    return (result, narrow(total, x)) if returned else result
