"""float32 exponentials and logarithms as branch-free arithmetic, which vectorises where a call to libm cannot.

Each is within 3 ULP of the exact value, subnormals included, and gives what libm gives for NaN and infinities.
"""

import math
from collections.abc import Callable, Sequence

from keel._core.dtypes import FLOAT32, INT32
from keel._core.loops import Const, Expr, Op

# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = math.log(2) - _LN2_HIGH
# Adding this leaves the nearest integer in the low bits of a float32.
_ROUNDER = 1.5 * 2**23
_ROOT_HALF_BITS = 0x3F3504F3


def _f32(value: float) -> Expr:
    return Const(value, FLOAT32)


def _polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    total = _f32(coefficients[0])
    for coefficient in coefficients[1:]:
        total = total.op("muladd", x, coefficient)
    return total


def _between(x: Expr, low: float, high: float) -> Expr:
    """Both comparisons are false for NaN, so it passes through."""
    x = x.op("lt", low).select(_f32(low), x)
    return _f32(high).op("lt", x).select(_f32(high), x)


def _power_of_two(n: Expr) -> Expr:
    return (n + 127).op("shift_left", 23).bitcast(FLOAT32)


def _reduced(x: Expr) -> tuple[Expr, Expr]:
    """(n, q) such that eˣ = 2ⁿ (1 + q). q is the Taylor series of eʳ − 1, where |r| ≤ ln 2 / 2."""
    rounded = x.op("muladd", 1 / math.log(2), _ROUNDER)
    n = rounded - _ROUNDER
    r = n.op("muladd", -_LN2_LOW, n.op("muladd", -_LN2_HIGH, x))
    q = (r * r).op("muladd", _polynomial(r, [1 / math.factorial(k) for k in range(7, 1, -1)]), r)
    return rounded.bitcast(INT32) - _f32(_ROUNDER).bitcast(INT32), q


def _exp(x: Expr) -> Expr:
    n, q = _reduced(_between(x, -104, 89))
    # 2ⁿ alone may be out of range where the result is not, so it is applied in two halves.
    half = n.op("shift_right", 1)
    return (q + 1) * _power_of_two(half) * _power_of_two(n - half)


def _expm1(x: Expr) -> Expr:
    n, q = _reduced(_between(x, -20, 89))
    half_scale = _power_of_two(n - 1)
    return x.op("abs").op("lt", 2**-25).select(x, half_scale.op("muladd", q, half_scale - 0.5) * 2)


def _tanh(x: Expr) -> Expr:
    n, q = _reduced(_between(x.op("abs"), 0, 10) * 2)
    scale = _power_of_two(n)
    grown = scale.op("muladd", q, scale - 1)
    return (grown / (grown + 2)).op("copysign", x)


def _log(x: Expr) -> Expr:
    subnormal = x.op("lt", 2**-126)
    bits = subnormal.select(x * 2**24, x).bitcast(INT32) - _ROOT_HALF_BITS
    n = bits.op("shift_right", 23).convert(FLOAT32) - subnormal.select(_f32(24), _f32(0))
    # x = 2ⁿ (1 + f) with 1 + f in [√½, √2), and log(1 + f) = 2 atanh(s) = f − s (f − rest).
    f = (bits.op("and", 2**23 - 1) + _ROOT_HALF_BITS).bitcast(FLOAT32) - 1
    s = f / (f + 2)
    square = s * s
    rest = square * _polynomial(square, [2 / 9, 2 / 7, 2 / 5, 2 / 3])
    result = n.op("muladd", _LN2_HIGH, n.op("muladd", _LN2_LOW, s.op("muladd", rest - f, f)))
    result = x.op("lt", math.inf).select(result, x)
    return x.op("le", 0).select(x.op("eq", 0).select(_f32(-math.inf), _f32(math.nan)), result)


def _log1p(x: Expr) -> Expr:
    # The factor undoes the rounding of 1 + x.
    shifted = x + 1
    factor = shifted.op("eq", x).select(_f32(1), x / (shifted - 1))
    return shifted.op("eq", 1).select(x, _log(shifted) * factor)


_FUNCTIONS: dict[str, Callable[[Expr], Expr]] = {
    "exp": _exp,
    "expm1": _expm1,
    "tanh": _tanh,
    "log": _log,
    "log1p": _log1p,
}


def approximate(expr: Expr) -> Expr:
    """The form in which the CPU computes an expression. For `loops.rewrite`."""
    if expr.dtype != FLOAT32:
        return expr
    if isinstance(expr, Op) and expr.name in _FUNCTIONS:
        return _FUNCTIONS[expr.name](*expr.args)
    return expr
