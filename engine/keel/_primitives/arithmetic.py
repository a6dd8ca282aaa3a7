"""Arithmetic and bitwise primitives. Integers wrap around, and no input is undefined."""

from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, scalar
from keel._core.dtypes import NDArray
from keel._core.loops import Const, Expr
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives.elementwise import convert, elementwise, select_p
from keel._primitives.rules import MaybeLinear, one_factor

NUMBERS = "iufc"


def _same(tangent: Array, *_: Array) -> Array:
    return tangent


def _negated(tangent: Array, *_: Array) -> Array:
    return -tangent


neg_p = elementwise("neg", NUMBERS, 1, np.negative, _negated, transpose=lambda ct, x: [-ct])
add_p = elementwise("add", NUMBERS, 2, np.add, _same, _same, transpose=lambda ct, x, y: [ct, ct])
sub_p = elementwise("sub", NUMBERS, 2, np.subtract, _same, _negated, transpose=lambda ct, x, y: [ct, -ct])


def _mul_transpose(ct: Array, x: Any, y: Any) -> list[Array | None]:
    return [ct * y, None] if isinstance(x, ArrayType) else [None, x * ct]


mul_p = elementwise(
    "mul", NUMBERS, 2, np.multiply, lambda t, _, x, y: t * y, lambda t, _, x, y: x * t, transpose=_mul_transpose
)
mul_p.is_linear = one_factor


def _rem_value(x: NDArray, y: NDArray) -> Any:
    """The remainder has the sign of x. For integers, x rem 0 is x."""
    return np.fmod(x, y) if dtypes.kind(x.dtype) == "f" else np.where(y == 0, x, np.fmod(x, y))


def _div_value(x: NDArray, y: NDArray) -> Any:
    """Integers round towards zero, and x / 0 has all its bits set."""
    if x.dtype.kind not in "iu":
        return np.divide(x, y)
    return np.where(y == 0, ~np.zeros((), x.dtype), (x - np.fmod(x, y)) // y)


def _div_transpose(ct: Array, x: MaybeLinear, y: Array) -> list[Array | None]:
    return [ct / y, None]


div_p = elementwise(
    "div", NUMBERS, 2, _div_value, lambda t, _, x, y: t / y, lambda t, z, x, y: t * (-z / y), transpose=_div_transpose
)
div_p.is_linear = lambda chosen: not chosen[1]
rem_p = elementwise("rem", "iuf", 2, _rem_value, _same, lambda t, z, x, y: t * round_p((z - x) / y))


def _share(t: Array, result: Array, mine: Array, other: Array) -> Array:
    """The tangent of max or min that comes from one operand. A tie is shared equally."""
    half, one = scalar(0.5, t.dtype, weak=t.weak_type), scalar(1, t.dtype, weak=t.weak_type)
    return t * (convert(mine == result, t.dtype, weak=t.weak_type) * select_p(other == result, half, one))


max_p = elementwise("max", "biuf", 2, np.maximum, _share, lambda t, z, x, y: _share(t, z, y, x))
min_p = elementwise("min", "biuf", 2, np.minimum, _share, lambda t, z, x, y: _share(t, z, y, x))


def _sign_lower(x: Expr) -> Expr:
    zero = Const(0, x.dtype)
    negative = x if x.kind == "u" else x.op("lt", 0).select(Const(-1, x.dtype), x)
    return zero.op("lt", x).select(Const(1, x.dtype), negative)


abs_p = elementwise("abs", "if", 1, np.abs, lambda t, _, x: select_p(x >= 0, t, -t))
sign_p = elementwise("sign", "iuf", 1, lambda x: np.where(x == 0, x, np.sign(x)), emit=_sign_lower)
floor_p = elementwise("floor", "f", 1, np.floor)
ceil_p = elementwise("ceil", "f", 1, np.ceil)
round_p: Primitive = elementwise("round_even", "f", 1, np.rint)

not_p = elementwise("not", "biu", 1, np.invert)
and_p = elementwise("and", "biu", 2, np.bitwise_and)
or_p = elementwise("or", "biu", 2, np.bitwise_or)
xor_p = elementwise("xor", "biu", 2, np.bitwise_xor)

# The count is read as unsigned, and a count of the width or more shifts every bit out. A right shift of a signed
# integer repeats its sign bit.
shift_left_p = elementwise("shift_left", "iu", 2, np.left_shift)
shift_right_p = elementwise("shift_right", "iu", 2, np.right_shift)


def _population_value(x: NDArray) -> Any:
    # NumPy counts the bits of a negative number's absolute value.
    return np.bitwise_count(x.astype(dtypes.as_dtype(f"uint{x.itemsize * 8}"))).astype(x.dtype)


def _population_lower(x: Expr) -> Expr:
    """Neighbouring fields of 1, 2, 4, … bits add up their counts."""
    width = x.dtype.itemsize * 8
    counts, field = x.convert(dtypes.as_dtype(f"uint{width}")), 1
    while field < width:
        mask = (2**width - 1) // (2**field + 1)
        counts = counts.op("and", mask) + counts.op("shift_right", field).op("and", mask)
        field *= 2
    return counts.convert(x.dtype)


population_count_p = elementwise("population_count", "iu", 1, _population_value, emit=_population_lower)

gcd_p = elementwise("gcd", "iu", 2, np.gcd)
gcd_p.lower = None  # A kernel has no loop whose length depends on data.
