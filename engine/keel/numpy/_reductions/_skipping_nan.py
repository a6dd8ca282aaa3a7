"""Reductions that leave NaN out."""

import math
from collections.abc import Callable

from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel.numpy import _math
from keel.numpy._arguments import no_out
from keel.numpy._reductions import _moments
from keel.numpy._reductions._totals import Axis, any, argmax, argmin, mask_for, max, min, prod, sum

__all__ = [
    "nanargmax", "nanargmin", "nanmax", "nanmean", "nanmin", "nanprod", "nanstd", "nansum", "nanvar",
]  # fmt: skip


def _numbers(a: ArrayLike, where: ArrayLike | None) -> ArrayLike | None:
    """The mask, narrowed to what is not NaN."""
    x = as_array(a)
    if x.kind not in "fc":
        return where
    return x == x if where is None else (x == x) & mask_for(x, where)


def nansum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    return sum(a, axis, dtype, out, keepdims, initial, _numbers(a, where))


def nanprod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    return prod(a, axis, dtype, out, keepdims, initial, _numbers(a, where))


def nanmean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    where: ArrayLike | None = None,
) -> Array:
    return _moments.mean(a, axis, dtype, out, keepdims, where=_numbers(a, where))


def nanvar(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
) -> Array:
    return _moments.var(a, axis, dtype, out, ddof, keepdims, where=_numbers(a, where), mean=mean)


def nanstd(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    where: ArrayLike | None = None,
    mean: ArrayLike | None = None,
) -> Array:
    return _moments.std(a, axis, dtype, out, ddof, keepdims, where=_numbers(a, where), mean=mean)


def _extreme(
    reduce: Callable[..., Array],
    loser: float,
    a: ArrayLike,
    axis: Axis,
    out: None,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike | None,
) -> Array:
    x = as_array(a)
    if x.kind not in "fc":
        return reduce(x, axis, out, keepdims, initial, where)
    result = reduce(_math.where(x == x, x, loser), axis, out, keepdims, initial, where)
    return _math.where(any(x == x, axis, keepdims=keepdims), result, math.nan) if initial is None else result


def nanmax(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """The greatest number, or NaN where there is none and no `initial`."""
    return _extreme(max, -math.inf, a, axis, out, keepdims, initial, where)


def nanmin(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    """The least number, or NaN where there is none and no `initial`."""
    return _extreme(min, math.inf, a, axis, out, keepdims, initial, where)


def _position(find: Callable[..., Array], loser: float, a: ArrayLike, axis: int | None, keepdims: bool) -> Array:
    x = as_array(a)
    if x.kind not in "fc":
        return find(x, axis, None, keepdims)
    found = find(_math.where(x == x, x, loser), axis, None, keepdims)
    return _math.where(any(x == x, axis, keepdims=keepdims), found, -1)


def nanargmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """The position of the greatest number, or −1 where there is none."""
    no_out(out)
    return _position(argmax, -math.inf, a, axis, bool(keepdims))


def nanargmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    """The position of the least number, or −1 where there is none."""
    no_out(out)
    return _position(argmin, math.inf, a, axis, bool(keepdims))
