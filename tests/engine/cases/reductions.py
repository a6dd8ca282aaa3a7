"""Reductions of `numpy` and `lax`."""

import numpy as np

from tests.engine.cases.elementwise import each
from tests.engine.cases.table import CUBE, INTS, MASK, POSITIVE, X, case, complexes, real

GAPS = real(4, 5, prepare=lambda x: np.where(np.eye(4, 5) > 0, np.nan, x))


def skipping_nan(m, x):
    np = m.np
    return np.nansum(x, 0), np.nanprod(x, 1), np.nanmean(x), np.nanvar(x, 1, ddof=1), np.nanstd(x, 0, keepdims=True)


def extremes_skipping_nan(m, x):
    return m.np.nanmax(x, 0), m.np.nanmin(x, 1, initial=-1), m.np.nanargmax(x, 1), m.np.nanargmin(x)


def of_lax(m, x):
    lax = m.lax
    values = lax.reduce_sum(x, (0, 2)), lax.reduce_prod(x, (1,)), lax.reduce_max(x, (2,)), lax.reduce_min(x, (0,))
    return values, lax.argmax(x, 1, "int32"), lax.argmin(x, 2, "uint8")


def bitwise(m, i, mask):
    return m.lax.reduce_and(i, (0,)), m.lax.reduce_or(i, (1,)), m.lax.reduce_xor(i, (0, 1)), m.lax.reduce_or(mask, (0,))


def variances(m, x, centre):
    return m.np.var(x, 1, correction=1), m.np.std(x, 1, mean=centre), m.np.var(x, (1, 0), keepdims=True)


CASES = [
    each("ranges", "np", "amax amin ptp count_nonzero average", CUBE),
    each("of complex numbers", "np", "sum prod mean var std max min", complexes(3, 4)),
    case("skipping NaN", skipping_nan, GAPS),
    case("extremes skipping NaN", extremes_skipping_nan, GAPS),
    case("variances", variances, X, real(2, 1)),
    case("weighted", lambda m, x, w: (m.np.average(x, 1, w[0], True), m.np.average(x, weights=w)), X, POSITIVE),
    case("of lax", of_lax, CUBE),
    case("bitwise", bitwise, INTS, MASK),
]
