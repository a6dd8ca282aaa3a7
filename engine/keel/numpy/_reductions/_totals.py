"""Sums, products and extremes."""

from collections.abc import Callable, Sequence

from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axes, as_axis
from keel._primitives import views
from keel._primitives.promotion import cast, stretch
from keel.numpy import _math
from keel.numpy._arguments import no_out

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "max", "min", "prod", "ptp", "sum",
]  # fmt: skip

Axis = ShapeLike | None


def mask_for(x: Array, where: ArrayLike) -> Array:
    return stretch(cast(where, dtypes.BOOL), x.shape)


def _with_axes_kept(result: Array, x: Array, axes: Sequence[int]) -> Array:
    return views.reshape(result, [1 if axis in axes else size for axis, size in enumerate(x.shape)])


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
    no_out(out)
    if initial is not None and type_of(initial).shape:
        raise ValueError(f"`initial` must be a scalar, but has shape {type_of(initial).shape}.")
    axes, x = as_axes(axis, x.ndim), cast(x, x.dtype)
    if where is not None:
        x = _math.where(mask_for(x, where), x, cast(identity, x.dtype))
    if initial is not None and 0 in [x.shape[n] for n in axes]:
        result = views.full(x.type.with_shape(size for n, size in enumerate(x.shape) if n not in axes), identity)
    else:
        result = reduce(x, axes)
    if initial is not None:
        result = combine(result, cast(initial, x.dtype))
    return _with_axes_kept(result, x, axes) if keepdims else result


def _accumulated(a: ArrayLike, dtype: DTypeLike, promote_integers: bool) -> Array:
    """`a` in the dtype that it is summed in. Small integers would overflow, so they become the default ones."""
    found = type_of(a).dtype
    if dtype is not None:
        found = dtypes.canonical(dtype)
    elif dtypes.kind(found) in ("biu" if promote_integers else "b") and found.itemsize < 8:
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
    promote_integers: bool = True,
) -> Array:
    x = _accumulated(a, dtype, promote_integers)
    if x.kind == "b":
        return max(x, axis, out, keepdims, False if initial is None else initial, where)
    return _reduce(lax.reduce_sum, _math.add, 0, x, axis, out, keepdims, initial, where)


def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: DTypeLike = None,
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    promote_integers: bool = True,
) -> Array:
    x = _accumulated(a, dtype, promote_integers)
    if x.kind == "b":
        return min(x, axis, out, keepdims, True if initial is None else initial, where)
    return _reduce(lax.reduce_prod, _math.multiply, 1, x, axis, out, keepdims, initial, where)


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


def count_nonzero(a: ArrayLike, axis: Axis = None, keepdims: bool = False) -> Array:
    return sum(cast(a, dtypes.BOOL), axis, keepdims=keepdims)


def ptp(a: ArrayLike, axis: Axis = None, out: None = None, keepdims: bool = False) -> Array:
    """The maximum less the minimum."""
    return max(a, axis, out, keepdims) - min(a, axis, out, keepdims)


def _position(find: Callable[..., Array], a: ArrayLike, axis: int | None, out: None, keepdims: bool | None) -> Array:
    no_out(out)
    x = as_array(a)
    result = find(views.reshape(x, [x.size]), 0, int) if axis is None else find(x, as_axis(axis, x.ndim), int)
    return _with_axes_kept(result, x, as_axes(axis, x.ndim)) if keepdims else result


def argmax(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    return _position(lax.argmax, a, axis, out, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, out: None = None, keepdims: bool | None = None) -> Array:
    return _position(lax.argmin, a, axis, out, keepdims)


amax, amin = max, min
