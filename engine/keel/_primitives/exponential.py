"""Roots, powers, exponentials and logarithms. On complex numbers each takes its principal value."""

import math
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, scalar
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._primitives.elementwise import elementwise, select_p

LN2, LN10 = math.log(2), math.log(10)


def _one(like: Array) -> Array:
    return scalar(1, like.dtype, weak=like.weak_type)


def _log1p_value(x: NDArray) -> Any:
    if not np.iscomplexobj(x):
        return np.log1p(x)
    from scipy.special import log1p  # NumPy's rounds 1 + x first, for complex numbers.

    return log1p(x)


sqrt_p = elementwise("sqrt", "fc", 1, np.sqrt, lambda t, y, x: t * (0.5 / y))
cbrt_p = elementwise("cbrt", "f", 1, np.cbrt, lambda t, y, x: t / (3 * y * y))
exp_p = elementwise("exp", "fc", 1, np.exp, lambda t, y, x: t * y)
exp2_p = elementwise("exp2", "fc", 1, np.exp2, lambda t, y, x: t * (y * LN2))
expm1_p = elementwise("expm1", "fc", 1, np.expm1, lambda t, y, x: t * (y + 1))
log_p = elementwise("log", "fc", 1, np.log, lambda t, y, x: t / x)
log2_p = elementwise("log2", "fc", 1, np.log2, lambda t, y, x: t / x / LN2)
log10_p = elementwise("log10", "fc", 1, np.log10, lambda t, y, x: t / x / LN10)
log1p_p = elementwise("log1p", "fc", 1, _log1p_value, lambda t, y, x: t / (x + 1))
tanh_p = elementwise("tanh", "fc", 1, np.tanh, lambda t, y, x: t * ((1 + y) * (1 - y)))
logistic_p = elementwise("logistic", "fc", 1, lambda x: 1 / (1 + np.exp(-x)), lambda t, y, x: t * (y * (1 - y)))


def _pow_by_base(t: Array, _: Array, x: Array, y: Array) -> Array:
    # x⁰ is constant, also at x = 0 and so near it that 1/x overflows, where y·xʸ⁻¹ would be 0·∞.
    constant = (y == 0) & (abs(x) <= 1 / float(dtypes.finfo(x.dtype).max))
    return t * (y * pow_p(x, select_p(constant, _one(y), y - 1)))


def _pow_by_exponent(t: Array, z: Array, x: Array, y: Array) -> Array:
    return t * (z * log_p(select_p(x == 0, _one(x), x)))


def _pow_value(x: NDArray, y: NDArray) -> Any:
    # NumPy takes the square root for a scalar exponent of ½, which differs from C's pow at −0 and −∞.
    if np.iscomplexobj(x) or not (y == 0.5).any():
        return np.power(x, y)
    return np.power(np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), x), y)


pow_p: Primitive = elementwise("pow", "fc", 2, _pow_value, _pow_by_base, _pow_by_exponent)


def _hypot_share(t: Array, length: Array, leg: Array) -> Array:
    """The tip of the cone has no derivative, and gets 0."""
    return t * (leg / select_p(length == 0, _one(length), length))


hypot_p = elementwise(
    "hypot", "f", 2, np.hypot, lambda t, z, x, y: _hypot_share(t, z, x), lambda t, z, x, y: _hypot_share(t, z, y)
)
