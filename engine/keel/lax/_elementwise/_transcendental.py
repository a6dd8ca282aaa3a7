"""Transcendental and special functions. `accuracy` is a hint that keel has no use for: each is exact to rounding."""

from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._primitives import error_functions, exponential, special, trigonometric
from keel._primitives.promotion import cast
from keel._primitives.widening import narrow, widen
from keel.lax._operands import apply, arrays

__all__ = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "bessel_i0e", "bessel_i1e", "cbrt", "cos", "cosh",
    "digamma", "erf", "erf_inv", "erfc", "exp", "exp2", "expm1", "lgamma", "log", "log1p", "logistic", "polygamma",
    "pow", "rsqrt", "sin", "sinh", "sqrt", "tan", "tanh",
]  # fmt: skip


def sqrt(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.sqrt_p(as_array(x))


def cbrt(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.cbrt_p(as_array(x))


def exp(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.exp_p(as_array(x))


def exp2(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.exp2_p(as_array(x))


def expm1(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.expm1_p(as_array(x))


def log(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.log_p(as_array(x))


def log1p(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.log1p_p(as_array(x))


def tanh(x: ArrayLike, *, accuracy: object = None) -> Array:
    return exponential.tanh_p(as_array(x))


def logistic(x: ArrayLike, *, accuracy: object = None) -> Array:
    """1 / (1 + e⁻ˣ)."""
    return exponential.logistic_p(as_array(x))


def sin(x: ArrayLike, *, accuracy: object = None) -> Array:
    return trigonometric.sin_p(as_array(x))


def cos(x: ArrayLike, *, accuracy: object = None) -> Array:
    return trigonometric.cos_p(as_array(x))


def tan(x: ArrayLike, *, accuracy: object = None) -> Array:
    return trigonometric.tan_p(as_array(x))


def asin(x: ArrayLike) -> Array:
    return trigonometric.asin_p(as_array(x))


def acos(x: ArrayLike) -> Array:
    return trigonometric.acos_p(as_array(x))


def atan(x: ArrayLike) -> Array:
    return trigonometric.atan_p(as_array(x))


def sinh(x: ArrayLike) -> Array:
    return trigonometric.sinh_p(as_array(x))


def cosh(x: ArrayLike) -> Array:
    return trigonometric.cosh_p(as_array(x))


def asinh(x: ArrayLike) -> Array:
    return trigonometric.asinh_p(as_array(x))


def acosh(x: ArrayLike) -> Array:
    return trigonometric.acosh_p(as_array(x))


def atanh(x: ArrayLike) -> Array:
    return trigonometric.atanh_p(as_array(x))


def erf(x: ArrayLike) -> Array:
    return error_functions.erf_p(as_array(x))


def erfc(x: ArrayLike) -> Array:
    """1 − erf(x)."""
    return error_functions.erfc_p(as_array(x))


def erf_inv(x: ArrayLike) -> Array:
    return error_functions.erf_inv_p(as_array(x))


def lgamma(x: ArrayLike) -> Array:
    """log |Γ(x)|."""
    return special.lgamma_p(as_array(x))


def digamma(x: ArrayLike) -> Array:
    """The derivative of `lgamma`."""
    return special.digamma_p(as_array(x))


def rsqrt(x: ArrayLike, *, accuracy: object = None) -> Array:
    x = as_array(x)
    return narrow(1 / sqrt(widen(x)), x)


def pow(x: ArrayLike, y: ArrayLike) -> Array:
    """xʸ. The exponent may be of an integer dtype."""
    base, exponent = type_of(x), type_of(y)
    if base.kind in "fc" and exponent.kind in "iu":
        y = cast(y, base.dtype, weak=base.weak)
    return apply(exponential.pow_p, x, y)


def atan2(x: ArrayLike, y: ArrayLike) -> Array:
    """The angle of the point that is `x` up and `y` across."""
    x, y = arrays(x, y)
    if x.kind == "c":
        return -1j * log((y + 1j * x) / sqrt(x * x + y * y))
    return apply(trigonometric.atan2_p, x, y)


def polygamma(m: ArrayLike, x: ArrayLike) -> Array:
    """The derivative of order `m` of `digamma`. Both operands are floats."""
    return apply(special.polygamma_p, m, x)


def bessel_i0e(x: ArrayLike) -> Array:
    """I₀(x) · exp(−|x|)."""
    return special.bessel_i_p(as_array(x), order=0, scaled=True)


def bessel_i1e(x: ArrayLike) -> Array:
    """I₁(x) · exp(−|x|)."""
    return special.bessel_i_p(as_array(x), order=1, scaled=True)
