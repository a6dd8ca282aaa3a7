"""Rounding, and the parts of floats and of complex numbers."""

import math
import operator
from collections.abc import Callable

from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import INT32, DType
from keel._primitives import arithmetic, complexes, views
from keel._primitives.elementwise import bitcast_p, convert, stop_gradient_p
from keel._primitives.promotion import cast, promote
from keel._primitives.rules import check_dtypes
from keel._primitives.widening import narrow, widen
from keel.lax._elementwise._bits import bits_of, integers_like
from keel.numpy._arguments import no_out
from keel.numpy._logic import isfinite, isinf, isnan
from keel.numpy._math import clip, reals, strong, where
from keel.numpy._trigonometry import arctan2, rad2deg

__all__ = [
    "angle", "around", "ceil", "conj", "conjugate", "copysign", "floor", "frexp", "imag", "ldexp", "modf", "nan_to_num",
    "nextafter", "real", "rint", "round", "signbit", "spacing", "trunc",
]  # fmt: skip


def _on_parts(function: Callable[[Array], Array], x: Array) -> Array:
    """Apply a function of floats to a float, or to each part of a complex number."""
    return lax.complex(function(lax.real(x)), function(lax.imag(x))) if x.kind == "c" else function(x)


def floor(x: ArrayLike, /) -> Array:
    x = as_array(x)
    return x if x.kind in "biu" else arithmetic.floor_p(x)


def ceil(x: ArrayLike, /) -> Array:
    x = as_array(x)
    return x if x.kind in "biu" else arithmetic.ceil_p(x)


def trunc(x: ArrayLike) -> Array:
    """Round towards zero."""
    x = as_array(x)
    return x if x.kind in "biu" else where(x < 0, ceil(x), floor(x))


def rint(x: ArrayLike, /) -> Array:
    """The nearest integer, as a float. A half goes to the even neighbour."""
    x = as_array(x)
    return cast(x, dtypes.default_float()) if x.kind in "biu" else _on_parts(arithmetic.round_p, x)


def _round_to(x: Array, decimals: int) -> Array:
    wide = widen(x)
    scale = 10.0 ** min(abs(decimals), int(math.log10(dtypes.finfo(wide.dtype).max)))
    if decimals < 0:
        return narrow(arithmetic.round_p(wide / scale) * scale, x)
    # A number that overflows when it is scaled has no digits that far down.
    scaled = wide * scale
    return narrow(where(isinf(scaled), lax.stop_gradient(wide), arithmetic.round_p(scaled) / scale), x)


def round(a: ArrayLike, decimals: int = 0, out: None = None) -> Array:
    """Round to `decimals` places. A half goes to the even neighbour."""
    no_out(out)
    x, decimals = as_array(a), operator.index(decimals)
    if x.kind in "fc":
        return _on_parts(lambda part: _round_to(part, decimals), x) if decimals else rint(x)
    if decimals < 0:
        raise TypeError("round cannot round integers to negative decimals. Convert them to floats.")
    return x


def modf(x: ArrayLike, /, out: None = None) -> tuple[Array, Array]:
    """The fraction and the whole part, both with the sign of `x`."""
    no_out(out)
    (x,) = reals("modf", x)
    whole = trunc(x)
    return where(isinf(x), 0, x - whole), whole


def signbit(x: ArrayLike, /) -> Array:
    """Where the sign bit is set, as it is in −0."""
    x = as_array(x)
    check_dtypes("signbit", [x.type], "biuf")
    return (bits_of(x, signed=True) if x.kind == "f" else x) < 0


def copysign(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """|x1|, with the sign of `x2`."""
    x1, x2 = reals("copysign", x1, x2)
    size = lax.abs(x1)
    return where(signbit(x2), -size, size)


def nextafter(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The float next to `x` in the direction of `y`."""
    return lax.nextafter(*promote(x, y, inexact=True))


def spacing(x: ArrayLike, /) -> Array:
    """The step from `x` to the next float that is further from zero."""
    x = stop_gradient_p(*reals("spacing", x))
    return strong(nextafter(x, copysign(math.inf, x)) - x)


def _power_of_two(n: Array, dtype: DType) -> Array:
    """2ⁿ, where that is a normal float."""
    info = dtypes.finfo(dtype)
    biased = convert(n + (info.maxexp - 1), integers_like(dtype, signed=True))
    return convert(bitcast_p(biased << int(info.nmant), dtype=dtype), dtype, weak=True)


def ldexp(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 · 2ˣ², rounded once."""
    (x,), n = reals("ldexp", x1), as_array(x2)
    check_dtypes("The exponent of ldexp", [n.type], "biu")
    result = widen(x)
    info = dtypes.finfo(result.dtype)
    # Three factors span every float. The most extreme comes last, so that only the last product can be rounded.
    left, steps = cast(cast(n, dtypes.FLOAT32), INT32), []  # Going through a float saturates.
    for _ in range(3):
        steps.append(clip(left, info.minexp, info.maxexp - 1))
        left = left - steps[-1]
    for step in reversed(steps):
        result = result * _power_of_two(step, result.dtype)
    return strong(narrow(result, x))


def frexp(x: ArrayLike, /) -> tuple[Array, Array]:
    """(m, n) such that x = m · 2ⁿ and ½ ≤ |m| < 1. Zeros, infinities and NaN have n = 0."""
    (x,) = reals("frexp", x)
    size = lax.abs(widen(x))
    info = dtypes.finfo(size.dtype)
    subnormal = size < float(info.tiny)
    biased = cast(bits_of(where(subnormal, size * 2.0**info.nmant, size), signed=True) >> info.nmant, INT32)
    exponent = where(subnormal, biased - info.nmant, biased) + info.minexp
    exponent = where(isfinite(x) & (x != 0), exponent, 0)
    return ldexp(x, -exponent), exponent


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """Replace NaN and the infinities, by default with 0 and the finite floats that are furthest from it."""

    def replaced(part: Array) -> Array:
        largest = float(dtypes.finfo(part.dtype).max)
        high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
        result = part
        for found, value in (isnan(part), nan), (part == math.inf, high), (part == -math.inf, low):
            result = where(found, cast(value, part.dtype), result)
        return result

    x = as_array(x)
    return _on_parts(replaced, x) if x.kind in "fc" else x


def real(val: ArrayLike, /) -> Array:
    x = as_array(val)
    return lax.real(x) if x.kind == "c" else x


def imag(val: ArrayLike, /) -> Array:
    x = as_array(val)
    return lax.imag(x) if x.kind == "c" else views.full(x.type, 0)


def conjugate(x: ArrayLike, /) -> Array:
    return complexes.conjugate(as_array(x))


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of a complex number, from −π to π, or in degrees."""
    x = cast(z, dtypes.default_float()) if type_of(z).kind in "biu" else z
    radians = arctan2(imag(x), real(x))
    return rad2deg(radians) if deg else radians


around, conj = round, conjugate
