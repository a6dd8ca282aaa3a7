"""The gamma distribution, and those that are formulas of its draws. All are differentiable in their parameters."""

from collections.abc import Sequence
from typing import Any

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.types import Shape, ShapeLike, as_shape
from keel._primitives.widening import widened
from keel._transforms.custom import custom_jvp
from keel.random._arguments import parameters, result_dtype, result_shape
from keel.random._gamma_slope import log_slope
from keel.random._keys import Key, split
from keel.random._normal import normal
from keel.random._quantiles import exponential
from keel.random._rejection import first_accepted, log1p_remainder
from keel.random._uniform import rademacher

__all__ = ["ball", "beta", "chisquare", "dirichlet", "f", "gamma", "generalized_normal", "loggamma", "t"]


def _draw(key: Key, a: Array, scale: Array, shape: Shape) -> Array:
    """log(x / scale), by Marsaglia and Tsang's method (2000): x = d (1 + z / √(9d))³, with d = a − ⅓ and z normal."""
    loop_key, power_key = split(key)
    d = knp.where(a < 1, a + 1, a) - 1 / 3

    def propose(key: Key) -> tuple[Array, Array]:
        normal_key, test_key = split(key)
        w = normal(normal_key, shape, a.dtype) / (3 * knp.sqrt(d))
        # This is their z²/2 + d (1 − v + log v), with v = (1 + w)³ and the terms that cancel taken out.
        return w, (w > -1) & (-exponential(test_key, shape, a.dtype) <= d * (3 * log1p_remainder(w, 3)))

    w = first_accepted(loop_key, knp.broadcast_to((a > 0) & knp.isfinite(a), shape), a.dtype, propose)
    # Below 1, a draw of Gamma(a + 1) times a uniform one to the power 1/a is a draw of Gamma(a).
    offset = knp.where(a < 1, knp.log(d) - exponential(power_key, shape, a.dtype) / a, knp.log1p(-1 / (3 * scale)))
    return knp.where(a > 0, 3 * knp.log1p(w) + offset, knp.where(a == 0, -knp.inf, knp.nan))


@custom_jvp
def _moving_with(a: Array, scale: Array, log_scaled: Array) -> Array:
    """`log_scaled`, as a function of `a` alone."""
    return log_scaled


