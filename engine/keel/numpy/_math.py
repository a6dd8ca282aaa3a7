"""Element-wise arithmetic. Operands are promoted to one dtype and broadcast to one shape."""

from typing import Any, overload

from numpy import e, euler_gamma, inf, nan, pi

import keel
from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.primitive import Primitive
from keel._primitives import arithmetic, elementwise
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import align, cast, promote
from keel._primitives.rules import check_dtypes
from keel._primitives.widening import narrow, widen
from keel.lax._elementwise._selection import extreme
from keel.numpy._ufunc_methods import ufunc

__all__ = [
    "abs", "absolute", "add", "clip", "divide", "divmod", "e", "euler_gamma", "fabs", "floor_divide", "fmax", "fmin",
    "fmod", "gcd", "heaviside", "inf", "lcm", "maximum", "minimum", "mod", "multiply", "nan", "negative", "pi",
    "positive", "reciprocal", "remainder", "sign", "subtract", "true_divide", "where",
]  # fmt: skip


def apply(primitive: Primitive, *values: Any, inexact: bool = False, numeric: bool = False) -> Array:
    return primitive(*align(*promote(*values, inexact=inexact, numeric=numeric)))


def strong(x: Array) -> Array:
    """For the functions whose result in JAX is never weak, so that it widens a 16-bit array that it meets."""
    return cast(x, x.dtype)


def reals(name: str, *values: ArrayLike) -> list[Array]:
    """The values in their common float dtype, for a function that takes no complex numbers."""
    floats = promote(*values, inexact=True)
    check_dtypes(name, [floats[0].type], "f")
    return floats


@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Array: ...
@overload
def where(condition: ArrayLike, /, *, size: int | None = None, fill_value: Any = None) -> tuple[Array, ...]: ...
@moves_keys("x", "y")
def where(
    condition: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    /,
    *,
    size: int | None = None,
    fill_value: Any = None,
) -> Any:
    """`x` where the condition holds, and `y` elsewhere. Both are computed. With neither, this is `nonzero`."""
    if x is None and y is None:
        return keel.numpy.nonzero(condition, size=size, fill_value=fill_value)
    if x is None or y is None:
        raise ValueError("where needs both x and y to choose between, or neither to find where the condition holds.")
    if size is not None or fill_value is not None:
        raise ValueError("where takes `size` and `fill_value` only when it is given the condition alone.")
    return elementwise.select_p(*align(cast(condition, dtypes.BOOL), *promote(x, y)))


@ufunc(0, reduce="sum", accumulate="cumsum", at="add")
def add(x: ArrayLike, y: ArrayLike, /) -> Array:
    x, y = align(*promote(x, y))
    return (arithmetic.or_p if x.kind == "b" else arithmetic.add_p)(x, y)


@ufunc(1, reduce="prod", accumulate="cumprod", at="multiply")
def multiply(x: ArrayLike, y: ArrayLike, /) -> Array:
    x, y = align(*promote(x, y))
    return (arithmetic.and_p if x.kind == "b" else arithmetic.mul_p)(x, y)


@ufunc(None, at="subtract")
def subtract(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.sub_p, x, y)


def divide(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.div_p, x, y, inexact=True)


def reciprocal(x: ArrayLike, /) -> Array:
    return divide(1, *promote(x, inexact=True))


def negative(x: ArrayLike, /) -> Array:
    return apply(arithmetic.neg_p, x)


def positive(x: ArrayLike, /) -> Array:
    return as_array(x)


def abs(x: ArrayLike, /) -> Array:
    x = as_array(x)
    return x if x.kind in "bu" else lax.abs(x)


def fabs(x: ArrayLike, /) -> Array:
    return lax.abs(*reals("fabs", x))


def sign(x: ArrayLike, /) -> Array:
    """x / |x|, and x itself where that is zero."""
    return lax.sign(x)


def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """0 where x1 < 0, 1 where x1 > 0, and x2 where x1 is 0."""
    x1, x2 = reals("heaviside", x1, x2)
    return where(x1 == 0, x2, where(x1 < 0, 0, sign(x1)))


def fmod(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The remainder with the sign of the dividend, as C gives it. An integer divisor of 0 leaves 0."""
    x1, x2 = promote(x1, x2, numeric=True)
    return apply(arithmetic.rem_p, x1, where(x2 == 0, 1, x2) if x2.kind in "iu" else x2)


def _rounds_wrongly(remainder: Array, divisor: Array) -> Array:
    """Where division towards zero differs from division towards minus infinity."""
    return (remainder != 0) & (sign(remainder) != sign(divisor))


def remainder(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The remainder with the sign of the divisor, as Python's `%` gives it."""
    x1, x2 = promote(x1, x2, numeric=True)
    truncated = fmod(x1, x2)
    return truncated if x2.kind == "u" else where(_rounds_wrongly(truncated, x2), truncated + x2, truncated)


def floor_divide(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    given = promote(x1, x2, numeric=True)
    if given[0].kind == "u":
        return apply(arithmetic.div_p, *given)
    x1, x2 = map(widen, given)
    left = apply(arithmetic.rem_p, x1, x2)
    if x1.kind == "f":
        quotient = arithmetic.round_p(where(x2 == 0, x1, x1 - left) / x2)
    else:
        quotient = apply(arithmetic.div_p, x1, x2)
    return narrow(where(_rounds_wrongly(left, x2), quotient - 1, quotient), given[0])


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    return floor_divide(x1, x2), remainder(x1, x2)


def gcd(x1: ArrayLike, x2: ArrayLike) -> Array:
    return apply(arithmetic.gcd_p, x1, x2)


def lcm(x1: ArrayLike, x2: ArrayLike) -> Array:
    x1, x2 = promote(x1, x2)
    divisor = gcd(x1, x2)
    return abs(x1) * apply(arithmetic.div_p, abs(x2), where(divisor == 0, 1, divisor))


@ufunc(None, reduce="max", at="max")
def maximum(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The greater, or NaN if either is. A tie shares the derivative equally."""
    return extreme(*align(*promote(x, y)), highest=True)


@ufunc(None, reduce="min", at="min")
def minimum(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The lesser, or NaN if either is. A tie shares the derivative equally."""
    return extreme(*align(*promote(x, y)), highest=False)


def _without_nan(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Each stands in for the other where that is NaN."""
    x1, x2 = promote(x1, x2)
    return where(x1 == x1, x1, x2), where(x2 == x2, x2, x1)


def fmax(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The greater, ignoring NaN."""
    return maximum(*_without_nan(x1, x2))


def fmin(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The lesser, ignoring NaN."""
    return minimum(*_without_nan(x1, x2))


def clip(arr: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    raised = as_array(arr) if min is None else maximum(arr, min)
    result = raised if max is None else minimum(raised, max)
    if result.kind == "c":
        raise ValueError("clip takes no complex numbers. Clip their real and imaginary parts separately.")
    return result


absolute, mod, true_divide = abs, remainder, divide
