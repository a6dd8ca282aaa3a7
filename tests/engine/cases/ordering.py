"""Sorting, searching, sets and statistics."""

import numpy as np

from tests.engine.cases.table import CUBE, INTS, MASK, X, case, real, whole

ROW, FEW, SORTED = real(9), whole(9, low=0, high=5), real(11, prepare=np.sort)
LEVELS = real(3, low=0, high=1)
METHODS = ("linear", "lower", "higher", "midpoint", "nearest", "inverted_cdf")


def with_nan(m, x):
    return m.np.where(np.arange(x.size).reshape(x.shape) % 7 == 3, np.nan, x)


def histograms(m, x, w):
    points, edges = x.reshape(2, -1), np.array([-2, -0.5, 0.25, 1.5], "float32")
    return (
        m.np.histogram(x, 4, weights=w, density=True),
        m.np.histogram_bin_edges(x, 3, (-1, w[0, 0])),
        m.np.histogram2d(points[0], points[1], edges),
        m.np.histogramdd(points.T, (2, 3), weights=w[0]),
    )


CASES = [
    case("sort", lambda m, x: (m.np.sort(x), m.np.sort(x, 0, descending=True), m.np.sort(x, None)), CUBE),
    case("argsort", lambda m, i: (m.np.argsort(i), m.np.argsort(i, 0), m.np.argsort(i, descending=True)), INTS),
    case(
        "several keys",
        lambda m, i, x: (m.np.lexsort((x, i)), m.lax.sort((i, x, x * x), num_keys=2), m.lax.sort_key_val(i, x, 0)),
        INTS,
        X,
    ),
    case("sort_complex", lambda m, x: m.np.sort_complex(x), ROW),
    case("partition", lambda m, x: (m.np.partition(x, 2, 1), m.np.argpartition(x, -2)), CUBE),
    case("top_k", lambda m, x, i: (m.lax.top_k(x, 2, axis=1), m.lax.top_k(i, 7)), CUBE, INTS),
    case(
        "nonzero",
        lambda m, w: (
            m.np.nonzero(w, size=25, fill_value=(-1, -2)),
            m.np.flatnonzero(w, size=5),
            m.np.argwhere(w, size=40),
        ),
        MASK,
    ),
    case(
        "compress",
        lambda m, w, x: (m.np.compress(w[0], x, 1, size=12, fill_value=5), m.np.extract(w, x, size=9)),
        MASK,
        X,
    ),
    case("searchsorted", lambda m, a, v: (m.np.searchsorted(a, v), m.np.digitize(v, a[::-1])), SORTED, X),
    case(
        "searchsorted with ties",
        lambda m, a, v: [m.np.searchsorted(a, v, side, m.np.argsort(a)) for side in ("left", "right")],
        FEW,
        INTS,
    ),
    case("unique", lambda m, i: (m.np.unique_all(i, size=7), m.np.unique_counts(i, size=2, fill_value=9)), FEW),
    case("unique floats", lambda m, x: (m.np.unique_values(x, size=11), m.np.unique_inverse(x, size=9)), ROW),
    case("unique rows", lambda m, i: m.np.unique(i, True, True, True, 1, size=6), whole(2, 9, low=0, high=2)),
    case("isin", lambda m, i, j: (m.np.isin(i, j), m.np.isin(j, i, invert=True)), INTS, FEW),
    case(
        "sets",
        lambda m, i, j: (
            m.np.union1d(i, j, size=12),
            m.np.intersect1d(i, j, return_indices=True, size=4, fill_value=-1),
            m.np.setdiff1d(i, j, size=5),
            m.np.setxor1d(i, j, size=9),
        ),
        whole(8, low=-3, high=4),
        FEW,
    ),
    case("quantiles", lambda m, x, q: [m.np.quantile(x, q, 1, method=name) for name in METHODS], X, LEVELS),
    case("median", lambda m, x: (m.np.median(x, (0, 1), keepdims=True), m.np.percentile(x, 30)), CUBE),
    case(
        "quantiles without NaN",
        lambda m, x, q: (
            m.np.nanmedian(with_nan(m, x), 1),
            m.np.nanquantile(with_nan(m, x), q, 1),
            m.np.nanpercentile(with_nan(m, x), 70),
        ),
        X,
        LEVELS,
    ),
    case(
        "weighted quantiles",
        lambda m, x, q, w: m.np.quantile(x, q, 1, method="inverted_cdf", weights=w),
        X,
        LEVELS,
        real(2, 19, low=0.5),
    ),
    case("bincount", lambda m, i, w: (m.np.bincount(i, length=4), m.np.bincount(i - 1, w, length=6)), FEW, ROW),
    case("histograms", histograms, X, real(2, 19, low=0.5)),
    case(
        "covariance",
        lambda m, x, y, f, a: (m.np.cov(x, y), m.np.cov(x.T, None, False, True, None, f, a), m.np.corrcoef(x, y)),
        real(3, 9),
        ROW,
        whole(9, low=1, high=4),
        real(9, low=0.5),
    ),
]
