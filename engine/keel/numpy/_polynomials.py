"""Polynomials as arrays of coefficients, the highest power first."""

import math
import operator
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._primitives import views
from keel._primitives.promotion import broadcast_shapes, cast, promote, stretch
from keel.numpy._arguments import known, must_be_known
from keel.numpy._creation import arange, asarray, eye, ones, zeros
from keel.numpy._grids import vander
from keel.numpy._manipulation import atleast_1d, concatenate, expand_dims, stack
from keel.numpy._math import where
from keel.numpy._padding import pad
from keel.numpy._rearranging import roll, trim_zeros

__all__ = [
    "poly", "polyadd", "polyder", "polydiv", "polyfit", "polyint", "polymul", "polysub", "polyval", "roots",
]  # fmt: skip

_LONGEST_UNROLLED = 64


def _vectors(name: str, *values: ArrayLike) -> list[Array]:
    vectors = [atleast_1d(x) for x in promote(*values, inexact=True)]
    if any(x.ndim != 1 for x in vectors):
        raise ValueError(f"{name} takes vectors of coefficients, but got the shapes {[x.shape for x in vectors]}.")
    return vectors


def _order(name: str, m: int) -> int:
    if operator.index(m) < 0:
        raise ValueError(f"{name} cannot be negative, but got {m}.")
    return operator.index(m)


def polyval(p: ArrayLike, x: ArrayLike, *, unroll: int = 16) -> Array:
    """p[0] xⁿ⁻¹ + … + p[n - 1], by Horner's rule. Further axes of `p` are broadcast with `x`."""
    p, x = promote(p, x)
    if not p.ndim:
        raise ValueError("polyval needs coefficients along a first axis, but got a scalar.")
    total = zeros(broadcast_shapes(p.shape[1:], x.shape), x.dtype)
    if len(p) > max(unroll, _LONGEST_UNROLLED):
        last: Array = keel.lax.scan(lambda total, term: (total * x + term, None), total, p, unroll=unroll)[0]
        return last
    for coefficient in p:
        total = total * x + coefficient
    return total


def _aligned(a1: ArrayLike, a2: ArrayLike) -> list[Array]:
    """Both with leading zeros up to one length."""
    pair = [atleast_1d(x) for x in promote(a1, a2)]
    return [pad(x, [(max(map(len, pair)) - len(x), 0)] + [(0, 0)] * (x.ndim - 1)) for x in pair]


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    first, second = _aligned(a1, a2)
    return first + second


def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    first, second = _aligned(a1, a2)
    return first - second


def polymul(a1: ArrayLike, a2: ArrayLike, *, trim_leading_zeros: bool = False) -> Array:
    """The product. With `trim_leading_zeros` its shape depends on the values, so they cannot be traced."""
    pair = [trim_zeros(x, "f") if trim_leading_zeros else x for x in _vectors("polymul", a1, a2)]
    first, second = (x if x.size else zeros(1, x.dtype) for x in pair)
    return keel.numpy.convolve(first, second)


def polydiv(u: ArrayLike, v: ArrayLike, *, trim_leading_zeros: bool = False) -> tuple[Array, Array]:
    """The quotient and the remainder. The remainder is as long as `u`, unless its leading zeros are trimmed."""
    rest, divisor = _vectors("polydiv", u, v)
    if not divisor.size:
        raise ValueError("polydiv needs a divisor with at least one coefficient.")
    steps, digits = max(rest.size - divisor.size + 1, 0), []
    for _ in range(steps):
        digits.append(rest[0] / divisor[0])
        rest = rest[1:] - pad(digits[-1] * divisor[1:], (0, rest.size - divisor.size))
    if trim_leading_zeros:
        sizes = known(abs(rest), must_be_known("a remainder that is trimmed", "Pass trim_leading_zeros=False."))
        significant = np.flatnonzero(~(sizes < math.sqrt(dtypes.finfo(rest.dtype).eps)))
        rest = rest[significant[0] if significant.size else rest.size :]
    return stack(digits) if digits else zeros(1, rest.dtype), rest if trim_leading_zeros else pad(rest, (steps, 0))


def _falling(powers: range, order: int, like: Array) -> Array:
    """n (n - 1) … (n - order + 1) for each power n: the factor that `order` derivatives bring down."""
    factors = (np.array(powers, float)[:, None] - np.arange(order)).prod(1)
    return asarray(factors, keel.numpy.result_type(like.dtype, dtypes.FLOAT32))


