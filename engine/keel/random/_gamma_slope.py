"""How a draw x of Gamma(a) moves with `a` when its quantile is held fixed (Figurnov, Mohamed and Mnih, 2018).

With P the distribution function and p the density, d log x / da = −(∂P/∂a) / (x p). Both forms of that here are sums
of a fixed length, so they need no loop and can be differentiated again.
"""

import math

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array
from keel.random._rejection import power_series


def _by_series(a: Array, log_x: Array) -> Array:
    """For x ≤ 1, from the lower incomplete gamma function, xᵃ Σ (−x)ⁿ / (n! (a + n))."""
    n = np.arange(1, 12 if a.dtype == dtypes.FLOAT32 else 20)
    coefficients = knp.asarray((-1.0) ** n / np.cumprod(n), a.dtype)
    powers, offset = knp.asarray(n, a.dtype), log_x - lax.digamma(a + 1)
    shares = 1 / (a[..., None] + powers)
    terms = coefficients * knp.exp(powers * log_x[..., None]) * shares * ((offset + 1 / a)[..., None] - shares)
    return -knp.exp(knp.exp(log_x)) * (offset / a + terms.sum(-1))


def _log_less_digamma(a: Array) -> Array:
    """log a − ψ(a), which for a large `a` is far smaller than either."""
    large = knp.maximum(a, 20)
    asymptotic = power_series(1 / large, [0, 1 / 2, 1 / 12, 0, -1 / 120, 0, 1 / 252, 0, -1 / 240])
    return knp.where(a > 20, asymptotic, knp.log(a) - lax.digamma(a))


def _expm1_remainder(s: Array) -> Array:
    """eˢ − 1 − s."""
    near = s * s * power_series(s, [1 / math.factorial(n) for n in range(2, 9)])
    return knp.where(knp.abs(s) < 1 / 32, near, knp.expm1(s) - s)


def _by_quadrature(a: Array, log_ratio: Array) -> Array:
    """For x = a exp(log_ratio) ≥ 1: ∫ (log x + s − ψ(a)) exp((a − x) s − x (eˢ − 1 − s)) ds, from 0 to ∞ or to −∞.

    The two are equal. On the side that leads away from `a`, the exponent falls from 0 on, and nothing cancels.
    """
    count, depth = (16, 18) if a.dtype == dtypes.FLOAT32 else (48, 38)
    nodes, weights = (knp.asarray(part, a.dtype) for part in np.polynomial.legendre.leggauss(count))
    x, excess = a * knp.exp(log_ratio), a * knp.expm1(log_ratio)
    # Where the exponent is surely below −depth, since eˢ − 1 − s is at least s²/2 above 0, and s²/(2 − s) below.
    rate, drop = knp.abs(excess) / x, depth / x
    above = knp.log1p(drop + 2 * drop / (rate + knp.sqrt(rate * rate + 2 * drop)))
    linear = 2 * rate - drop
    below = 4 * drop / (linear + knp.sqrt(linear * linear + 8 * drop * (1 + rate)))
    half = lax.stop_gradient(knp.where(excess >= 0, above, -below)) / 2
    s = half[..., None] * (nodes + 1)
    density = knp.exp(-excess[..., None] * s - x[..., None] * _expm1_remainder(s))
    result: Array = half * (weights * density * ((log_ratio + _log_less_digamma(a))[..., None] + s)).sum(-1)
    return result


def log_slope(a: Array, scale: Array, log_scaled: Array) -> Array:
    """d log x / da, at x = scale × exp(log_scaled)."""
    log_x = log_scaled + knp.log(scale)
    small = log_x < 0
    # Each form gets harmless operands where the other applies, so that no NaN reaches a second derivative.
    series = _by_series(knp.where(small, a, 1), knp.where(small, log_x, 0))
    shape = knp.where(small, 1, a)
    integral = _by_quadrature(shape, knp.where(small, 0, log_scaled + knp.log(scale / shape)))
    # It grows as 1 / a². Kept finite, it gives the derivative 0 to a draw that has underflowed.
    return knp.minimum(knp.where(small, series, integral), dtypes.finfo(a.dtype).max)
