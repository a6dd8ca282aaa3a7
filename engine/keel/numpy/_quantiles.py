"""Medians, quantiles and percentiles. A NaN makes the result NaN; the forms with `nan` in their name leave it out."""

import math

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import ShapeLike, as_axes, other_axes
from keel._primitives import bounds, sorting, views
from keel._primitives.cumulative import cumsum_p
from keel._primitives.indexing import gather_along
from keel._primitives.promotion import cast, stretch
from keel._primitives.widening import widened
from keel.numpy._arguments import no_out

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

_METHODS = ("linear", "lower", "higher", "midpoint", "nearest", "inverted_cdf")


def _rows(x: Array, axes: tuple[int, ...]) -> Array:
    """A matrix with a row for each result."""
    kept = other_axes(x.ndim, axes)
    return views.reshape(views.transpose(x, kept + axes), [math.prod(x.shape[n] for n in ns) for ns in (kept, axes)])


def _weights(weights: ArrayLike, x: Array, axes: tuple[int, ...]) -> Array:
    given = cast(weights, x.dtype)
    if given.shape not in (x.shape, tuple(x.shape[axis] for axis in axes)):
        raise ValueError(f"Weights need the shape {x.shape}, or that of its axes {axes}, but have {given.shape}.")
    return _rows(given if given.shape == x.shape else stretch(given, x.shape, axes), axes)


def _from_sorted(rows: Array, counts: Array, q: Array, method: str) -> Array:
    """For each row, of which a column of `counts` says how much is used, the quantiles at `q`."""

    def at(position: Array) -> Array:
        last = cast(counts, bounds.index_dtype(rows.shape[1])) - 1
        index = keel.numpy.maximum(keel.numpy.minimum(cast(position, last.dtype), last), 0)
        return gather_along(rows, stretch(index, (len(rows), len(q))), 1)

    if method == "inverted_cdf":
        return at(keel.numpy.ceil(q * cast(counts, q.dtype)) - 1)
    position = q * cast(counts - 1, q.dtype)
    below, above = keel.numpy.floor(position), keel.numpy.ceil(position)
    if method in ("lower", "higher"):
        return at(below if method == "lower" else above)
    if method == "nearest":
        return at(keel.numpy.where(position - below <= 0.5, below, above))
    share = 0.5 if method == "midpoint" else cast(position - below, rows.dtype)
    low, high = at(below), at(above)
    # An element that is hit exactly is returned as it is: a weight of 0 would make NaN of an infinite one.
    return keel.numpy.where(below == above, low, low * (1 - share) + high * share)


def _weighted(rows: Array, weights: Array, q: Array) -> Array:
    """The first element of each row at which the running weight reaches the share `q` of the whole."""
    rows, weights = keel.lax.sort_key_val(rows, bounds.filled(weights, rows == rows, 0))
    totals = cumsum_p(weights, axis=1)
    found = keel.vmap(keel.numpy.searchsorted)(totals, cast(q, totals.dtype) * totals[:, -1:])
    return gather_along(rows, bounds.clipped(found, rows.shape[1]), 1)


def _quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: ShapeLike | None,
    out: None,
    overwrite_input: bool,
    method: str,
    keepdims: bool,
    weights: ArrayLike | None,
    *,
    skip_nan: bool,
) -> Array:
    no_out(out)
    given, levels = as_array(a), as_array(q)
    if overwrite_input:
        raise ValueError("keel arrays are immutable, so `overwrite_input` must be False.")
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, _METHODS))}, not {method!r}.")
    if weights is not None and method != "inverted_cdf":
        raise NotImplementedError(f"Only method='inverted_cdf' takes weights, and this is {method!r}.")
    if given.kind == "c" or levels.ndim > 1:
        raise ValueError(f"Quantiles need real numbers and at most one axis of q, but got {given.type}, {levels.type}.")
    axes, dtype = as_axes(axis, given.ndim), dtypes.inexact(given.dtype)
    x = cast(given, widened(dtype))
    rows = _rows(x, axes)
    if not rows.shape[1]:
        raise ValueError(f"A quantile over an empty axis of shape {x.shape} has no answer.")
    # In float32, not every position beyond 2²⁴ could be named.
    is_wide = dtypes.FLOAT64 in (x.dtype, levels.dtype) or rows.shape[1] > 1 << 24
    shares = views.reshape(cast(levels, dtypes.FLOAT64 if is_wide else dtypes.FLOAT32), (levels.size,))
    numbers = rows == rows
    if weights is not None:
        result = _weighted(rows, _weights(weights, x, axes), shares)
    else:
        counts = numbers.sum(1, keepdims=True) if skip_nan else cast(rows.shape[1], bounds.index_dtype(rows.shape[1]))
        result = _from_sorted(sorting.sort(rows, 1), counts, shares, method)
    if not skip_nan and given.kind == "f":
        result = bounds.filled(result, numbers.all(1), math.nan)
    shape = [1 if n in axes else size for n, size in enumerate(x.shape) if keepdims or n not in axes]
    return views.reshape(cast(result.T, dtype), (*levels.shape, *shape))


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: ShapeLike | None = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The value at position q · (n - 1) of the n sorted elements. `method` says what lies between two of them.

    With "inverted_cdf" it is the first element that has the share `q` of the weight at or below it.
    """
    return _quantile(a, q, axis, out, overwrite_input, method, keepdims, weights, skip_nan=False)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: ShapeLike | None = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    return _quantile(a, q, axis, out, overwrite_input, method, keepdims, weights, skip_nan=True)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: ShapeLike | None = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile` at q / 100."""
    return quantile(a, as_array(q) / 100, axis, out, overwrite_input, method, keepdims, weights=weights)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: ShapeLike | None = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    return nanquantile(a, as_array(q) / 100, axis, out, overwrite_input, method, keepdims, weights=weights)


def median(
    a: ArrayLike, axis: ShapeLike | None = None, out: None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    return quantile(a, 0.5, axis, out, overwrite_input, "midpoint", keepdims)


def nanmedian(
    a: ArrayLike, axis: ShapeLike | None = None, out: None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Array:
    return nanquantile(a, 0.5, axis, out, overwrite_input, "midpoint", keepdims)