def polyder(p: ArrayLike, m: int = 1) -> Array:
    """The derivative of order `m`."""
    (x,), order = _vectors("polyder", p), _order("The order of a derivative", m)
    powers = range(x.size - 1, order - 1, -1)
    return cast(x[: len(powers)] * _falling(powers, order, x), x.dtype)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Array:
    """The antiderivative of order `m`. `k` is the constant of every integration, or of each in turn."""
    (x, constants), order = _vectors("polyint", p, 0 if k is None else k), _order("The order of an integral", m)
    if constants.size not in (1, order):
        raise ValueError(f"polyint needs one constant or {order}, but got {constants.size}.")
    kept = _falling(range(x.size + order - 1, order - 1, -1), order, x)
    factorials = asarray([float(math.factorial(n)) for n in reversed(range(order))], kept.dtype)
    return cast(concatenate([x / kept, constants / factorials]), x.dtype)


def poly(seq_of_zeros: ArrayLike) -> Array:
    """The polynomial with these roots and a leading 1, or the characteristic polynomial of a square matrix."""
    x = atleast_1d(promote(seq_of_zeros, inexact=True)[0])
    if x.ndim == 2 and x.shape[0] == x.shape[1] > 0:
        x = keel.numpy.linalg.eigvals(x)
    if x.ndim != 1:
        raise ValueError(f"poly takes a vector of roots or a square matrix, but got shape {x.shape}.")
    coefficients = ones(1 if x.size else (), x.dtype)
    for root in x:
        coefficients = pad(coefficients, (0, 1)) - root * pad(coefficients, (1, 0))
    return coefficients


def _eigenvalues_of_companion(p: Array) -> Array:
    if p.size < 2:
        return zeros(0, dtypes.complex_of(p.dtype))
    companion = concatenate([expand_dims(-p[1:] / p[0], 0), eye(p.size - 2, p.size - 1, dtype=p.dtype)])
    return keel.numpy.linalg.eigvals(companion)


def roots(p: ArrayLike, *, strip_zeros: bool = True) -> Array:
    """The complex roots. With `strip_zeros=False`, `p` may be traced, and each leading zero gives a NaN at the end."""
    (x,) = _vectors("roots", p)
    if x.size < 2:
        return _eigenvalues_of_companion(x)
    if strip_zeros:
        known(x, must_be_known("the number of leading zeros in roots", "Pass strip_zeros=False."))
        return _eigenvalues_of_companion(trim_zeros(x, "f"))
    # Leading zeros that move to the end become roots of exactly 0, which are then sorted last and replaced.
    any_term = keel.numpy.any(x != 0)
    leading = where(any_term, keel.numpy.argmax(x != 0), x.size)
    found = _eigenvalues_of_companion(where(any_term, roll(x, -leading), 1))
    found = found[keel.numpy.argsort(found == 0, stable=True)]
    return where(arange(found.size) < found.size - leading, found, complex(math.nan, math.nan))


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of degree `deg` that minimises Σ |wᵢ (p(xᵢ) - yᵢ)|², for `y` or for each of its columns.

    `full` adds the sum of squared residuals, the rank, the singular values and `rcond`. Otherwise `cov` adds the
    covariance of the coefficients, scaled by the residuals unless it is "unscaled".
    """
    points, targets, weights = promote(x, y, 1 if w is None else w, inexact=True)
    terms = _order("The degree", deg) + 1
    if points.ndim != 1 or not points.size or targets.ndim > 2 or targets.shape[:1] != points.shape:
        raise TypeError(
            f"polyfit needs x of shape (n,) and y of (n,) or (n, k), not {points.shape} and {targets.shape}."
        )
    if w is not None and weights.shape != points.shape:
        raise TypeError(f"polyfit needs a weight for each of {points.size} points, but got shape {weights.shape}.")
    cutoff = points.size * float(dtypes.finfo(points.dtype).eps) if rcond is None else rcond
    weights = expand_dims(stretch(weights, points.shape), 1)
    design = vander(points, terms) * weights
    # Columns of one length make the problem far better conditioned.
    scale = keel.numpy.sqrt(keel.numpy.sum(abs(design) ** 2, 0))
    scale = where(scale == 0, 1, scale)
    design /= scale
    columns = targets if targets.ndim == 2 else expand_dims(targets, 1)
    solution, residuals, rank, singular = keel.numpy.linalg.lstsq(design, columns * weights, cutoff)
    coefficients = views.reshape(solution / expand_dims(scale, 1), (terms, *targets.shape[1:]))
    if full:
        return coefficients, residuals, rank, singular, as_array(cutoff)
    if not cov:
        return coefficients
    covariance = keel.numpy.linalg.inv(design.T @ design) / keel.numpy.outer(scale, scale)
    covariance = expand_dims(covariance, 2) if targets.ndim == 2 else covariance
    if cov == "unscaled":
        return coefficients, covariance
    if points.size <= terms:
        raise ValueError(f"Scaling the covariance needs more than {terms} points. Pass cov='unscaled'.")
    return coefficients, covariance * residuals / (points.size - terms)
