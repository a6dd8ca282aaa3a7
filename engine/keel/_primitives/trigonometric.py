"""Circular and hyperbolic functions, and their inverses. On complex numbers each takes its principal value."""

import numpy as np

from keel._core.array import Array, scalar
from keel._core.primitive import Primitive
from keel._primitives.elementwise import elementwise
from keel._primitives.exponential import hypot_p, sqrt_p

sin_p: Primitive = elementwise("sin", "fc", 1, np.sin, lambda t, y, x: t * cos_p(x))
cos_p: Primitive = elementwise("cos", "fc", 1, np.cos, lambda t, y, x: t * -sin_p(x))
tan_p = elementwise("tan", "fc", 1, np.tan, lambda t, y, x: t * (1 + y * y))
asin_p = elementwise("asin", "fc", 1, np.arcsin, lambda t, y, x: t / sqrt_p((1 - x) * (1 + x)))
acos_p = elementwise("acos", "fc", 1, np.arccos, lambda t, y, x: t / -sqrt_p((1 - x) * (1 + x)))
atan_p = elementwise("atan", "fc", 1, np.arctan, lambda t, y, x: t / (1 + x * x))


def _over_squared_length(leg: Array, other: Array) -> Array:
    """leg / (leg² + other²), where the squares may be out of range."""
    length = hypot_p(leg, other)
    return leg / length / length


atan2_p = elementwise(
    "atan2",
    "f",
    2,
    np.arctan2,
    lambda t, _, y, x: t * _over_squared_length(x, y),
    lambda t, _, y, x: t * -_over_squared_length(y, x),
)


def _asinh_tangent(t: Array, _: Array, x: Array) -> Array:
    return t / (sqrt_p(1 + x * x) if x.kind == "c" else hypot_p(x, scalar(1, x.dtype, weak=True)))


sinh_p: Primitive = elementwise("sinh", "fc", 1, np.sinh, lambda t, y, x: t * cosh_p(x))
cosh_p: Primitive = elementwise("cosh", "fc", 1, np.cosh, lambda t, y, x: t * sinh_p(x))
asinh_p = elementwise("asinh", "fc", 1, np.arcsinh, _asinh_tangent)
# Two roots, since the root of x² − 1 has the wrong sign in the left half-plane.
acosh_p = elementwise("acosh", "fc", 1, np.arccosh, lambda t, y, x: t / (sqrt_p(x - 1) * sqrt_p(x + 1)))
atanh_p = elementwise("atanh", "fc", 1, np.arctanh, lambda t, y, x: t / ((1 - x) * (1 + x)))
