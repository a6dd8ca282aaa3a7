"""Comparing values, and choosing between them."""

import math

from keel._core.array import Array, ArrayLike, as_array
from keel._primitives import arithmetic, elementwise, views
from keel._primitives.complexes import imag_p, real_p
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import align
from keel._primitives.rules import check_dtypes
from keel.lax._operands import apply, arrays

__all__ = [
    "clamp", "eq", "ge", "gt", "is_finite", "le", "lt", "max", "min", "ne", "select", "select_n",
]  # fmt: skip


def eq(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.eq_p, x, y)


def ne(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.ne_p, x, y)


def lt(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.lt_p, x, y)


def le(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(elementwise.le_p, x, y)


def gt(x: ArrayLike, y: ArrayLike) -> Array:
    return lt(y, x)


def ge(x: ArrayLike, y: ArrayLike) -> Array:
    return le(y, x)


def is_finite(x: ArrayLike) -> Array:
    x = as_array(x)
    check_dtypes("is_finite", [x.type], "f")
    return arithmetic.abs_p(x) < math.inf


@moves_keys("on_true", "on_false")
def select(pred: ArrayLike, on_true: ArrayLike, on_false: ArrayLike) -> Array:
    return elementwise.select_p(as_array(pred), *arrays(on_true, on_false))


@moves_keys("cases")
def select_n(which: ArrayLike, *cases: ArrayLike) -> Array:
    """`cases[which]`, element by element. An index out of range takes the nearest case."""
    index = as_array(which)
    check_dtypes("The index of select_n", [index.type], "biu")
    if not cases or (index.kind == "b" and len(cases) > 2):
        raise ValueError(f"select_n needs a case, and at most two for a boolean index, but got {len(cases)}.")
    result, *others = arrays(*cases)
    for position, case in enumerate(others):
        result = elementwise.select_p(index > position, case, result)
    return views.broadcast(result, elementwise.common_shape("select_n", [index.type, result.type]), ())


def precedes(x: Array, y: Array, *, or_equal: bool = False) -> Array:
    """x < y for complex numbers, which are ordered by their real parts and then by their imaginary ones."""
    first, second = real_p(x), real_p(y)
    return select(first == second, (le if or_equal else lt)(imag_p(x), imag_p(y)), first < second)


def extreme(x: Array, y: Array, *, highest: bool) -> Array:
    """The maximum or the minimum of aligned operands of one dtype."""
    if x.kind != "c":
        return (arithmetic.max_p if highest else arithmetic.min_p)(x, y)
    return select((precedes(y, x) if highest else precedes(x, y)) | (x != x), x, y)


def max(x: ArrayLike, y: ArrayLike) -> Array:
    return extreme(*align(*arrays(x, y)), highest=True)


def min(x: ArrayLike, y: ArrayLike) -> Array:
    return extreme(*align(*arrays(x, y)), highest=False)


def clamp(min: ArrayLike, x: ArrayLike, max: ArrayLike) -> Array:
    low, x, high = arrays(min, x, max)
    return extreme(extreme(x, low, highest=True), high, highest=False)
