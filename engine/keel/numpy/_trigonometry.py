"""Trigonometric and hyperbolic functions."""

import math

from keel import lax
from keel._core.array import Array, ArrayLike
from keel._primitives import exponential, special, trigonometric
from keel._primitives.promotion import promote
from keel._primitives.widening import narrow, widen
from keel.numpy._math import apply, where

__all__ = [
    "acos", "acosh", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "asin", "asinh", "atan",
    "atan2", "atanh", "cos", "cosh", "deg2rad", "degrees", "i0", "rad2deg", "radians", "sin", "sinc", "sinh", "tan",
    "tanh",
]  # fmt: skip


def sin(x: ArrayLike, /) -> Array:
    return apply(trigonometric.sin_p, x, inexact=True)


def cos(x: ArrayLike, /) -> Array:
    return apply(trigonometric.cos_p, x, inexact=True)


def tan(x: ArrayLike, /) -> Array:
    return apply(trigonometric.tan_p, x, inexact=True)


def arcsin(x: ArrayLike, /) -> Array:
    return apply(trigonometric.asin_p, x, inexact=True)


def arccos(x: ArrayLike, /) -> Array:
    return apply(trigonometric.acos_p, x, inexact=True)


def arctan(x: ArrayLike, /) -> Array:
    return apply(trigonometric.atan_p, x, inexact=True)


def sinh(x: ArrayLike, /) -> Array:
    return apply(trigonometric.sinh_p, x, inexact=True)


def cosh(x: ArrayLike, /) -> Array:
    return apply(trigonometric.cosh_p, x, inexact=True)


def tanh(x: ArrayLike, /) -> Array:
    return apply(exponential.tanh_p, x, inexact=True)


def arcsinh(x: ArrayLike, /) -> Array:
    return apply(trigonometric.asinh_p, x, inexact=True)


def arccosh(x: ArrayLike, /) -> Array:
    return apply(trigonometric.acosh_p, x, inexact=True)


def arctanh(x: ArrayLike, /) -> Array:
    return apply(trigonometric.atanh_p, x, inexact=True)


def arctan2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The angle, from −π to π, of the point that is `x1` up and `x2` across."""
    return lax.atan2(*promote(x1, x2, inexact=True))


def deg2rad(x: ArrayLike, /) -> Array:
    (x,) = promote(x, inexact=True)
    return narrow(widen(x) * (math.pi / 180), x)


def rad2deg(x: ArrayLike, /) -> Array:
    (x,) = promote(x, inexact=True)
    return narrow(widen(x) * (180 / math.pi), x)


_SINC_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8))]


def sinc(x: ArrayLike, /) -> Array:
    """sin(πx) / πx, and 1 at 0."""
    (x,) = promote(x, inexact=True)
    angle = math.pi * widen(x)
    # Near 0 the derivatives of the quotient are all rounding error, so Taylor's series takes over.
    small = abs(angle) < 0.5
    near, far = where(small, angle, 0), where(small, 1, angle)
    return narrow(where(small, special.polynomial(near * near, _SINC_SERIES), sin(far) / far), x)


def i0(x: ArrayLike) -> Array:
    """The modified Bessel function of the first kind and of order 0."""
    return special.bessel_i_p(*promote(x, inexact=True), order=0, scaled=False)


asin, acos, atan, atan2 = arcsin, arccos, arctan, arctan2
asinh, acosh, atanh = arcsinh, arccosh, arctanh
radians, degrees = deg2rad, rad2deg
