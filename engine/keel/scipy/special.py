"""Special functions. Integers are taken as floats, and every function can be differentiated to any order.

Where a function has two formulas, each gets only operands on which it is finite: the derivative of the one that is not
chosen is multiplied by 0, and would otherwise be NaN.
"""

import math
import operator
from collections.abc import Callable

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike, type_of
from keel._core.types import ShapeLike
from keel._primitives import error_functions, special
from keel._primitives.promotion import promote
from keel._primitives.widening import narrow, widen
from keel.nn import _functions
from keel.nn._functions import logsumexp
from keel.numpy import i0, where
from keel.numpy._math import strong

__all__ = [
    "beta", "betaln", "digamma", "entr", "erf", "erfc", "erfcx", "erfinv", "expit", "factorial", "gamma", "gammaln",
    "gammasgn", "i0", "i0e", "i1", "i1e", "kl_div", "log_ndtr", "log_softmax", "logit", "logsumexp", "multigammaln",
    "ndtr", "ndtri", "polygamma", "rel_entr", "softmax", "xlog1py", "xlogy",
]  # fmt: skip


def softmax(x: ArrayLike, /, *, axis: ShapeLike | None = None) -> Array:
    """eˣ / Σ eˣ, by default over all axes."""
    return _functions.softmax(x, axis)


def log_softmax(x: ArrayLike, /, *, axis: ShapeLike | None = None) -> Array:
    """x − log Σ eˣ, by default over all axes."""
    return _functions.log_softmax(x, axis)


def expit(x: ArrayLike) -> Array:
    """1 / (1 + e⁻ˣ)."""
    return lax.logistic(*promote(x, inexact=True))


def logit(x: ArrayLike) -> Array:
    """log(x / (1 − x)), the inverse of `expit`."""
    (x,) = promote(x, inexact=True)
    p = widen(x)
    # The difference loses the digits of a result near 0, and 2p − 1 those of a small p.
    small = knp.real(p) < 0.25
    low, high = where(small, p, 0.5), where(small, 0.5, p)
    return narrow(where(small, lax.log(low) - lax.log1p(-low), 2 * lax.atanh(2 * high - 1)), x)


# The error function and the normal distribution


def erf(x: ArrayLike) -> Array:
    """2/√π ∫₀ˣ exp(−t²) dt."""
    return lax.erf(*promote(x, inexact=True))


def erfc(x: ArrayLike) -> Array:
    """1 − erf(x)."""
    return lax.erfc(*promote(x, inexact=True))


def erfcx(x: ArrayLike) -> Array:
    """exp(x²) · erfc(x)."""
    return strong(error_functions.erfcx_p(*promote(x, inexact=True)))


def erfinv(x: ArrayLike) -> Array:
    """The inverse of `erf`."""
    return lax.erf_inv(*promote(x, inexact=True))


def ndtr(x: ArrayLike) -> Array:
    """Φ(x), the standard normal distribution function."""
    (x,) = promote(x, inexact=True)
    return strong(narrow(lax.erfc(widen(x) * -math.sqrt(0.5)) / 2, x))


def log_ndtr(x: ArrayLike, series_order: int = 3) -> Array:
    """log Φ(x), also where Φ underflows. It is exact to rounding whatever `series_order` is."""
    (x,) = promote(x, inexact=True)
    left, z = x < 0, widen(x) * math.sqrt(0.5)
    below, above = where(left, -z, 0), where(left, 0, z)
    tail = lax.log(error_functions.erfcx_p(below) / 2) - below * below
    return strong(narrow(where(left, tail, lax.log1p(lax.erfc(above) / -2)), x))


def ndtri(p: ArrayLike) -> Array:
    """The inverse of `ndtr`."""
    return strong(error_functions.ndtri_p(*promote(p, inexact=True)))


# The gamma function


def gamma(x: ArrayLike) -> Array:
    """Γ(x), which is (x − 1)! at the positive integers."""
    return strong(special.gamma_p(*promote(x, inexact=True)))


def gammaln(x: ArrayLike) -> Array:
    """log |Γ(x)|."""
    return lax.lgamma(*promote(x, inexact=True))


def digamma(x: ArrayLike) -> Array:
    """The derivative of `gammaln`."""
    return lax.digamma(*promote(x, inexact=True))


def polygamma(n: ArrayLike, x: ArrayLike) -> Array:
    """The derivative of order `n` of `digamma`."""
    if type_of(n).kind not in "iu":
        raise ValueError(f"The order of polygamma must be an integer, but is of dtype {type_of(n).dtype}.")
    return lax.polygamma(*promote(n, x, inexact=True))


def gammasgn(x: ArrayLike) -> Array:
    """The sign of Γ(x), and NaN at the negative integers."""
    (x,) = promote(x, inexact=True)
    whole = lax.floor(x)
    sign = where(knp.signbit(x) & ((x == 0) | (whole % 2 != 0)), -1, knp.ones_like(x))
    return strong(where(knp.isnan(x) | ((x < 0) & (x == whole)), math.nan, sign))


