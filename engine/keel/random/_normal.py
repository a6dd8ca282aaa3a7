"""The normal distribution, and those that are formulas of its draws."""

import math

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_shape
from keel._primitives.promotion import broadcast_shapes, promote
from keel._primitives.widening import widened
from keel.random._arguments import parameters, result_dtype, result_shape
from keel.random._keys import Key, split
from keel.random._uniform import rademacher, uniform, unit_uniform

__all__ = [
    "double_sided_maxwell", "lognormal", "maxwell", "multivariate_normal", "normal", "orthogonal", "truncated_normal",
    "wald",
]  # fmt: skip

_ROOT_2 = math.sqrt(2)


def normal(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Mean 0 and variance 1. Each part of a complex number has half of that variance."""
    wanted = result_dtype("normal", dtype, "fc")
    if dtypes.kind(wanted) == "c":
        return lax.complex(*(normal(part, shape, dtypes.real_of(wanted)) / _ROOT_2 for part in split(key)))
    return _ROOT_2 * lax.erf_inv(uniform(key, shape, wanted, float(dtypes.finfo(wanted).epsneg) - 1))


def _next_up(x: Array) -> Array:
    """The least float above `x`. It has no derivative."""
    pattern = lax.bitcast_convert_type(x + 0.0, f"int{x.dtype.itemsize * 8}")  # Adding 0 turns −0 into +0.
    return lax.bitcast_convert_type(knp.where(pattern < 0, pattern - 1, pattern + 1), x.dtype)


def truncated_normal(
    key: Key, lower: ArrayLike, upper: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None
) -> Array:
    """Floats from the part of the standard normal distribution strictly between `lower` and `upper`."""
    wanted = result_dtype("truncated_normal", dtype)
    shape, (low, high) = parameters("truncated_normal", shape, wanted, lower, upper)
    start, end = lax.erf(low / _ROOT_2), lax.erf(high / _ROOT_2)
    spread = knp.maximum(start, unit_uniform(key, shape, wanted) * (end - start) + start)
    return knp.clip(_ROOT_2 * lax.erf_inv(spread), _next_up(low), -_next_up(-high))


def lognormal(key: Key, sigma: ArrayLike = 1.0, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """exp(σ z), for a standard normal z."""
    wanted = result_dtype("lognormal", dtype, "fc")
    shape, (spread,) = parameters("lognormal", shape, wanted, sigma)
    return knp.exp(normal(key, shape, wanted) * spread)


def _factor(cov: Array, method: str) -> Array:
    """A matrix that gives `cov` when multiplied by its transpose."""
    if method == "cholesky":
        return knp.linalg.cholesky(cov)
    if method == "eigh":
        variances, directions = knp.linalg.eigh(cov)
    elif method == "svd":
        directions, variances, _ = knp.linalg.svd(cov)
    else:
        raise ValueError(f'The method of multivariate_normal is "cholesky", "eigh" or "svd", but got {method!r}.')
    return directions * knp.sqrt(variances)[..., None, :]


def multivariate_normal(
    key: Key,
    mean: ArrayLike,
    cov: ArrayLike,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
    method: str = "cholesky",
) -> Array:
    """Vectors (*shape, n) with the mean (..., n) and the covariance (..., n, n). A singular one needs "svd"."""
    centre, spread = promote(mean, cov, inexact=True)
    wanted = result_dtype("multivariate_normal", centre.dtype if dtype is None else dtype)
    if not centre.ndim or spread.shape[-2:] != centre.shape[-1:] * 2:
        raise ValueError(
            "multivariate_normal needs a mean of shape (..., n) and a covariance of shape (..., n, n), "
            f"but got {centre.shape} and {spread.shape}."
        )
    shape = result_shape("multivariate_normal", shape, centre.shape[:-1], spread.shape[:-2])
    draws = normal(key, (*shape, centre.shape[-1]), wanted)
    return centre + knp.einsum("...ij,...j->...i", _factor(spread, method), draws)


def maxwell(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """The length of a vector of three standard normal draws."""
    draws = normal(key, (*as_shape(shape), 3), result_dtype("maxwell", dtype))
    return knp.sqrt((draws * draws).sum(-1))


def double_sided_maxwell(
    key: Key, loc: ArrayLike, scale: ArrayLike, shape: ShapeLike = (), dtype: DTypeLike = None
) -> Array:
    """loc ± scale × `maxwell`. The result has the axes of `shape`, and then those of the parameters."""
    wanted = result_dtype("double_sided_maxwell", dtype)
    shape = as_shape(shape) + broadcast_shapes(knp.shape(loc), knp.shape(scale))
    size_key, sign_key = split(key)
    return rademacher(sign_key, shape, wanted) * maxwell(size_key, shape, wanted) * scale + loc


def wald(key: Key, mean: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None) -> Array:
    """The inverse Gaussian distribution with λ = 1, by the method of Michael, Schucany and Haas (1976)."""
    wanted = result_dtype("wald", dtype)
    shape, (centre,) = parameters("wald", shape, widened(wanted), mean)
    normal_key, side_key = split(key)
    half = centre * knp.square(normal(normal_key, shape, wanted).astype(centre.dtype)) / 2
    # The two roots of (x − μ)² = μ² x z² are μ / ratio and μ × ratio. Written so, neither loses digits.
    ratio = 1 + half + knp.sqrt(half) * knp.sqrt(half + 2)
    smaller = unit_uniform(side_key, shape, wanted) <= ratio / (1 + ratio)
    return knp.where(smaller, centre / ratio, centre * ratio).astype(wanted)


def orthogonal(key: Key, n: int, shape: ShapeLike = (), dtype: DTypeLike = None, m: int | None = None) -> Array:
    """Matrices (*shape, n, m) with orthonormal rows or columns, whichever are fewer, spread evenly over all such."""
    rows, columns = as_shape((n, n if m is None else m))
    wanted = result_dtype("orthogonal", dtype, "fc")
    q, r = knp.linalg.qr(normal(key, (*as_shape(shape), max(rows, columns), min(rows, columns)), wanted))
    # QR favours some signs. With r's diagonal positive it is unique, and q is even (Mezzadri, 2007).
    even: Array = q * knp.sign(knp.diagonal(r, axis1=-2, axis2=-1))[..., None, :]
    return even.mT if rows < columns else even
