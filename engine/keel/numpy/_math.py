"""Element-wise functions. Their operands are promoted to one dtype and broadcast to one shape."""

from typing import Any

import numpy as np
from numpy import e, inf, nan, pi

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, HostArray, as_array, type_of
from keel._core.primitive import Primitive
from keel._primitives import arithmetic, elementwise, transcendental, views
from keel._primitives.promotion import align, cast, promote

__all__ = [
    "abs", "absolute", "add", "bitwise_and", "bitwise_or", "bitwise_xor", "ceil", "clip", "cos", "divide", "e", "equal",
    "exp", "expm1", "floor", "floor_divide", "greater", "greater_equal", "inf", "invert", "isclose", "isfinite",
    "isinf", "isnan", "left_shift", "less", "less_equal", "log", "log1p", "logaddexp", "logical_and", "logical_not",
    "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply", "nan", "negative", "not_equal", "pi", "power",
    "remainder", "right_shift", "round", "sign", "sin", "sqrt", "square", "subtract", "tanh", "true_divide", "where",
]  # fmt: skip


def _apply(primitive: Primitive, *values: Any, inexact: bool = False, numeric: bool = False) -> Array:
    return primitive(*align(*promote(*values, inexact=inexact, numeric=numeric)))


def _truth(x: ArrayLike) -> Array:
    return cast(x, dtypes.BOOL)


def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Array:
    """`x` where the condition holds, and `y` elsewhere. Both are computed."""
    return elementwise.select_p(*align(_truth(condition), *promote(x, y)))


def add(x: ArrayLike, y: ArrayLike, /) -> Array:
    x, y = align(*promote(x, y))
    return (arithmetic.or_p if x.kind == "b" else arithmetic.add_p)(x, y)


def multiply(x: ArrayLike, y: ArrayLike, /) -> Array:
    x, y = align(*promote(x, y))
    return (arithmetic.and_p if x.kind == "b" else arithmetic.mul_p)(x, y)


def _rounds_wrongly(remainder: Array, divisor: Array) -> Array:
    """Where division towards zero differs from division towards minus infinity."""
    return (remainder != 0) & ((remainder < 0) != (divisor < 0))


