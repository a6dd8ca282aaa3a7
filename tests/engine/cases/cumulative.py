"""Running totals and differences."""

import numpy as np

from tests.engine.cases.table import CUBE, INTS, MASK, X, case, real


def with_nan(m, x):
    return m.np.where(np.arange(5) == 2, np.nan, x)


def affine(first, then):
    return first[0] * then[0], first[1] * then[0] + then[1]


CASES = [
    case("cumsum", lambda m, x: (m.np.cumsum(x), m.np.cumsum(x, 1), m.lax.cumsum(x, 2, reverse=True)), CUBE),
    case("cumprod", lambda m, x: (m.np.cumprod(x, -1), m.lax.cumprod(x, 0, reverse=True)), CUBE),
    case("cumprod through zeros", lambda m, x: m.np.cumprod(x), real(6, prepare=lambda x: x * [1, 0, 1, 0, 1, 1])),
    case("extremes", lambda m, x: (m.lax.cummax(x, 1), m.lax.cummin(x, 1, reverse=True)), real(2, 7)),
    case("cumlogsumexp", lambda m, x: m.lax.cumlogsumexp(x, 1), real(2, 7)),
    case("integers", lambda m, i, w: (m.np.cumsum(w, 1), m.np.cumprod(i, 1), m.lax.cummax(i, 1)), INTS, MASK),
    case(
        "with initial",
        lambda m, x: (m.np.cumulative_sum(x, axis=1, include_initial=True), m.np.cumulative_prod(x[0])),
        real(2, 5),
    ),
    case("without NaN", lambda m, x: (m.np.nancumsum(with_nan(m, x)), m.np.nancumprod(with_nan(m, x))), real(5)),
    case("associative_scan", lambda m, a, b: m.lax.associative_scan(affine, (a, b), True, 1), real(2, 7), real(2, 7)),
    case("diff", lambda m, x, v: (m.np.diff(x, 2, 1, v, x[:, :2]), m.np.ediff1d(x, v, x[0, 0])), CUBE, real()),
    case(
        "gradient and trapezoid",
        lambda m, y, x: (m.np.gradient(y, 0.5), m.np.gradient(y, x, axis=2), m.np.trapezoid(y, x), m.np.trapezoid(y)),
        CUBE,
        real(5, low=0.5, prepare=np.cumsum),
    ),
    case("unwrap", lambda m, x: (m.np.unwrap(3 * x), m.np.unwrap(x, axis=0, period=2)), X),
]