@_moving_with.defjvp
def _moving_with_jvp(primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[Array, Array]:
    a, scale, _ = primals
    log_scaled = _moving_with(*primals)
    return log_scaled, log_slope(a, scale, log_scaled) * tangents[0]


def _scaled_gamma(key: Key, a: Array, shape: Shape) -> tuple[Array, Array]:
    """Draws of Gamma(a) as (scale, log(x / scale)), where scale = max(a, 1) has no derivative.

    x itself underflows for a tiny `a`, and for a huge one log x rounds away the differences between draws.
    """
    fixed = lax.stop_gradient(a)
    scale = knp.maximum(fixed, 1)
    return scale, _moving_with(a, scale, _draw(key, fixed, scale, shape))


def _log_ratio(key: Key, a: Array, b: Array, shape: Shape, factor: Any = 1) -> Array:
    """log(factor × x / y), for independent draws x of Gamma(a) and y of Gamma(b)."""
    first, second = split(key)
    (x_scale, x), (y_scale, y) = _scaled_gamma(first, a, shape), _scaled_gamma(second, b, shape)
    return x - y + knp.log(x_scale / y_scale * factor)


def gamma(key: Key, a: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """Density xᵃ⁻¹ e⁻ˣ / Γ(a) for x > 0. A negative `a` gives NaN."""
    wanted = result_dtype("gamma", dtype)
    shape, (concentration,) = parameters("gamma", shape, widened(wanted), a)
    scale, log_scaled = _scaled_gamma(key, concentration, shape)
    return (scale * knp.exp(log_scaled)).astype(wanted)


def loggamma(key: Key, a: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """The logarithm of what `gamma` draws. It stays finite for a small `a`, where that underflows to 0."""
    wanted = result_dtype("loggamma", dtype)
    shape, (concentration,) = parameters("loggamma", shape, widened(wanted), a)
    scale, log_scaled = _scaled_gamma(key, concentration, shape)
    return (knp.log(scale) + log_scaled).astype(wanted)


def chisquare(key: Key, df: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """The sum of the squares of `df` standard normal draws. `df` need not be whole."""
    wanted = result_dtype("chisquare", dtype)
    shape, (freedom,) = parameters("chisquare", shape, widened(wanted), df)
    return (2 * gamma(key, freedom / 2, shape, freedom.dtype)).astype(wanted)


def beta(key: Key, a: ArrayLike, b: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """Density proportional to xᵃ⁻¹ (1 − x)ᵇ⁻¹ on [0, 1]."""
    wanted = result_dtype("beta", dtype)
    shape, (first, second) = parameters("beta", shape, widened(wanted), a, b)
    return lax.logistic(_log_ratio(key, first, second, shape)).astype(wanted)


def dirichlet(key: Key, alpha: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """Vectors (*shape, n) that sum to 1, with density proportional to Π xᵢ^(αᵢ − 1). `alpha` has shape (..., n)."""
    wanted = result_dtype("dirichlet", dtype)
    concentrations = knp.asarray(alpha, widened(wanted))
    if not concentrations.ndim:
        raise ValueError("dirichlet needs a vector of concentrations, one for each category, but got a scalar.")
    shape = (*result_shape("dirichlet", shape, concentrations.shape[:-1]), concentrations.shape[-1])
    scale, log_scaled = _scaled_gamma(key, concentrations, shape)
    shift = lax.stop_gradient(log_scaled).max(-1, keepdims=True, initial=-knp.inf)
    draws = scale / scale.max(-1, keepdims=True, initial=1) * knp.exp(log_scaled - shift)
    return (draws / draws.sum(-1, keepdims=True)).astype(wanted)


def t(key: Key, df: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """Student's t: a standard normal draw over √(χ² / df)."""
    wanted = result_dtype("t", dtype)
    shape, (freedom,) = parameters("t", shape, widened(wanted), df)
    normal_key, gamma_key = split(key)
    scale, log_scaled = _scaled_gamma(gamma_key, freedom / 2, shape)
    stretch = knp.exp((knp.log(freedom / 2 / scale) - log_scaled) / 2)
    return (normal(normal_key, shape, freedom.dtype) * stretch).astype(wanted)


def f(key: Key, dfnum: ArrayLike, dfden: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """Fisher's F: the ratio of two χ² draws, each divided by its degrees of freedom."""
    wanted = result_dtype("f", dtype)
    shape, (above, below) = parameters("f", shape, widened(wanted), dfnum, dfden)
    return knp.exp(_log_ratio(key, above / 2, below / 2, shape, below / above)).astype(wanted)


def generalized_normal(key: Key, p: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Density proportional to exp(−|x|ᵖ)."""
    wanted = result_dtype("generalized_normal", dtype)
    shape, (power,) = parameters("generalized_normal", shape, widened(wanted), p)
    size_key, sign_key = split(key)
    size = knp.exp(loggamma(size_key, 1 / power, shape, power.dtype) / power)
    return (rademacher(sign_key, shape, power.dtype) * size).astype(wanted)


def ball(key: Key, d: int, p: ArrayLike = 2, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Points (*shape, d) spread evenly over the unit ball of the p-norm (Barthe, Guédon, Mendelson and Naor, 2005)."""
    wanted = result_dtype("ball", dtype)
    power, shape = knp.asarray(p, widened(wanted)), as_shape(shape)
    size_key, sign_key, slack_key = split(key, 3)
    # The p-th powers of the coordinates, and what they leave of 1, follow Dirichlet(1/p, …, 1/p, 1).
    logs = loggamma(size_key, 1 / power, (*shape, d), power.dtype)
    total = knp.exp(logs).sum(-1, keepdims=True) + exponential(slack_key, (*shape, 1), power.dtype)
    return (rademacher(sign_key, logs.shape, power.dtype) * knp.exp((logs - knp.log(total)) / power)).astype(wanted)