def remainder(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The remainder with the sign of the divisor, as Python's `%` gives it."""
    x1, x2 = promote(x1, x2, numeric=True)
    if x2.kind != "f":
        x2 = where(x2 == 0, 1, x2)
    truncated = _apply(arithmetic.rem_p, x1, x2)
    return where(_rounds_wrongly(truncated, x2), truncated + x2, truncated)


def floor_divide(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    x1, x2 = promote(x1, x2, numeric=True)
    left = _apply(arithmetic.rem_p, x1, x2)
    quotient = round(where(x2 == 0, x1, x1 - left) / x2) if x1.kind == "f" else _apply(arithmetic.div_p, x1, x2)
    return where(_rounds_wrongly(left, x2), quotient - 1, quotient)


def _whole_power(x: Array, exponent: int) -> Array:
    if exponent < 0:
        if x.kind != "f":
            raise TypeError(f"Integers cannot be raised to the negative power {exponent}. Convert them to floats.")
        return _whole_power(1 / x, -exponent)  # Inverting last would overflow in the derivative.
    if exponent < 2:
        return x if exponent else views.full(x.type, 1)
    root = _whole_power(x, exponent // 2)
    return root * root * x if exponent % 2 else root * root


def _is_known_integer(x: ArrayLike) -> bool:
    return isinstance(x, HostArray | np.ndarray) and not x.ndim and dtypes.kind(x.dtype) in "iu"


def power(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    if isinstance(x2, int | np.integer) or (_is_known_integer(x2) and type_of(x1).kind != "f"):
        return _whole_power(promote(x1, numeric=True)[0], int(np.asarray(x2)))
    base, exponent = promote(x1, x2, numeric=True)
    if base.kind == "f":
        return _apply(transcendental.pow_p, base, exponent)
    # Six bits of the exponent are enough: any larger power of an integer beyond ±1 has overflowed.
    result = where((base == 0) & (exponent != 0), 0, views.full(base.type, 1))
    for bit in range(6):
        result, base = where(exponent & (1 << bit), result * base, result), base * base
    return result


def square(x: ArrayLike, /) -> Array:
    return power(x, 2)


def abs(x: ArrayLike, /) -> Array:
    x = as_array(x)
    return x if x.kind in "bu" else arithmetic.abs_p(x)


def _rounded(primitive: Primitive, x: ArrayLike) -> Array:
    x = as_array(x)
    return primitive(x) if x.kind == "f" else x


def floor(x: ArrayLike, /) -> Array:
    return _rounded(arithmetic.floor_p, x)


def ceil(x: ArrayLike, /) -> Array:
    return _rounded(arithmetic.ceil_p, x)


def round(a: ArrayLike, decimals: int = 0) -> Array:
    """Round to `decimals` places. A half goes to the even neighbour."""
    x = as_array(a)
    if x.kind != "f" and decimals < 0:
        raise TypeError("round cannot round integers to negative decimals. Convert them to floats.")
    if x.kind != "f" or not decimals:
        return _rounded(arithmetic.round_p, x)
    scale = 10.0 ** min(decimals, int(np.log10(np.finfo(x.dtype).max)))
    # A number that overflows when it is scaled has no digits that far down.
    return where(isinf(x * scale), x, arithmetic.round_p(x * scale) / scale)


def clip(arr: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    raised = as_array(arr) if min is None else maximum(arr, min)
    return raised if max is None else minimum(raised, max)


def logaddexp(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """log(eˣ¹ + eˣ²), without overflow."""
    x1, x2 = promote(x1, x2, inexact=True)
    first = x1 > x2
    high, low = where(first, x1, x2), where(first, x2, x1)
    return high + log1p(exp(where(isinf(high) & ~isnan(low), -np.inf, low - high)))


def isnan(x: ArrayLike, /) -> Array:
    return not_equal(x, x)


def isinf(x: ArrayLike, /) -> Array:
    return abs(x) == np.inf


def isfinite(x: ArrayLike, /) -> Array:
    return abs(x) < np.inf


def isclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Array:
    a, b = promote(a, b, inexact=True)
    close = (a == b) | (isfinite(b) & (abs(a - b) <= atol + rtol * abs(b)))
    return close | (isnan(a) & isnan(b)) if equal_nan else close


def logical_not(x: ArrayLike, /) -> Array:
    return invert(_truth(x))


def logical_and(x: ArrayLike, y: ArrayLike, /) -> Array:
    return bitwise_and(_truth(x), _truth(y))


def logical_or(x: ArrayLike, y: ArrayLike, /) -> Array:
    return bitwise_or(_truth(x), _truth(y))


def logical_xor(x: ArrayLike, y: ArrayLike, /) -> Array:
    return bitwise_xor(_truth(x), _truth(y))


def negative(x: ArrayLike, /) -> Array:
    return _apply(arithmetic.neg_p, x)


def sign(x: ArrayLike, /) -> Array:
    return _apply(arithmetic.sign_p, x)


def invert(x: ArrayLike, /) -> Array:
    return _apply(arithmetic.not_p, x)


def sqrt(x: ArrayLike, /) -> Array:
    return _apply(transcendental.sqrt_p, x, inexact=True)


def exp(x: ArrayLike, /) -> Array:
    return _apply(transcendental.exp_p, x, inexact=True)


def expm1(x: ArrayLike, /) -> Array:
    return _apply(transcendental.expm1_p, x, inexact=True)


def log(x: ArrayLike, /) -> Array:
    return _apply(transcendental.log_p, x, inexact=True)


def log1p(x: ArrayLike, /) -> Array:
    return _apply(transcendental.log1p_p, x, inexact=True)


def tanh(x: ArrayLike, /) -> Array:
    return _apply(transcendental.tanh_p, x, inexact=True)


def sin(x: ArrayLike, /) -> Array:
    return _apply(transcendental.sin_p, x, inexact=True)


def cos(x: ArrayLike, /) -> Array:
    return _apply(transcendental.cos_p, x, inexact=True)


def subtract(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.sub_p, x, y)


def divide(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.div_p, x, y, inexact=True)


def maximum(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.max_p, x, y)


def minimum(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.min_p, x, y)


def bitwise_and(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.and_p, x, y)


def bitwise_or(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.or_p, x, y)


def bitwise_xor(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.xor_p, x, y)


def left_shift(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.shift_left_p, x, y, numeric=True)


def right_shift(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(arithmetic.shift_right_p, x, y, numeric=True)


def equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(elementwise.eq_p, x, y)


def not_equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(elementwise.ne_p, x, y)


def less(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(elementwise.lt_p, x, y)


def less_equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return _apply(elementwise.le_p, x, y)


def greater(x: ArrayLike, y: ArrayLike, /) -> Array:
    return less(y, x)


def greater_equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return less_equal(y, x)


absolute, mod, true_divide = abs, remainder, divide
