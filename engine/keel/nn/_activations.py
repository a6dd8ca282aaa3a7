"""Activation functions. Each works element by element, except `glu`."""

import math

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.types import as_axis
from keel._primitives.promotion import promote
from keel._primitives.widening import narrow, widen
from keel.nn._functions import sigmoid, silu

__all__ = [
    "celu", "elu", "glu", "hard_sigmoid", "hard_silu", "hard_swish", "hard_tanh", "identity", "leaky_relu", "log1mexp",
    "log_sigmoid", "mish", "relu6", "selu", "soft_sign", "softplus", "sparse_plus", "sparse_sigmoid", "squareplus",
    "swish",
]  # fmt: skip

# Klambauer et al. (2017): with these, a layer maps a mean of 0 and a variance of 1 to themselves.
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def identity(x: ArrayLike) -> Array:
    """x, as an array."""
    return knp.asarray(x)


def relu6(x: ArrayLike) -> Array:
    """min(max(x, 0), 6). Its derivative at 0 and at 6 is 0."""
    return knp.where(knp.less_equal(x, 0), 0, knp.where(knp.greater_equal(x, 6), 6.0, x))


def leaky_relu(x: ArrayLike, negative_slope: ArrayLike = 0.01) -> Array:
    """x where x ≥ 0, and negative_slope · x elsewhere."""
    return knp.where(knp.greater_equal(x, 0), x, knp.multiply(negative_slope, x))


def elu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    """x where x > 0, and alpha · (eˣ − 1) elsewhere."""
    positive = knp.greater(x, 0)
    # An overflow on the side that is not chosen would still send NaN back.
    return knp.where(positive, x, alpha * knp.expm1(knp.where(positive, 0.0, x)))


def celu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    """x where x > 0, and alpha · (e^(x / alpha) − 1) elsewhere."""
    positive = knp.greater(x, 0)
    return knp.where(positive, x, alpha * knp.expm1(knp.where(positive, 0.0, x) / alpha))


def selu(x: ArrayLike) -> Array:
    """1.0507 · elu(x, 1.6733)."""
    return _SELU_SCALE * elu(x, _SELU_ALPHA)


def softplus(x: ArrayLike) -> Array:
    """log(1 + eˣ)."""
    return knp.logaddexp(x, 0)


def log_sigmoid(x: ArrayLike) -> Array:
    """−log(1 + e⁻ˣ)."""
    return -softplus(-promote(x, inexact=True)[0])


def log1mexp(x: ArrayLike) -> Array:
    """log(1 − e⁻ˣ) for x ≥ 0, accurate for both small and large x."""
    (x,) = promote(x, inexact=True)
    wide = widen(x)
    small = wide < math.log(2)
    near, far = knp.log(-knp.expm1(-knp.where(small, wide, 1))), knp.log1p(-knp.exp(-knp.where(small, 1, wide)))
    return narrow(knp.where(small, near, far), x)


def mish(x: ArrayLike) -> Array:
    """x · tanh(softplus(x))."""
    return knp.tanh(softplus(x)) * x


def soft_sign(x: ArrayLike) -> Array:
    """x / (1 + |x|)."""
    return knp.divide(x, knp.abs(x) + 1)


def squareplus(x: ArrayLike, b: ArrayLike = 4) -> Array:
    """(x + √(x² + b)) / 2."""
    x, b = promote(x, b, inexact=True)
    if x.kind == "c":
        return (x + knp.sqrt(x * x + b)) / 2
    wide = widen(x)
    negative = wide < 0
    size = knp.where(negative, -wide, wide)
    # The root is scaled so that x² cannot overflow, and for x < 0 the sum, which would cancel, becomes a quotient.
    unit = knp.clip(lax.stop_gradient(size), 1, knp.finfo(size.dtype).max)
    larger = 0.5 * size + 0.5 * unit * knp.sqrt(knp.square(size / unit) + widen(b) / unit / unit)
    return narrow(knp.where(negative, 0.25 * widen(b) / knp.where(negative, larger, 1), larger), x)


def sparse_plus(x: ArrayLike) -> Array:
    """0 where x ≤ −1, x where x ≥ 1, and (x + 1)² / 4 between them."""
    (x,) = promote(x, inexact=True)
    return knp.where(x <= -1, 0, knp.where(x >= 1, x, knp.square(hard_tanh(x) + 1) / 4))


def sparse_sigmoid(x: ArrayLike) -> Array:
    """(x + 1) / 2, kept within [0, 1]: the derivative of `sparse_plus`."""
    return 0.5 * knp.clip(knp.add(x, 1.0), 0, 2)


def hard_tanh(x: ArrayLike) -> Array:
    """x, kept within [−1, 1]. Its derivative at ±1 is 1."""
    x = knp.asarray(x)
    return knp.where(x > 1, 1, x if x.kind == "u" else knp.where(x < -1, -1, x))


def hard_sigmoid(x: ArrayLike) -> Array:
    """relu6(x + 3) / 6."""
    return relu6(knp.add(x, 3.0)) / 6


def hard_silu(x: ArrayLike) -> Array:
    """x · hard_sigmoid(x)."""
    return hard_sigmoid(x) * x


def glu(x: ArrayLike, axis: int = -1) -> Array:
    """a · sigmoid(b), where a and b are the two halves of `x` along `axis`."""
    x = knp.asarray(x)
    if x.shape[as_axis(axis, x.ndim)] % 2:
        raise ValueError(f"glu halves axis {axis}, so its size must be even, but the shape is {x.shape}.")
    values, gates = knp.split(x, 2, axis)
    return values * sigmoid(gates)


swish, hard_swish = silu, hard_silu
