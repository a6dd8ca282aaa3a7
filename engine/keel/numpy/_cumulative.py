"""Running sums and products, and the differences that undo them."""

import math
import operator
from collections.abc import Sequence

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.primitive import Primitive
from keel._core.types import as_axes, as_axis
from keel._primitives import views
from keel._primitives.assembly import concatenate_p
from keel._primitives.bounds import filled
from keel._primitives.cumulative import cummax_p, cummin_p, cumprod_p, cumsum_p
from keel._primitives.promotion import cast, promote, stretch
from keel.numpy._arguments import no_out, raveled, raveled_unless_axis

__all__ = [
    "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "diff", "ediff1d", "gradient", "nancumprod", "nancumsum",
    "trapezoid", "unwrap",
]  # fmt: skip

_IDENTITIES = {cumsum_p: 0, cumprod_p: 1}
_ON_BOOLEANS = {cumsum_p: cummax_p, cumprod_p: cummin_p}


def _cut(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    picked = range(x.shape[axis])[start:stop]
    return views.slice_along(x, axis, picked.start, picked.start + len(picked))


def _one_along(x: Array, axis: int) -> tuple[int, ...]:
    return (*x.shape[:axis], 1, *x.shape[axis + 1 :])


def _running(primitive: Primitive, a: ArrayLike, axis: int | None, dtype: DTypeLike, out: None = None) -> Array:
    no_out(out)
    x, along = raveled_unless_axis(a if type_of(a).shape else raveled(a), axis)
    x = cast(x, dtypes.canonical(dtype) if dtype is not None else dtypes.default_int() if x.kind == "b" else x.dtype)
    return (_ON_BOOLEANS[primitive] if x.kind == "b" else primitive)(x, axis=along)


def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    return _running(cumsum_p, a, axis, dtype, out)


def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    return _running(cumprod_p, a, axis, dtype, out)


def _without_nan(a: ArrayLike, replacement: int) -> Array:
    x = as_array(a)
    return filled(x, x == x, replacement) if x.kind in "fc" else x


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """`cumsum`, with NaN counted as 0."""
    return cumsum(_without_nan(a, 0), axis, dtype, out)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Array:
    """`cumprod`, with NaN counted as 1."""
    return cumprod(_without_nan(a, 1), axis, dtype, out)


def _standard(primitive: Primitive, x: Array, axis: int | None, dtype: DTypeLike, include_initial: bool) -> Array:
    if not x.ndim or (axis is None and x.ndim > 1):
        raise ValueError(f"A running total needs an array with one axis, or else `axis`, but got shape {x.shape}.")
    along = as_axis(axis or 0, x.ndim)
    totals = _running(primitive, x, along, dtype)
    if not include_initial:
        return totals
    initial = views.full(totals.type.with_shape(_one_along(x, along)), _IDENTITIES[primitive])
    return concatenate_p(initial, totals, axis=along)


def cumulative_sum(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """The array API's `cumsum`. Small integers are summed as the default ones, and `include_initial` puts 0 first."""
    a = as_array(x)
    if dtype is None and a.kind in "iu":
        dtype = "int64" if a.kind == "i" else "uint64"
    return _standard(cumsum_p, a, axis, dtype, include_initial)


def cumulative_prod(
    x: ArrayLike, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """The array API's `cumprod`. `include_initial` puts 1 first."""
    return _standard(cumprod_p, as_array(x), axis, dtype, include_initial)


def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None
) -> Array:
    """a[i + 1] - a[i] along an axis, `n` times over, after `prepend` and `append` have been joined on."""
    x = as_array(a)
    if operator.index(n) < 0:
        raise ValueError(f"diff needs an order that is not negative, but got {n}.")
    if not n:
        return x
    along = as_axis(axis, x.ndim)
    if prepend is not None or append is not None:
        pieces = promote(*(piece for piece in (prepend, x, append) if piece is not None))
        x = concatenate_p(*(y if y.shape else stretch(y, _one_along(x, along)) for y in pieces), axis=along)
    for _ in range(n):
        later, earlier = _cut(x, along, 1, None), _cut(x, along, None, -1)
        x = later != earlier if x.kind == "b" else later - earlier
    return x


def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> Array:
    """The differences of the flattened array, between `to_begin` and `to_end`."""
    x = raveled(ary)
    steps = x[1:] - x[:-1]
    if to_begin is None and to_end is None:
        return steps
    return concatenate_p(*(raveled(cast(y, x.dtype)) for y in (to_begin, steps, to_end) if y is not None), axis=0)


def _slope(f: Array, spacing: Array, axis: int, edge_order: int) -> Array:
    """The slope of the parabola through each three neighbours. At the ends it is that of a line, or of the same."""
    size = f.shape[axis]
    if size <= edge_order:
        raise ValueError(f"gradient needs over {edge_order} elements on each axis, but axis {axis} has {size}.")
    if spacing.shape not in ((), (size,)):
        raise ValueError(f"Axis {axis} needs one spacing or {size} coordinates, but got shape {spacing.shape}.")
    if spacing.shape:
        steps = views.reshape(diff(spacing), (size - 1, *[1] * (f.ndim - axis - 1)))
        before, after, slopes = steps[:-1], steps[1:], diff(f, axis=axis) / steps
        inner = (_cut(slopes, axis, None, -1) * after + _cut(slopes, axis, 1, None) * before) / (before + after)
        first, last = _cut(slopes, axis, None, 1), _cut(slopes, axis, -1, None)
    else:
        inner = (_cut(f, axis, 2, None) - _cut(f, axis, None, -2)) * 0.5 / spacing
        first, last = (diff(end, axis=axis) / spacing for end in (_cut(f, axis, None, 2), _cut(f, axis, -2, None)))
    if edge_order == 2:
        # A parabola's slope changes evenly, and between two points it averages that of the line through them.
        first, last = 2 * first - _cut(inner, axis, None, 1), 2 * last - _cut(inner, axis, -1, None)
    return concatenate_p(first, inner, last, axis=axis)


def gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: int | Sequence[int] | None = None, edge_order: int | None = None
) -> Array | list[Array]:
    """Central differences along each axis. `varargs` give the spacing or the coordinates, for all axes or for each."""
    x, *spacings = promote(*promote(f, inexact=True), *(varargs or [1]))
    axes = as_axes(axis, x.ndim)
    if edge_order not in (None, 1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order!r}.")
    if len(spacings) not in (1, len(axes)):
        raise TypeError(f"gradient needs one spacing, or one for each of {len(axes)} axes, but got {len(spacings)}.")
    slopes = [_slope(x, spacings[n % len(spacings)], along, edge_order or 1) for n, along in enumerate(axes)]
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """∫ y dx by the trapezoid rule, at the points `x` or else at steps of `dx`."""
    heights, points = promote(y, dx if x is None else x, inexact=True)
    heights = keel.numpy.moveaxis(heights, axis, -1)
    if x is None:
        widths = keel.numpy.moveaxis(points, axis, -1) if points.ndim == heights.ndim else points
    else:
        widths = diff(points if points.ndim == 1 else keel.numpy.moveaxis(points, axis, -1))
    return (widths * (0.5 * heights[..., 1:] + 0.5 * heights[..., :-1])).sum(-1)


def unwrap(p: ArrayLike, discont: ArrayLike | None = None, axis: int = -1, period: ArrayLike = 2 * math.pi) -> Array:
    """Add whole periods, so that no step along the axis exceeds `discont`, which is at least half a period."""
    x, turn = promote(p, period, numeric=True)
    if x.kind == "c":
        raise ValueError("unwrap needs real angles, but got complex numbers. Take their keel.numpy.angle first.")
    x, along = cast(x, x.dtype, weak=type_of(p).weak), as_axis(axis, x.ndim)
    steps, half = diff(x, axis=along), turn / 2 if x.kind == "f" else turn // 2
    nearest = (steps + half) % turn - half
    # A step of exactly half a period could go either way, and keeps its sign.
    nearest = keel.numpy.where((nearest == -half) & (2 * half == turn) & (steps > 0), half, nearest)
    corrections = filled(nearest - steps, ~(abs(steps) < (turn / 2 if discont is None else discont)), 0)
    unwrapped = _cut(x, along, 1, None) + cumsum_p(corrections, axis=along)
    return concatenate_p(_cut(x, along, None, 1), unwrapped, axis=along)
