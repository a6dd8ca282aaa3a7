"""Activations, and the functions between scores and probabilities."""

import math
from typing import Any

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axis
from keel._primitives.promotion import align, promote
from keel._primitives.widening import narrow, widen

__all__ = [
    "gelu", "log_softmax", "logmeanexp", "logsumexp", "one_hot", "relu", "sigmoid", "silu", "softmax", "standardize",
    "tanh",
]  # fmt: skip

tanh = knp.tanh


def relu(x: ArrayLike) -> Array:
    """max(x, 0). Its derivative at 0 is 0, and NaN stays NaN."""
    return knp.where(knp.less_equal(x, 0), 0, x)


def sigmoid(x: ArrayLike) -> Array:
    """1 / (1 + e⁻ˣ)."""
    return lax.logistic(*promote(x, inexact=True))


def silu(x: ArrayLike) -> Array:
    """x · sigmoid(x)."""
    return sigmoid(x) * x


def gelu(x: ArrayLike, approximate: bool = True) -> Array:
    """x · Φ(x), where Φ is the normal distribution function, or its approximation by tanh."""
    (x,) = promote(x, inexact=True)
    if approximate:
        return x * (0.5 * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))))
    return x * (0.5 * (1 + lax.erf(x * math.sqrt(0.5))))


def _masked(x: Array, where: ArrayLike | None) -> Array:
    return x if where is None else knp.where(where, x, -math.inf)


def _peak(x: Array, axis: ShapeLike | None) -> Array:
    """Subtracting it keeps exp from overflowing. It cancels out of the result, so it needs no derivative."""
    return knp.max(knp.real(lax.stop_gradient(x)), axis, keepdims=True, initial=None if x.size else -math.inf)


def softmax(x: ArrayLike, axis: ShapeLike | None = -1, where: ArrayLike | None = None) -> Array:
    """eˣ / Σ eˣ along `axis`. Elements outside the mask `where` get 0."""
    (x,) = promote(x, inexact=True)
    scores = _masked(widen(x), where)
    weights = knp.exp(scores - _peak(scores, axis))
    result = narrow(weights / knp.sum(weights, axis, keepdims=True), x)
    return result if where is None else knp.where(where, result, 0)


def log_softmax(x: ArrayLike, axis: ShapeLike | None = -1, where: ArrayLike | None = None) -> Array:
    """x − log Σ eˣ along `axis`. Elements outside the mask `where` get −∞."""
    (x,) = promote(x, inexact=True)
    scores = _masked(widen(x), where)
    shifted = scores - _peak(scores, axis)
    return _masked(narrow(shifted - knp.log(knp.sum(knp.exp(shifted), axis, keepdims=True)), x), where)


def _weighted_exp(shifted: Array, weights: Array) -> Array:
    """A weight of 0 cancels any term. Only terms that would overflow are dropped, so the others keep ∂/∂weight."""
    finite = knp.real(shifted) < math.log(dtypes.finfo(dtypes.real_of(shifted.dtype)).max) - 1
    return weights * knp.exp(_masked(shifted, finite | (weights != 0)))


def logsumexp(
    a: ArrayLike,
    axis: ShapeLike | None = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
    where: ArrayLike | None = None,
) -> Any:
    """log Σ b · eᵃ along `axis`, without overflow. With `return_sign`, the logarithm of its size, and its sign.

    A sum of no terms, or of terms that are all −∞, gives −∞ with a derivative of 0.
    """
    given = promote(a, inexact=True) if b is None else align(*promote(a, b, inexact=True))
    scores = _masked(widen(given[0]), where)
    weights = None if b is None else widen(given[1] if where is None else knp.where(where, given[1], 0))
    peak = _peak(scores if weights is None else _masked(scores, weights != 0), axis)
    offset = knp.where(knp.isfinite(peak), peak, 0)
    terms = knp.exp(scores - offset) if weights is None else _weighted_exp(scores - offset, weights)
    total = knp.sum(terms, axis, keepdims=True)
    # A logarithm of 0 would send NaN back, even from a result that is not used.
    size = knp.where(peak == -math.inf, 1, knp.abs(total) if return_sign else total)
    results = [knp.log(size) + peak, *([knp.sign(total)] if return_sign else [])]
    results = [narrow(result if keepdims else knp.squeeze(result, axis), given[0]) for result in results]
    return tuple(results) if return_sign else results[0]


def logmeanexp(
    x: ArrayLike, axis: ShapeLike | None = None, where: ArrayLike | None = None, keepdims: bool = False
) -> Array:
    """log mean(eˣ) along `axis`, without overflow."""
    (x,) = promote(x, inexact=True)
    scores = widen(x)
    count = knp.sum(knp.ones_like(scores), axis, keepdims=keepdims, where=where)
    return narrow(logsumexp(scores, axis, keepdims=keepdims, where=where) - knp.log(count), x)


def standardize(
    x: ArrayLike,
    axis: ShapeLike | None = -1,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    epsilon: ArrayLike = 1e-5,
    where: ArrayLike | None = None,
    *,
    algorithm: str = "fast",
) -> Array:
    """(x − mean) / √(variance + epsilon), by default with the moments of `x` along `axis`.

    The "fast" variance is mean(x²) − mean², and the "stable" one mean((x − mean)²), which survives a large offset.
    """
    if algorithm not in ("fast", "stable"):
        raise ValueError(f"algorithm must be 'fast' or 'stable', not {algorithm!r}.")
    x = promote(x, *(given for given in (mean, variance, epsilon) if given is not None), inexact=True)[0]
    values = widen(x)

    def average(terms: Array) -> Array:
        return knp.mean(terms, axis, keepdims=True, where=where)

    mean = average(values) if mean is None else widen(knp.asarray(mean))
    if variance is None and algorithm == "stable":
        variance = average(knp.square(values - mean))
    elif variance is None:
        variance = knp.maximum(average(knp.square(values)) - knp.square(mean), 0)
    return narrow((values - mean) * lax.rsqrt(knp.asarray(variance, values.dtype) + epsilon), x)


def one_hot(x: ArrayLike, num_classes: int, *, dtype: DTypeLike = None, axis: int = -1) -> Array:
    """A new axis that holds 1 at position `x` and 0 elsewhere. A class out of range gives all zeros."""
    labels = knp.asarray(x)
    along = as_axis(axis, labels.ndim + 1)
    classes = lax.broadcasted_iota(int, [num_classes if n == along else 1 for n in range(labels.ndim + 1)], along)
    return (knp.expand_dims(labels, along) == classes).astype(float if dtype is None else dtype)
