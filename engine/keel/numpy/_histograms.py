"""Counting values in bins. A bin holds its lower edge, and the last one its upper edge too."""

import operator
from collections.abc import Sequence
from typing import Any

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.types import ArrayType
from keel._primitives import bounds, views
from keel._primitives.promotion import cast, promote
from keel._primitives.scattering import scatter
from keel.numpy._arguments import as_size, known, raveled, without_size

__all__ = ["bincount", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

Range = Array | Sequence[ArrayLike] | None
Bins = ArrayLike | Sequence[ArrayLike]


def _tally(shape: Sequence[int], indices: Sequence[Array], weights: Array | None) -> Array:
    """The number of indices, or the sum of their weights, at each position. Those out of range are left out."""
    if weights is None:
        weights = views.full(ArrayType(indices[0].shape, dtypes.default_int()), 1)
    zeros = views.full(ArrayType(tuple(shape), weights.dtype), 0)
    return scatter(zeros, weights, range(len(shape)), indices, "add")


def bincount(x: ArrayLike, weights: ArrayLike | None = None, minlength: int = 0, *, length: int | None = None) -> Array:
    """How often each of 0, 1, 2, … occurs. A negative value counts as 0, and one of `length` or more is left out."""
    values = as_array(x)
    if values.kind not in "biu":
        raise TypeError(f"bincount counts integers, but got {values.dtype}. Use histogram for floats.")
    if values.ndim != 1 or (weights is not None and type_of(weights).shape != values.shape):
        raise ValueError(f"bincount needs values with one axis, and weights of their shape, but got {values.shape}.")
    if length is None:
        length = max(
            int(known(values, without_size("bincount", "length")).max(initial=0)) + bool(len(values)), minlength
        )
    positions = bounds.signed(cast(values, dtypes.INT32) if values.kind == "b" else values, as_size(length))
    amounts = None if weights is None else promote(weights, numeric=True)[0]
    return _tally([length], [keel.numpy.maximum(positions, 0)], amounts)


def histogram_bin_edges(a: ArrayLike, bins: Bins = 10, range: Range = None, weights: ArrayLike | None = None) -> Array:
    """The edges of that many equal bins over `range`, by default that of the data. Edges that are given are kept."""
    if isinstance(bins, str):
        raise NotImplementedError(f"keel has no rule {bins!r} to choose bins by. Pass their number, or their edges.")
    x, given = as_array(a), keel.numpy.asarray(bins)
    dtype = dtypes.inexact(x.dtype)
    if given.ndim == 1:
        return cast(given, dtype)
    if (count := operator.index(given)) < 1:
        raise ValueError(f"A histogram needs at least one bin, but got {count}.")
    if range is None:
        range = (x.min(), x.max()) if x.size else (0, 1)
    if len(range) != 2:
        raise ValueError(f"`range` must be a lower and an upper end, but has {len(range)} elements.")
    low, high = (cast(end, dtype) for end in range)
    margin = cast(low == high, dtype) / 2
    edges: Array = keel.numpy.linspace(low - margin, high + margin, count + 1, dtype=dtype)
    return edges


def _histogram(columns: Sequence[Array], edges: Sequence[Array], weights: Array | None, density: bool | None) -> Array:
    indices = [
        keel.numpy.where(x == at[-1], len(at) - 2, keel.numpy.searchsorted(at, x, "right") - 1)
        for x, at in zip(columns, edges, strict=True)
    ]
    counts = _tally([len(at) - 1 for at in edges], indices, weights)
    if not density:
        return counts
    counts = cast(counts, edges[0].dtype) if weights is None else counts
    counts = counts / counts.sum()
    for axis, at in enumerate(edges):
        counts = counts / views.broadcast(at[1:] - at[:-1], counts.shape, [axis])
    return counts


def histogram(
    a: ArrayLike, bins: Bins = 10, range: Range = None, weights: ArrayLike | None = None, density: bool | None = None
) -> tuple[Array, Array]:
    """The count in each bin, as a float, and the edges. With `density`, the counts integrate to 1."""
    x, *amounts = promote(a, *([] if weights is None else [weights]), inexact=True)
    if amounts and amounts[0].shape != x.shape:
        raise ValueError(f"histogram needs weights of the data's shape {x.shape}, but got {amounts[0].shape}.")
    edges = histogram_bin_edges(x, bins, range)
    return cast(_histogram([raveled(x)], [edges], raveled(amounts[0]) if amounts else None, density), x.dtype), edges


def _is_many(bins: Any) -> bool:
    return isinstance(bins, Sequence) or bool(type_of(bins).shape)


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    weights: ArrayLike | None = None,
    density: bool | None = None,
) -> tuple[Array, list[Array]]:
    """The counts of the points in the rows of `sample`, and the edges on each axis. `bins` may differ by axis."""
    x, *amounts = promote(sample, *([] if weights is None else [weights]), inexact=True)
    if x.ndim != 2 or not x.shape[1] or (amounts and amounts[0].shape != x.shape[:1]):
        raise ValueError(f"histogramdd needs a matrix with a row, and a weight if any, for each point: got {x.shape}.")
    columns = list(x.T)
    each = list(bins) if _is_many(bins) else [bins] * len(columns)
    ranges = [None] * len(columns) if range is None else range
    if not len(each) == len(ranges) == len(columns):
        raise ValueError(f"Points with {len(columns)} coordinates need as many bins and ranges, or one number of bins.")
    edges = list(map(histogram_bin_edges, columns, each, ranges))
    return _histogram(columns, edges, amounts[0] if amounts else None, density), edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    weights: ArrayLike | None = None,
    density: bool | None = None,
) -> tuple[Array, Array, Array]:
    """`histogramdd` of the points (x, y). One array of more than two edges serves both axes."""
    if _is_many(bins) and len(bins) > 2:
        bins = [bins, bins]
    counts, (across, down) = histogramdd(keel.numpy.stack([x, y], -1), bins, range, weights, density)
    return counts, across, down
