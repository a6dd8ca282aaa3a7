"""The parts of which the CPU's approximations are made."""

from collections.abc import Sequence

from keel._core.dtypes import FLOAT32, INT32
from keel._core.loops import Const, Expr

# Adding this leaves the nearest integer in the low bits of a float32.
ROUNDER = 1.5 * 2**23
_ROOT_HALF_BITS = 0x3F3504F3


def f32(value: float) -> Expr:
    return Const(value, FLOAT32)


def polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    """The highest power comes first."""
    total: Expr = Const(coefficients[0], x.dtype)
    for coefficient in coefficients[1:]:
        total = total.op("muladd", x, coefficient)
    return total


def at_most(x: Expr, high: float) -> Expr:
    """The comparison is false for NaN, so it passes through. That is what x86's minimum does, in one instruction."""
    return f32(high).op("lt", x).select(f32(high), x)


def between(x: Expr, low: float, high: float) -> Expr:
    return at_most(x.op("lt", low).select(f32(low), x), high)


def times_sign(y: Expr, x: Expr) -> Expr:
    """y, negated if the sign bit of x is set."""
    return y.bitcast(INT32).op("xor", x.bitcast(INT32).op("and", -(2**31))).bitcast(FLOAT32)


def split_exponent(x: Expr) -> tuple[Expr, Expr]:
    """(n, f) such that a positive x = 2ⁿ (1 + f), with 1 + f in [√½, √2)."""
    subnormal = x.op("lt", 2**-126)
    bits = subnormal.select(x * 2**24, x).bitcast(INT32) - _ROOT_HALF_BITS
    n = bits.op("shift_right", 23).convert(FLOAT32) - subnormal.select(f32(24), f32(0))
    return n, (bits.op("and", 2**23 - 1) + _ROOT_HALF_BITS).bitcast(FLOAT32) - 1


def as_logarithm(result: Expr, x: Expr) -> Expr:
    """`result` where x is positive and finite, and elsewhere what every logarithm gives."""
    result = x.op("lt", float("inf")).select(result, x)
    return x.op("le", 0).select(x.op("eq", 0).select(f32(float("-inf")), f32(float("nan"))), result)
