"""float32 functions as branch-free arithmetic, which vectorises where a call to libm cannot.

Each is within 3 ULP of the exact value, subnormals included, whether or not `muladd` rounds its product. Each gives
what libm gives for NaN, infinities and signed zeros.
"""

import math
from collections.abc import Callable

from keel._compiler.cpu import wide_approximations as wide
from keel._compiler.cpu.formulas import (
    ROUNDER,
    as_logarithm,
    at_most,
    between,
    f32,
    polynomial,
    split_exponent,
    times_sign,
)
from keel._core.dtypes import FLOAT32, FLOAT64, INT32
from keel._core.loops import Const, Expr, Op

_LN2 = math.log(2)
# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = _LN2 - _LN2_HIGH

# Minimax fits, in which each coefficient was rounded to float32 before those of higher powers were fitted.
_EXP = (0.0082625, 0.041898523, 0.16668175, 0.49999145, 0.99999946, 1)  # On |r| ≤ ln 2 / 2, as are the next two.
_FINER_EXP = (0.0013821174, 0.008368666, 0.04166826, 0.16666521, 0.49999994, 1, 1)
_EXPM1 = (0.0013870327, 0.008366256, 0.04166744, 0.16666546, 0.49999997)  # (eʳ − 1 − r) / r²
_EXP2 = (0.0013224551, 0.009671721, 0.05550896, 0.24022238, 0.6931468, 1)  # On |r| ≤ ½.
_TANH = (0.13110621, -0.33331272)  # (tanh r − r) / r³ in r², on |r| ≤ ln 2 / 4.
_ERF = (
    1.1510988e-08, -1.0808327e-07, 1.6882314e-06, 6.212386e-06, 0.00012785768,
    0.0012249375, 0.011212275, 0.07130378, 0.3032869,
)  # fmt: skip


def _nearest(x: Expr, factor: float, bias: int) -> tuple[Expr, Expr]:
    """The integer n nearest to factor · x as a float, and an int32 whose low bits are n + bias."""
    rounded = x + (ROUNDER + bias) if factor == 1 else x.op("muladd", factor, ROUNDER + bias)
    return rounded - (ROUNDER + bias), rounded.bitcast(INT32)


def _as_exponent(bits: Expr) -> Expr:
    return bits.op("shift_left", 23).bitcast(FLOAT32)


def _plus_ln2s(x: Expr, n: Expr, sign: int) -> Expr:
    return n.op("muladd", sign * _LN2_LOW, n.op("muladd", sign * _LN2_HIGH, x))


def _scaled(y: Expr, bits: Expr) -> Expr:
    """2ⁿ y from the bits of n + 254. 2ⁿ alone may be out of range where the result is not, so it goes in two halves."""
    half = bits.op("shift_left", 22).op("and", 0x7F800000)
    return y * half.bitcast(FLOAT32) * (bits.op("shift_left", 23) - half).bitcast(FLOAT32)


def _exp(x: Expr) -> Expr:
    x = between(x, -104, 89)
    n, bits = _nearest(x, 1 / _LN2, 254)
    return _scaled(polynomial(_plus_ln2s(x, n, -1), _EXP), bits)


def _exp2(x: Expr) -> Expr:
    x = between(x, -151, 128)
    n, bits = _nearest(x, 1, 254)
    return _scaled(polynomial(x - n, _EXP2), bits)


def _expm1(x: Expr) -> Expr:
    inside = between(x, -20, 89)
    n, bits = _nearest(inside, 1 / _LN2, 126)
    r, half_scale = _plus_ln2s(inside, n, -1), _as_exponent(bits)
    q = (r * r).op("muladd", polynomial(r, _EXPM1), r)
    return x.op("abs").op("lt", 2**-25).select(x, half_scale.op("muladd", q, half_scale - 0.5) * 2)


def _logistic(x: Expr) -> Expr:
    """With x = r − n ln 2, it is eʳ / (eʳ + 2ⁿ). Both terms are 2³⁰ times smaller, which keeps 2ⁿ in range."""
    x = between(x, -104, 18)
    n, bits = _nearest(x, -1 / _LN2, 127 - 30)
    grown = polynomial(_plus_ln2s(x, n, 1), [coefficient * 2**-30 for coefficient in _FINER_EXP])
    return grown / (grown + _as_exponent(bits))


def _tanh(x: Expr) -> Expr:
    """The addition theorem for |x| = r + n ln 2 / 2, where the second part's tanh is (2ⁿ − 1) / (2ⁿ + 1).

    ln 2 needs no second part: where n is large enough for its error to show in r, tanh is too flat to mind.
    """
    size = at_most(x.op("abs"), 9.1)
    n, bits = _nearest(size, 2 / _LN2, 127)
    r, scale = n.op("muladd", -_LN2 / 2, size), _as_exponent(bits)
    square, less, more = r * r, scale - 1, scale + 1
    t = (r * square).op("muladd", polynomial(square, _TANH), r)
    return times_sign(more.op("muladd", t, less) / less.op("muladd", t, more), x)


def _erf(x: Expr) -> Expr:
    """u / √(u² + π/4) for an odd polynomial u. The nearer that is to ±1, the less an error in u matters."""
    x = between(x, -4.5, 4.5)
    square = x * x
    u = (x * square).op("muladd", polynomial(square, _ERF), x)
    return u / u.op("muladd", u, math.pi / 4).op("sqrt")


def _log(x: Expr) -> Expr:
    # log(1 + f) = 2 atanh(s) = f − s (f − rest).
    n, f = split_exponent(x)
    s = f / (f + 2)
    square = s * s
    rest = square * polynomial(square, [2 / 9, 2 / 7, 2 / 5, 2 / 3])
    return as_logarithm(n.op("muladd", _LN2_HIGH, n.op("muladd", _LN2_LOW, s.op("muladd", rest - f, f))), x)


def _log1p(x: Expr) -> Expr:
    # The factor undoes the rounding of 1 + x.
    shifted = x + 1
    factor = shifted.op("eq", x).select(f32(1), x / (shifted - 1))
    return shifted.op("eq", 1).select(x, _log(shifted) * factor)


_FUNCTIONS: dict[str, Callable[[Expr], Expr]] = {
    "exp": _exp,
    "exp2": _exp2,
    "expm1": _expm1,
    "logistic": _logistic,
    "tanh": _tanh,
    "erf": _erf,
    "erfc": wide.erfc,
    "log": _log,
    "log1p": _log1p,
    "log2": lambda x: wide.logarithm(x, 2),
    "log10": lambda x: wide.logarithm(x, 10),
    "sin": wide.sin,
    "cos": wide.cos,
}


def approximate(expr: Expr) -> Expr:
    """The form in which the CPU computes an expression. For `loops.rewrite`."""
    if not isinstance(expr, Op):
        return expr
    if expr.dtype == FLOAT32 and expr.name in _FUNCTIONS:
        return _FUNCTIONS[expr.name](*expr.args)
    if expr.dtype == FLOAT64 and expr.name == "logistic":  # libm has no such function.
        return Const(1, FLOAT64) / (expr.args[0].op("neg").op("exp") + 1)
    return expr
