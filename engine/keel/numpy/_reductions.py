"""Reductions and statistics. `axis` is one axis, several, or None for all; `where` leaves elements out."""

import math
from collections.abc import Callable, Sequence

from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axes, as_axis
from keel._primitives import views
from keel._primitives.promotion import cast, promote, stretch
from keel.numpy import _exponents, _math
from keel.numpy._manipulation import expand_dims, ravel

__all__ = [
    "all", "any", "argmax", "argmin", "max", "mean", "min", "prod", "std", "sum", "var",
]  # fmt: skip

Axis = ShapeLike | None


def _reduce(
    reduce: Callable[[Array, Sequence[int]], Array],
    combine: Callable[[Array, Array], Array],
    identity: float,
    x: Array,
    axis: Axis,
    out: None,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike | None,
) -> Array:
    _no_out(out)
    if initial is not None and type_of(initial).shape:
        raise ValueError(f"`initial` must be a scalar, but has shape {type_of(initial).shape}.")
    axes, x = as_axes(axis, x.ndim), cast(x, x.dtype)
    if where is not None:
        x = _math.where(stretch(as_array(where), x.shape), x, cast(identity, x.dtype))
    if initial is not None and 0 in [x.shape[n] for n in axes]:
        result = views.full(x.type.with_shape(size for n, size in enumerate(x.shape) if n not in axes), identity)
    else:
        result = reduce(x, axes)
    if initial is not None:
        result = combine(result, cast(initial, x.dtype))
    return expand_dims(result, axes) if keepdims else result


def _no_out(out: None) -> None:
    if out is not None:
        raise TypeError("keel arrays are immutable, so `out` must be None. Use the result that is returned.")


def _accumulated(a: ArrayLike, dtype: DTypeLike) -> Array:
    """`a` in the dtype that it is summed in. Small integers would overflow, so they become the default ones."""
    found = type_of(a).dtype
    if dtype is not None:
        found = dtypes.canonical(dtype)
    elif dtypes.kind(found) not in "fc" and found.itemsize < 8:
        found = dtypes.canonical("uint64" if dtypes.kind(found) == "u" else "int64")
    return cast(a, found)


def sum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    return _reduce(lax.reduce_sum, lax.add, 0, _accumulated(a, dtype), axis, out, keepdims, initial, where)


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    return _reduce(lax.reduce_prod, lax.mul, 1, _accumulated(a, dtype), axis, out, keepdims, initial, where)


def _neutral(x: Array, initial: ArrayLike | None, where: ArrayLike | None, *, highest: bool) -> float:
    if where is not None and initial is None:
        raise ValueError("max and min with `where` need `initial`, since the mask may leave nothing.")
    return dtypes.extreme(x.dtype, highest=highest)


def max(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    x = as_array(a)
    lowest = _neutral(x, initial, where, highest=False)
    return _reduce(lax.reduce_max, lax.max, lowest, x, axis, out, keepdims, initial, where)


def min(
    a: ArrayLike,
    axis: Axis = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Array:
    x = as_array(a)
    highest = _neutral(x, initial, where, highest=True)
    return _reduce(lax.reduce_min, lax.min, highest, x, axis, out, keepdims, initial, where)


def any(
    a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False, *, where: ArrayLike | None = None
) -> Array:
    return max(cast(a, dtypes.BOOL), axis, out, keepdims, False, where)


def all(
    a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False, *, where: ArrayLike | None = None
) -> Array:
    return min(cast(a, dtypes.BOOL), axis, out, keepdims, True, where)


def _count(x: Array, axis: Axis, keepdims: bool, where: ArrayLike | None) -> Array | float:
    if where is None:
        return float(math.prod(x.shape[n] for n in as_axes(axis, x.ndim)))
    return cast(sum(stretch(cast(where, dtypes.BOOL), x.shape), axis, keepdims=keepdims), x.dtype)


def _as_floats(a: ArrayLike, dtype: DTypeLike) -> Array:
    if dtype is None:
        return promote(a, inexact=True)[0]
    wanted = dtypes.canonical(dtype)
    if dtypes.kind(wanted) != "f":
        raise TypeError(f"A mean or a variance needs a float dtype, not {wanted}. Convert the result with .astype.")
    return cast(a, wanted)


def mean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    x = _as_floats(a, dtype)
    return sum(x, axis, None, out, keepdims, where=where) / _count(x, axis, keepdims, where)


def var(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: int = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    x = _as_floats(a, dtype)
    centred = x - mean(x, axis, keepdims=True, where=where)
    freedom = _count(x, axis, keepdims, where) - ddof
    total = sum(centred * centred, axis, None, out, keepdims, where=where)
    return total / _math.where(freedom > 0, freedom, math.nan)


def std(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    ddof: int = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
) -> Array:
    return _exponents.sqrt(var(a, axis, dtype, out, ddof, keepdims, where=where))


def _position(find: Callable[..., Array], a: ArrayLike, axis: int | None, out: None, keepdims: bool | None) -> Array:
    _no_out(out)
    x = as_array(a)
    result = find(ravel(x), 0, int) if axis is None else find(x, as_axis(axis, x.ndim), int)
    return expand_dims(result, as_axes(axis, x.ndim)) if keepdims else result


def argmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    return _position(lax.argmax, a, axis, out, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    return _position(lax.argmin, a, axis, out, keepdims)
