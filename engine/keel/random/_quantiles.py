"""Distributions whose quantile function is a formula: each value is that function of one uniform draw."""

import math

from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import ShapeLike, as_shape
from keel._primitives.promotion import promote
from keel.random._arguments import is_precise, parameters, result_dtype, result_shape
from keel.random._keys import Key
from keel.random._uniform import uniform, unit_uniform

__all__ = [
    "cauchy", "exponential", "geometric", "gumbel", "laplace", "logistic", "pareto", "rayleigh", "triangular",
    "weibull_min",
]  # fmt: skip


def _log_uniform(key: Key, shape: ShapeLike, dtype: DType) -> Array:
    """The logarithm of a uniform draw. It is finite even for a draw of 0."""
    return knp.log(knp.maximum(unit_uniform(key, shape, dtype), float(dtypes.finfo(dtype).tiny)))


def exponential(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Density e⁻ˣ for x ≥ 0."""
    return -knp.log1p(-unit_uniform(key, shape, result_dtype("exponential", dtype)))


def gumbel(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None, mode: str | None = None) -> Array:
    """Density exp(−x − e⁻ˣ). The mode "high" reaches twice as far into the upper tail."""
    wanted = result_dtype("gumbel", dtype)
    limits = dtypes.finfo(wanted)
    if not is_precise("gumbel", mode):
        return -knp.log(-knp.log(uniform(key, shape, wanted, limits.tiny)))
    coarse, fine = unit_uniform(key, (2, *as_shape(shape)), wanted)
    # From ½ on, the finer digits do not fit, and rounding them could give 1.
    beyond = knp.where(coarse >= 0.5, coarse, coarse + fine * float(limits.eps) + float(limits.tiny))
    return -knp.log(-knp.log1p(-beyond))


def laplace(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Density ½ exp(−|x|)."""
    wanted = result_dtype("laplace", dtype)
    u = uniform(key, shape, wanted, float(dtypes.finfo(wanted).epsneg) - 1)
    return knp.sign(u) * knp.log1p(-knp.abs(u))


def logistic(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Density e⁻ˣ / (1 + e⁻ˣ)²."""
    wanted = result_dtype("logistic", dtype)
    u = uniform(key, shape, wanted, dtypes.finfo(wanted).tiny)
    return knp.log(u) - knp.log1p(-u)


def cauchy(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Density 1 / (π (1 + x²))."""
    wanted = result_dtype("cauchy", dtype)
    least = float(dtypes.finfo(wanted).eps)
    return knp.tan(math.pi * (unit_uniform(key, shape, wanted) * (1 - least) + least - 0.5))


def pareto(key: Key, b: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """Density b / xᵇ⁺¹ for x ≥ 1."""
    wanted = result_dtype("pareto", dtype)
    shape, (power,) = parameters("pareto", shape, wanted, b)
    return knp.exp(exponential(key, shape, wanted) / power)


def rayleigh(key: Key, scale: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """`scale` times a value of density x exp(−x²/2) for x ≥ 0."""
    wanted = result_dtype("rayleigh", dtype)
    shape, (factor,) = parameters("rayleigh", shape, wanted, scale)
    return factor * knp.sqrt(-2 * _log_uniform(key, shape, wanted))


def weibull_min(
    key: Key, scale: ArrayLike, concentration: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike = None
) -> Array:
    """`scale` times a value of density c xᶜ⁻¹ exp(−xᶜ) for x ≥ 0. Parameters beyond `shape` share their draws."""
    draws = exponential(key, shape, result_dtype("weibull_min", dtype))
    return knp.power(draws, knp.divide(1.0, concentration)) * scale


def triangular(
    key: Key,
    left: ArrayLike,
    mode: ArrayLike,
    right: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
) -> Array:
    """A density that rises in a line from `left` to `mode`, and falls in a line to `right`."""
    wanted = result_dtype("triangular", dtype)
    shape, (low, peak, high) = parameters("triangular", shape, wanted, left, mode, right)
    u, width = unit_uniform(key, shape, wanted), high - low
    rising = u < (peak - low) / width
    # One root serves both sides: that of a side of no width, though not chosen, would make the gradient NaN.
    distance = knp.sqrt(knp.where(rising, u * width * (peak - low), (1 - u) * width * (high - peak)))
    return knp.where(rising, low + distance, high - distance)


def geometric(key: Key, p: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """How many trials it takes to get a success, when each has the chance `p`."""
    wanted = result_dtype("geometric", dtype, "iu")
    (chance,) = promote(p, inexact=True)
    shape = result_shape("geometric", shape, chance.shape)
    return (knp.floor(_log_uniform(key, shape, chance.dtype) / knp.log1p(-chance)) + 1).astype(wanted)