def factorial(n: ArrayLike, exact: bool = False) -> Array:
    """Γ(n + 1), and 0 for a negative n."""
    if exact:
        raise NotImplementedError("factorial computes in floats. Use math.factorial for an exact integer.")
    (n,) = promote(n, inexact=True)
    return narrow(where(n < 0, 0, special.gamma_p(where(n < 0, 0, widen(n)) + 1)), n)


def multigammaln(a: ArrayLike, d: int) -> Array:
    """The logarithm of the gamma function of `d` dimensions: d(d − 1)/4 · log π + Σ log Γ(a − j/2) for j < d."""
    (a,) = promote(a, inexact=True)
    wide, d = widen(a), operator.index(d)
    terms = gammaln(wide[..., None] - knp.arange(d, dtype=wide.dtype) / 2)
    return narrow(terms.sum(-1) + d * (d - 1) / 4 * math.log(math.pi), a)


def _stirling_error(x: Array) -> Array:
    """log Γ(x) − ((x − ½) log x − x + ½ log 2π), for large x."""
    inverse = 1 / x
    return inverse * special.polynomial(inverse * inverse, [b / (n * (n - 1)) for n, b in special.BERNOULLI.items()])


def betaln(a: ArrayLike, b: ArrayLike) -> Array:
    """log |Γ(a) Γ(b) / Γ(a + b)|."""
    given = promote(a, b, inexact=True)
    a, b = map(widen, given)
    low, high = where(a < b, a, b), where(a < b, b, a)
    # For a large q, log Γ(q) and log Γ(p + q) nearly cancel. Stirling's series gives their difference directly.
    large = (high >= special.STIRLING_START) & (low + high >= special.STIRLING_START)
    p, q = where(large, low, 0), where(large, high, special.STIRLING_START)
    series = _stirling_error(q) - _stirling_error(p + q) + p - (q - 0.5) * lax.log1p(p / q) - p * lax.log(p + q)
    plain = gammaln(where(large, 1, high)) - gammaln(where(large, 1, low + high))
    return narrow(gammaln(low) + where(large, where(high == math.inf, -high * lax.sign(low), series), plain), given[0])


def beta(a: ArrayLike, b: ArrayLike) -> Array:
    """Γ(a) Γ(b) / Γ(a + b)."""
    given = promote(a, b, inexact=True)
    a, b = map(widen, given)
    size = lax.exp(betaln(a, b))
    return narrow(where(size == 0, 1, gammasgn(a) * gammasgn(b) * gammasgn(a + b)) * size, given[0])


# Entropies


def _times_log(x: ArrayLike, y: ArrayLike, log: Callable[[Array], Array], pole: float) -> Array:
    given = promote(x, y, inexact=True)
    x, y = map(widen, given)
    void = (x == 0) & ((y == pole) | knp.isinf(y) | ((y < pole) & (y.kind == "f")))
    return narrow(x * log(where(void, pole + 1, y)), given[0])


def xlogy(x: ArrayLike, y: ArrayLike) -> Array:
    """x · log y, and 0 where x is 0."""
    return _times_log(x, y, lax.log, 0)


def xlog1py(x: ArrayLike, y: ArrayLike) -> Array:
    """x · log(1 + y), and 0 where x is 0."""
    return _times_log(x, y, lax.log1p, -1)


def entr(x: ArrayLike) -> Array:
    """−x log x, with 0 at 0 and −∞ below it."""
    (x,) = promote(x, inexact=True)
    inside = where(lax.lt(x, 0), 1, x)
    return where(x < 0, -math.inf, -xlogy(inside, inside))


def rel_entr(p: ArrayLike, q: ArrayLike) -> Array:
    """p log(p / q), with 0 where p is 0, and ∞ where q is 0 or either is negative."""
    given = promote(p, q, inexact=True)
    p, q = map(widen, given)
    outside = (lax.le(p, 0) | (q <= 0)) & ~knp.isnan(p + q)
    x, y = where(outside, 1, p), where(outside, 1, q)
    # A difference of logarithms cannot overflow, but cancels where p is near q.
    near = knp.abs(x - y) < y / 2
    logarithm = where(near, lax.log1p(where(near, x - y, 0) / y), lax.log(x) - lax.log(y))
    return narrow(where(outside & ~((p == 0) & (q >= 0)), math.inf, x * logarithm), given[0])


def kl_div(p: ArrayLike, q: ArrayLike) -> Array:
    """p log(p / q) − p + q."""
    given = promote(p, q, inexact=True)
    p, q = map(widen, given)
    return narrow(rel_entr(p, q) + (q - p), given[0])


# Modified Bessel functions of the first kind


def i0e(x: ArrayLike) -> Array:
    """I₀(x) · exp(−|x|)."""
    return lax.bessel_i0e(*promote(x, inexact=True))


def i1(x: ArrayLike) -> Array:
    """I₁(x), the derivative of I₀."""
    return special.bessel_i_p(*promote(x, inexact=True), order=1, scaled=False)


def i1e(x: ArrayLike) -> Array:
    """I₁(x) · exp(−|x|)."""
    return lax.bessel_i1e(*promote(x, inexact=True))
