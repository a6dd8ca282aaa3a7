"""Activations, and the functions between scores and probabilities."""

import math

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axis
from keel._primitives.promotion import promote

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


def _masked(x: ArrayLike, where: ArrayLike | None) -> Array:
    (x,) = promote(x, inexact=True)
    return x if where is None else knp.where(where, x, -math.inf)


def _peak(x: Array, axis: ShapeLike | None) -> Array:
    """Subtracting it keeps exp from overflowing. It cancels out of the result, so it needs no derivative."""
    return knp.max(lax.stop_gradient(x), axis, keepdims=True, initial=None if x.size else -math.inf)


def softmax(x: ArrayLike, axis: ShapeLike | None = -1, where: ArrayLike | None = None) -> Array:
    """eˣ / Σ eˣ along `axis`. Elements outside the mask `where` get 0."""
    scores = _masked(x, where)
    weights = knp.exp(scores - _peak(scores, axis))
    result = weights / knp.sum(weights, axis, keepdims=True)
    return result if where is None else knp.where(where, result, 0)


def log_softmax(x: ArrayLike, axis: ShapeLike | None = -1, where: ArrayLike | None = None) -> Array:
    """x − log Σ eˣ along `axis`. Elements outside the mask `where` get −∞."""
    scores = _masked(x, where)
    shifted = scores - _peak(scores, axis)
    return _masked(shifted - knp.log(knp.sum(knp.exp(shifted), axis, keepdims=True)), where)


def logsumexp(
    a: ArrayLike, axis: ShapeLike | None = None, *, keepdims: bool = False, where: ArrayLike | None = None
) -> Array:
    """log Σ eᵃ along `axis`, without overflow."""
    scores = _masked(a, where)
    peak = _peak(scores, axis)
    peak = knp.where(knp.isfinite(peak), peak, 0)
    result = knp.log(knp.sum(knp.exp(scores - peak), axis, keepdims=True)) + peak
    return result if keepdims else knp.squeeze(result, axis)


def one_hot(x: ArrayLike, num_classes: int, *, dtype: DTypeLike = None, axis: int = -1) -> Array:
    """A new axis that holds 1 at position `x` and 0 elsewhere. A class out of range gives all zeros."""
    labels = knp.asarray(x)
    along = as_axis(axis, labels.ndim + 1)
    classes = lax.broadcasted_iota(int, [num_classes if n == along else 1 for n in range(labels.ndim + 1)], along)
    return (knp.expand_dims(labels, along) == classes).astype(float if dtype is None else dtype)
