"""Roots, powers, exponentials and logarithms."""

import math

import numpy as np

from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, HostArray, type_of
from keel._primitives import exponential, views
from keel._primitives.promotion import promote
from keel._primitives.widening import narrow, widen
from keel.numpy._logic import isinf, isnan
from keel.numpy._math import apply, strong, where
from keel.numpy._ufunc_methods import ufunc

__all__ = [
    "cbrt", "exp", "exp2", "expm1", "float_power", "hypot", "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2",
    "pow", "power", "sqrt", "square",
]  # fmt: skip


def sqrt(x: ArrayLike, /) -> Array:
    return apply(exponential.sqrt_p, x, inexact=True)


def cbrt(x: ArrayLike, /) -> Array:
    return apply(exponential.cbrt_p, x, inexact=True)


def exp(x: ArrayLike, /) -> Array:
    return apply(exponential.exp_p, x, inexact=True)


def exp2(x: ArrayLike, /) -> Array:
    return apply(exponential.exp2_p, x, inexact=True)


def expm1(x: ArrayLike, /) -> Array:
    return apply(exponential.expm1_p, x, inexact=True)


def log(x: ArrayLike, /) -> Array:
    return apply(exponential.log_p, x, inexact=True)


def log2(x: ArrayLike, /) -> Array:
    return strong(apply(exponential.log2_p, x, inexact=True))


def log10(x: ArrayLike, /) -> Array:
    return strong(apply(exponential.log10_p, x, inexact=True))


def log1p(x: ArrayLike, /) -> Array:
    return apply(exponential.log1p_p, x, inexact=True)


def hypot(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """√(x1² + x2²), without overflow."""
    return apply(exponential.hypot_p, x1, x2, inexact=True)


def square(x: ArrayLike, /) -> Array:
    return lax.square(*promote(x, numeric=True))


def _is_known_integer(x: ArrayLike) -> bool:
    return isinstance(x, HostArray | np.ndarray) and not x.ndim and dtypes.kind(x.dtype) in "iu"


def power(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    if isinstance(x2, int | np.integer) or (_is_known_integer(x2) and type_of(x1).kind not in "fc"):
        return lax.integer_pow(promote(x1, numeric=True)[0], int(np.asarray(x2)))
    base, exponent = promote(x1, x2, numeric=True)
    if base.dtype in dtypes.HALVES and type_of(x2).kind in "iu":
        return narrow(power(widen(base), x2), base)  # Rounding the exponent to 16 bits could make an odd one even.
    if base.kind in "fc":
        return apply(exponential.pow_p, base, exponent)
    # Six bits of the exponent are enough: any larger power of an integer beyond ±1 has overflowed.
    result = where((base == 0) & (exponent != 0), 0, views.full(base.type, 1))
    for bit in range(6):
        result, base = where(exponent & (1 << bit), result * base, result), base * base
    return result


def float_power(x: ArrayLike, y: ArrayLike, /) -> Array:
    """xʸ, with integers taken as floats."""
    return apply(exponential.pow_p, x, y, inexact=True)


def _log_of_sum(x1: ArrayLike, x2: ArrayLike, unit: float) -> Array:
    """log(bˣ¹ + bˣ²) to the base b, whose natural logarithm is `unit`."""
    given = promote(x1, x2, inexact=True)
    x1, x2 = map(widen, given)
    # Not maximum and minimum, whose shared derivative at a tie would make the second derivative wrong.
    first = x1 > x2
    high, low = where(first, x1, x2), where(first, x2, x1)
    gap = where(isinf(high) & ~isnan(low), -math.inf, low - high)
    result = high + (log1p(exp(gap)) if unit == 1 else log1p(exp(gap * unit)) / unit)
    if result.kind == "c":
        half_turn = math.pi / unit
        result = lax.complex(lax.real(result), (lax.imag(result) + half_turn) % (2 * half_turn) - half_turn)
    return narrow(result, given[0])


@ufunc(-math.inf)
def logaddexp(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """log(eˣ¹ + eˣ²), without overflow."""
    return _log_of_sum(x1, x2, 1)


@ufunc(-math.inf)
def logaddexp2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """log₂(2ˣ¹ + 2ˣ²), without overflow."""
    return _log_of_sum(x1, x2, exponential.LN2)


pow = power
