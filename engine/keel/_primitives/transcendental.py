"""Exponentials, logarithms, trigonometry and the error function."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, from_numpy, scalar
from keel._core.dtypes import FLOAT32, NDArray
from keel._core.loops import Const
from keel._core.primitive import EAGER, Primitive, host_data
from keel._core.types import ArrayType
from keel._primitives.elementwise import batch_elementwise, elementwise, select_p
from keel._primitives.rules import check_dtypes, partials

sqrt_p = elementwise("sqrt", "f", 1, np.sqrt, lambda t, y, x: t * (0.5 / y))
exp_p = elementwise("exp", "f", 1, np.exp, lambda t, y, x: t * y)
expm1_p = elementwise("expm1", "f", 1, np.expm1, lambda t, y, x: t * (y + 1))
log_p = elementwise("log", "f", 1, np.log, lambda t, y, x: t / x)
log1p_p = elementwise("log1p", "f", 1, np.log1p, lambda t, y, x: t / (x + 1))
tanh_p = elementwise("tanh", "f", 1, np.tanh, lambda t, y, x: t * ((1 + y) * (1 - y)))
sin_p: Primitive = elementwise("sin", "f", 1, np.sin, lambda t, y, x: t * cos_p(x))
cos_p: Primitive = elementwise("cos", "f", 1, np.cos, lambda t, y, x: t * -sin_p(x))
logistic_p = elementwise(
    "logistic",
    "f",
    1,
    lambda x: 1 / (1 + np.exp(-x)),
    lambda t, y, x: t * (y * (1 - y)),
    emit=lambda x: Const(1, x.dtype) / (x.op("neg").op("exp") + 1),
)


def _pow_by_base(t: Array, _: Array, x: Array, y: Array) -> Array:
    # x⁰ is constant, also at x = 0, where y·xʸ⁻¹ would be 0·∞.
    one = scalar(1, y.dtype, weak=y.weak_type)
    return t * (y * pow_p(x, select_p((x == 0) & (y == 0), one, y - 1)))


def _pow_by_exponent(t: Array, z: Array, x: Array, y: Array) -> Array:
    return t * (z * log_p(select_p(x == 0, scalar(1, x.dtype, weak=x.weak_type), x)))


def _pow_value(x: NDArray, y: NDArray) -> Any:
    # NumPy takes the square root for a scalar exponent of ½, which differs from C's pow at −0 and −∞.
    return np.power(np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), x), y)


pow_p: Primitive = elementwise("pow", "f", 2, _pow_value, _pow_by_base, _pow_by_exponent)

_HALF_ROOT_PI = math.sqrt(math.pi) / 2
_erf = np.frompyfunc(math.erf, 1, 1)

erf_p = elementwise(
    "erf", "f", 1, lambda x: np.asarray(_erf(x), x.dtype), lambda t, y, x: t * (exp_p(-x * x) / _HALF_ROOT_PI)
)

# With w = −log(1 − x²), erf⁻¹(x) / x is smooth in w near the middle and in √w in the tails. These interpolate it at
# Chebyshev points, highest power first, in w − 2.5 on [0, 5] and in √w − 3.5 on [√5, 6.1], to within 2.5e-8.
_MIDDLE = (
    -8.931925923e-09, 2.333596730e-08, 4.681313474e-07, -3.463985269e-06, -4.972419687e-06,
    2.183493862e-04, -1.252726392e-03, -4.177392875e-03, 2.466402791e-01, 1.501409360e00,
)  # fmt: skip
_TAIL = (
    9.759081282e-08, -1.214053735e-06, 5.964981134e-06, -1.299435676e-05, 5.094775984e-07,
    7.356017410e-05, -2.287216651e-04, 4.358241858e-04, -6.793640426e-04, 1.091653804e-03,
    -2.063048811e-03, 3.277037452e-03, 1.007368800e00, 3.335485717e00,
)  # fmt: skip


def _polynomial(x: Array, coefficients: Sequence[float]) -> Array:
    total = x * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        total = total * x + coefficient
    return total


def _erf_inv(x: Array) -> Array:
    w = -log_p((1 - x) * (1 + x))
    y = x * select_p(w < 5, _polynomial(w - 2.5, _MIDDLE), _polynomial(sqrt_p(w) - 3.5, _TAIL))
    if x.dtype != FLOAT32:
        # A Newton step doubles the digits, except so near ±1 that erf(y) − x is all rounding error.
        y = select_p(w < 18, y - (erf_p(y) - x) * exp_p(y * y) * _HALF_ROOT_PI, y)
    return select_p(w == math.inf, x * math.inf, y)


def _erf_inv_type(x: ArrayType) -> ArrayType:
    check_dtypes("erf_inv", [x], "f")
    return x


def _erf_inv_value(x: NDArray) -> Any:
    return host_data(EAGER.run(_erf_inv, from_numpy(x)))


erf_inv_p = Primitive(
    "erf_inv",
    infer=_erf_inv_type,
    evaluate=_erf_inv_value,
    jvp=partials(lambda t, y, x: t * (exp_p(y * y) * _HALF_ROOT_PI)),
    batch=batch_elementwise,
    expand=_erf_inv,
)
