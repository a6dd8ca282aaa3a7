"""The gamma function and its kin, Bessel functions, and what special functions share. SciPy evaluates them eagerly."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np

from keel._core.array import Array
from keel._core.dtypes import FLOAT64, NDArray
from keel._core.loops import Const, Expr
from keel._core.primitive import Primitive, Rule
from keel._core.types import ArrayType
from keel._primitives.arithmetic import sign_p
from keel._primitives.elementwise import elementwise, family
from keel._primitives.rules import check_dtypes, in_float32, partials
from keel._primitives.views import full

Number = TypeVar("Number", Array, Expr)


@functools.cache
def _scipy() -> Any:
    import scipy.special  # It takes longer to import than the whole of keel.

    return scipy.special


def from_scipy(name: str) -> Rule:
    """An `evaluate` rule that calls this function of `scipy.special`."""
    return lambda x: getattr(_scipy(), name)(x)


def in_float64(emit: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    """An `emit` rule whose formula loses digits that float32 cannot spare."""
    return lambda x: emit(x.convert(FLOAT64)).convert(x.dtype)


def polynomial(x: Number, coefficients: Sequence[float]) -> Number:
    """Horner's rule. The highest power comes first."""
    total = x * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        total = total * x + coefficient
    return total


BERNOULLI = {14: 7 / 6, 12: -691 / 2730, 10: 5 / 66, 8: -1 / 30, 6: 1 / 42, 4: -1 / 30, 2: 1 / 6}
STIRLING_START = 10
"""From here on, Stirling's series with these Bernoulli numbers is exact in float64."""


def _lgamma_value(x: NDArray) -> Any:
    return _scipy().gammaln(np.where(np.isinf(x), np.inf, x))  # SciPy differs from C at −∞.


def _gamma_value(x: NDArray) -> Any:
    return _scipy().gamma(np.where(x == -np.inf, np.nan, x))


lgamma_p = elementwise("lgamma", "f", 1, _lgamma_value, lambda t, y, x: t * digamma_p(x))
gamma_p = elementwise(
    "gamma", "f", 1, _gamma_value, lambda t, y, x: t * (y * digamma_p(x)), emit=lambda x: x.op("tgamma")
)


def _digamma_lower(x: Expr) -> Expr:
    """ψ(z) = ψ(z + 1) − 1/z leads up to Stirling's series, and ψ(x) = ψ(1 − x) − π / tan πx to a positive z."""
    one, negative = Const(1, x.dtype), x.op("lt", 0)
    z = negative.select(one - x, x)
    far = z + STIRLING_START
    series = polynomial(one / (far * far), [*(number / n for n, number in BERNOULLI.items()), 0])
    total = far.op("log") - one / far * 0.5 - series
    for step in reversed(range(STIRLING_START)):
        total = total - one / (z + step if step else z)
    turn = x - x.op("round_even")
    reflected = total - Const(math.pi, x.dtype) / (turn * math.pi).op("tan")
    return negative.select(turn.op("eq", 0).select(Const(math.nan, x.dtype), reflected), total)


digamma_p: Primitive = elementwise(
    "digamma",
    "f",
    1,
    from_scipy("psi"),
    lambda t, y, x: t * polygamma_p(full(x.type.with_shape(()), 1), x),
    emit=in_float64(_digamma_lower),
)


def _polygamma_value(order: NDArray, x: NDArray) -> Any:
    m, z, zeta = order.astype(FLOAT64), x.astype(FLOAT64), _scipy().zeta
    # SciPy would add one term for each integer between a negative x and 0. Those terms are a difference of two ζ.
    far, sign = z < -STIRLING_START, (-1) ** (m + 1)
    start = np.where(far, z - np.floor(z), z)
    total = zeta(m + 1, start)
    if far.any():
        total = np.where(far, total + sign * (zeta(m + 1, 1 - start) - zeta(m + 1, 1 - np.minimum(z, 0))), total)
    return np.where(m == 0, _scipy().psi(z), sign * _scipy().gamma(m + 1) * total).astype(x.dtype)


def _by_order(*_: Array) -> NoReturn:
    raise TypeError("polygamma has no derivative with respect to its order. Pass that through lax.stop_gradient.")


polygamma_p: Primitive = elementwise(
    "polygamma", "f", 2, _polygamma_value, _by_order, lambda t, y, m, x: t * polygamma_p(m + 1, x)
)
polygamma_p.lower = None


def _bessel_type(x: ArrayType, *, order: int, scaled: bool) -> ArrayType:
    check_dtypes("bessel_i", [x], "f")
    if not 0 <= order < 1000:
        raise ValueError(f"bessel_i takes an order from 0 to 999, but got {order}.")
    return x


def _bessel_value(x: NDArray, *, order: int, scaled: bool) -> Any:
    suffix = "e" if scaled else ""
    if order > 1:
        return getattr(_scipy(), f"iv{suffix}")(float(order), x).astype(x.dtype)
    return getattr(_scipy(), f"i{order}{suffix}")(x)


def _bessel_tangent(t: Array, y: Array, x: Array, *, order: int, scaled: bool) -> Array:
    # This form of the recurrence does not divide by x, so every derivative is right at 0.
    slope = bessel_i_p(x, order=order + 1, scaled=scaled)
    if order:
        slope = (slope + bessel_i_p(x, order=order - 1, scaled=scaled)) / 2
    return t * (slope - sign_p(x) * y if scaled else slope)


bessel_i_p: Primitive = family(
    "bessel_i", _bessel_type, in_float32(_bessel_value), partials(_bessel_tangent), None, None
)
"""The modified Bessel function of the first kind, times exp(−|x|) if `scaled`."""
bessel_i_p.lower = None
