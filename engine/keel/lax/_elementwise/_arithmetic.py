"""Arithmetic, rounding, conversion, and the parts of complex numbers."""

import enum
import operator
from typing import Any

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.pytree import tree_map
from keel._primitives import arithmetic, complexes, elementwise, promotion, views
from keel._primitives.exponential import hypot_p
from keel._primitives.rules import check_dtypes
from keel._primitives.widening import narrow, widen
from keel.lax._elementwise._selection import select
from keel.lax._operands import apply

__all__ = [
    "RoundingMethod", "abs", "add", "ceil", "complex", "conj", "convert_element_type", "div", "floor", "imag",
    "integer_pow", "mul", "neg", "real", "reciprocal", "rem", "round", "sign", "square", "stop_gradient", "sub",
]  # fmt: skip


def neg(x: ArrayLike) -> Array:
    return apply(arithmetic.neg_p, x)


def abs(x: ArrayLike) -> Array:
    x = as_array(x)
    return hypot_p(real(x), imag(x)) if x.kind == "c" else arithmetic.abs_p(x)


def sign(x: ArrayLike) -> Array:
    """x / |x|, and x itself where that is zero."""
    x = as_array(x)
    if x.kind != "c":
        return arithmetic.sign_p(x)
    length = select(x == 0, 1, abs(x))
    return complex(real(x) / length, imag(x) / length)


def floor(x: ArrayLike) -> Array:
    return apply(arithmetic.floor_p, x)


def ceil(x: ArrayLike) -> Array:
    return apply(arithmetic.ceil_p, x)


class RoundingMethod(enum.IntEnum):
    """Where `round` takes a half."""

    AWAY_FROM_ZERO = 0
    TO_NEAREST_EVEN = 1


def round(x: ArrayLike, rounding_method: RoundingMethod = RoundingMethod.AWAY_FROM_ZERO) -> Array:
    x = as_array(x)
    even = arithmetic.round_p(x)
    if RoundingMethod(rounding_method) is RoundingMethod.TO_NEAREST_EVEN:
        return even
    return select(abs(x - even) == 0.5, select(x < 0, floor(x), ceil(x)), even)


def add(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.add_p, x, y)


def sub(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.sub_p, x, y)


def mul(x: ArrayLike, y: ArrayLike, *, out_dtype: DTypeLike = None) -> Array:
    if out_dtype is not None:
        x, y = convert_element_type(x, out_dtype), convert_element_type(y, out_dtype)
    return apply(arithmetic.mul_p, x, y)


def div(x: ArrayLike, y: ArrayLike) -> Array:
    """Integers round towards zero."""
    return apply(arithmetic.div_p, x, y)


def rem(x: ArrayLike, y: ArrayLike) -> Array:
    """The remainder, with the sign of `x`."""
    return apply(arithmetic.rem_p, x, y)


def _by_squaring(x: Array, exponent: int) -> Array:
    if exponent == 1:
        return x
    root = _by_squaring(x, exponent // 2)
    return root * root * x if exponent % 2 else root * root


def integer_pow(x: ArrayLike, y: int) -> Array:
    """xʸ for a fixed integer y, by multiplication."""
    x, exponent = as_array(x), operator.index(y)
    check_dtypes("integer_pow", [x.type], arithmetic.NUMBERS)
    if exponent < 0 and x.kind in "iu":
        raise TypeError(f"Integers cannot be raised to the negative power {exponent}. Convert them to floats.")
    if not exponent:
        return views.full(x.type, 1)
    # Inverting last would overflow in the derivative.
    return narrow(_by_squaring(widen(x), exponent) if exponent > 0 else _by_squaring(1 / widen(x), -exponent), x)


def square(x: ArrayLike) -> Array:
    x = as_array(x)
    return arithmetic.mul_p(x, x)


def reciprocal(x: ArrayLike) -> Array:
    return integer_pow(x, -1)


def complex(x: ArrayLike, y: ArrayLike) -> Array:
    """x + iy."""
    return apply(complexes.complex_p, x, y)


def real(x: ArrayLike) -> Array:
    return complexes.real_p(as_array(x))


def imag(x: ArrayLike) -> Array:
    return complexes.imag_p(as_array(x))


def conj(x: ArrayLike) -> Array:
    """The complex conjugate. A float becomes complex."""
    x = as_array(x)
    check_dtypes("conj", [x.type], "fc")
    return complexes.conjugate(x) if x.kind == "c" else complex(x, 0)


def stop_gradient(x: Any) -> Any:
    """The same pytree, which differentiation takes for a constant."""
    return tree_map(lambda leaf: elementwise.stop_gradient_p(leaf) if isinstance(leaf, Array) else leaf, x)


def convert_element_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """A float becomes an integer by rounding towards zero and saturating. NaN becomes 0."""
    return promotion.cast(operand, dtypes.canonical(new_dtype))
