"""Comparisons, tests of values, and logical and bitwise operations."""

import math
from typing import Any

import numpy as np

import keel
from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._primitives import arithmetic, elementwise, views
from keel._primitives.promotion import align, broadcast_shapes, cast, promote
from keel._primitives.widening import widen
from keel.lax._elementwise._selection import precedes
from keel.numpy._arguments import no_out
from keel.numpy._math import abs, apply, reals
from keel.numpy._ufunc_methods import ufunc

__all__ = [
    "allclose", "array_equal", "array_equiv", "bitwise_and", "bitwise_count", "bitwise_invert", "bitwise_left_shift",
    "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "equal", "greater", "greater_equal", "invert",
    "isclose", "iscomplex", "iscomplexobj", "isfinite", "isinf", "isnan", "isneginf", "isposinf", "isreal", "isrealobj",
    "left_shift", "less", "less_equal", "logical_and", "logical_not", "logical_or", "logical_xor", "not_equal",
    "right_shift",
]  # fmt: skip


def equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(elementwise.eq_p, x, y)


def not_equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(elementwise.ne_p, x, y)


def less(x: ArrayLike, y: ArrayLike, /) -> Array:
    """x < y. Complex numbers are ordered by their real parts, and then by their imaginary ones."""
    x, y = align(*promote(x, y))
    return precedes(x, y) if x.kind == "c" else elementwise.lt_p(x, y)


def less_equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    x, y = align(*promote(x, y))
    return precedes(x, y, or_equal=True) if x.kind == "c" else elementwise.le_p(x, y)


def greater(x: ArrayLike, y: ArrayLike, /) -> Array:
    return less(y, x)


def greater_equal(x: ArrayLike, y: ArrayLike, /) -> Array:
    return less_equal(y, x)


def _everywhere(answer: bool, x: Array) -> Array:
    return views.broadcast(as_array(answer), x.shape, ())


def isnan(x: ArrayLike, /) -> Array:
    x = as_array(x)
    return elementwise.ne_p(x, x)


def isinf(x: ArrayLike, /) -> Array:
    x = as_array(x)
    if x.kind == "c":
        return isinf(lax.real(x)) | isinf(lax.imag(x))
    return abs(x) == math.inf if x.kind == "f" else _everywhere(False, x)


def isfinite(x: ArrayLike, /) -> Array:
    x = as_array(x)
    if x.kind == "c":
        return isfinite(lax.real(x)) & isfinite(lax.imag(x))
    return lax.is_finite(x) if x.kind == "f" else _everywhere(True, x)


def isposinf(x: ArrayLike, /, out: None = None) -> Array:
    no_out(out)
    return equal(reals("isposinf", x)[0], math.inf)


def isneginf(x: ArrayLike, /, out: None = None) -> Array:
    no_out(out)
    return equal(reals("isneginf", x)[0], -math.inf)


def iscomplex(x: ArrayLike) -> Array:
    """Where the imaginary part is not zero."""
    x = as_array(x)
    return lax.imag(x) != 0 if x.kind == "c" else _everywhere(False, x)


def isreal(x: ArrayLike) -> Array:
    return invert(iscomplex(x))


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype is complex, whatever the values are."""
    if isinstance(x, list | tuple):
        return any(map(iscomplexobj, x))
    return bool(np.iscomplexobj(x))


def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-05, atol: ArrayLike = 1e-08, equal_nan: bool = False
) -> Array:
    """Where |a − b| ≤ atol + rtol · |b|. An infinity is close only to itself."""
    a, b = map(widen, promote(a, b, inexact=True))
    close = (a == b) | (isfinite(b) & (abs(a - b) <= abs(b) * rtol + atol))
    return close | (isnan(a) & isnan(b)) if equal_nan else close


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-05, atol: ArrayLike = 1e-08, equal_nan: bool = False
) -> Array:
    return keel.numpy.all(isclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Array:
    """Whether the shapes and all the elements are equal."""
    x, y = keel.numpy.asarray(a1), keel.numpy.asarray(a2)
    if x.shape != y.shape:
        return as_array(False)
    return keel.numpy.all((x == y) | (isnan(x) & isnan(y)) if equal_nan else x == y)


def array_equiv(a1: Any, a2: Any) -> Array:
    """Whether the two broadcast together, and all their elements are then equal."""
    x, y = keel.numpy.asarray(a1), keel.numpy.asarray(a2)
    try:
        broadcast_shapes(x.shape, y.shape)
    except ValueError:
        return as_array(False)
    return keel.numpy.all(x == y)


def _truth(x: ArrayLike) -> Array:
    return cast(x, dtypes.BOOL)


def logical_not(x: ArrayLike, /) -> Array:
    return invert(_truth(x))


@ufunc(True)
def logical_and(x: ArrayLike, y: ArrayLike, /) -> Array:
    return bitwise_and(_truth(x), _truth(y))


@ufunc(False)
def logical_or(x: ArrayLike, y: ArrayLike, /) -> Array:
    return bitwise_or(_truth(x), _truth(y))


@ufunc(False)
def logical_xor(x: ArrayLike, y: ArrayLike, /) -> Array:
    return bitwise_xor(_truth(x), _truth(y))


def invert(x: ArrayLike, /) -> Array:
    return apply(arithmetic.not_p, x)


@ufunc(-1)
def bitwise_and(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.and_p, x, y)


@ufunc(0)
def bitwise_or(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.or_p, x, y)


@ufunc(0)
def bitwise_xor(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.xor_p, x, y)


def left_shift(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.shift_left_p, x, y, numeric=True)


def right_shift(x: ArrayLike, y: ArrayLike, /) -> Array:
    return apply(arithmetic.shift_right_p, x, y, numeric=True)


def bitwise_count(x: ArrayLike, /) -> Array:
    """How many bits of |x| are set, as uint8."""
    return cast(lax.population_count(abs(*promote(x, numeric=True))), dtypes.UINT8)


bitwise_not = bitwise_invert = invert
bitwise_left_shift, bitwise_right_shift = left_shift, right_shift
