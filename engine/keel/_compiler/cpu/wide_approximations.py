"""float32 functions that need more digits on the way than float32 has, and so work in float64. Each is within 1 ULP."""

import math

from keel._compiler.cpu.formulas import as_logarithm, at_most, polynomial, split_exponent, times_sign
from keel._core.dtypes import FLOAT32, FLOAT64, INT64
from keel._core.loops import Const, Expr

# Adding this leaves the nearest integer in the low bits of a float64.
_ROUNDER = 1.5 * 2**52

# Each of these has the least relative error for its degree. That error is below 7e-9.
_TWICE_ATANH = (0.299260925764, 0.399747786596, 0.666668160942, 1.99999999862)  # 2 atanh(s) / s in s², |s| < 0.1716
_EXP2 = (0.000153533733597, 0.00133988743023, 0.00961843731492, 0.0555033247103, 0.24022647914, 0.693147202856, 1)
_SINE = (39.710925542, -76.5749931274, 81.6022312825, -41.341677479, 6.28318527379)  # sin(2πt) / t in t², |t| ≤ ¼
# exp(x²) erfc(x) on [0, 10.1].
_ERFCX_ABOVE = (0.0325555257231, 0.228155358836, 0.7294617447, 1.23646313054, 1)
_ERFCX_BELOW = (0.0577024521468, 0.40442177724, 1.32135044199, 2.39789330955, 2.36484268916, 1)

# 1 / 2π in five parts of 29 bits, whose products with a float32 are exact, and a rest too small to make a whole turn.
_TURN_BITS = 0x28BE60DB9391054A7F09D5F47D4D377036D8A5664F10E4107F
_TURN_PARTS = [math.ldexp((_TURN_BITS >> shift) % 2**29, shift - 200) for shift in range(169, 52, -29)]
_TURN_REST = math.ldexp(_TURN_BITS % 2**53, -200)


def logarithm(x: Expr, base: int) -> Expr:
    """Exact where x is a power of the base."""
    n, f = (part.convert(FLOAT64) for part in split_exponent(x))
    s = f / (f + 2)
    fraction = s * polynomial(s * s, [coefficient / math.log(base) for coefficient in _TWICE_ATANH])
    return as_logarithm(n.op("muladd", math.log(2, base), fraction).convert(FLOAT32), x)


def erfc(x: Expr) -> Expr:
    size = at_most(x.op("abs"), 10.1).convert(FLOAT64)
    exponent = size * size * -math.log2(math.e)
    rounded = exponent + (_ROUNDER + 1023)
    scale = rounded.bitcast(INT64).op("shift_left", 52).bitcast(FLOAT64)
    bell = polynomial(exponent - (rounded - (_ROUNDER + 1023)), _EXP2) * scale
    tail = (polynomial(size, _ERFCX_ABOVE) / polynomial(size, _ERFCX_BELOW) * bell).convert(FLOAT32)
    return x.op("lt", 0).select(Const(2, FLOAT32) - tail, tail)


def _sine(x: Expr, ahead: float) -> Expr:
    """sin(|x| + 2π · ahead), for any finite x."""
    size = x.op("abs").convert(FLOAT64)
    turns = [product - product.op("round_even") for product in (size * part for part in _TURN_PARTS)]
    rounded = sum(turns[1:], turns[0]).op("muladd", 2, 2 * ahead) + _ROUNDER
    # With the nearest half turn taken off first, and the large parts before the small, what cancels does so exactly.
    offset = size.op("muladd", _TURN_REST, sum(turns, (rounded - _ROUNDER).op("muladd", -0.5, ahead)))
    odd = rounded.bitcast(INT64).op("shift_left", 63)
    value = offset * polynomial(offset * offset, _SINE)
    return value.bitcast(INT64).op("xor", odd).bitcast(FLOAT64).convert(FLOAT32)


def sin(x: Expr) -> Expr:
    return times_sign(_sine(x, 0), x)


def cos(x: Expr) -> Expr:
    return _sine(x, 0.25)
