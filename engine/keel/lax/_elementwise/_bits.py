"""Operations on the bits of integers and of floats."""

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DType, DTypeLike
from keel._primitives import arithmetic, reductions, views
from keel._primitives.elementwise import bitcast_p, convert, stop_gradient_p
from keel._primitives.promotion import align
from keel._primitives.rules import check_dtypes
from keel.lax._elementwise._selection import select
from keel.lax._operands import apply, arrays

__all__ = [
    "bitcast_convert_type", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "clz", "nextafter",
    "population_count", "shift_left", "shift_right_arithmetic", "shift_right_logical",
]  # fmt: skip


def integers_like(dtype: DType, *, signed: bool) -> DType:
    """The integer dtype of the same width."""
    return dtypes.as_dtype(f"{'int' if signed else 'uint'}{dtype.itemsize * 8}")


def bits_of(x: Array, *, signed: bool) -> Array:
    return bitcast_p(x, dtype=integers_like(x.dtype, signed=signed))


def bitwise_not(x: ArrayLike) -> Array:
    return apply(arithmetic.not_p, x)


def bitwise_and(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.and_p, x, y)


def bitwise_or(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.or_p, x, y)


def bitwise_xor(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.xor_p, x, y)


def shift_left(x: ArrayLike, y: ArrayLike) -> Array:
    return apply(arithmetic.shift_left_p, x, y)


def _shift_right(x: ArrayLike, y: ArrayLike, *, signed: bool) -> Array:
    x, y = align(*arrays(x, y))
    check_dtypes("A right shift", [x.type, y.type], "iu")
    dtype = integers_like(x.dtype, signed=signed)
    shifted = arithmetic.shift_right_p(convert(x, dtype), convert(y, dtype))
    return convert(shifted, x.dtype, weak=x.weak_type and y.weak_type)


def shift_right_arithmetic(x: ArrayLike, y: ArrayLike) -> Array:
    """Copies of the top bit come in from the left."""
    return _shift_right(x, y, signed=True)


def shift_right_logical(x: ArrayLike, y: ArrayLike) -> Array:
    """Zeros come in from the left."""
    return _shift_right(x, y, signed=False)


def population_count(x: ArrayLike) -> Array:
    """How many bits are set."""
    return apply(arithmetic.population_count_p, x)


def clz(x: ArrayLike) -> Array:
    """How many zeros stand before the first bit that is set."""
    x = as_array(x)
    check_dtypes("clz", [x.type], "iu")
    for doubling in range((x.itemsize * 8).bit_length() - 1):
        x = x | (x >> 2**doubling)
    return population_count(~x)


def nextafter(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The float next to `x1` in the direction of `x2`. Its derivative is 0."""
    x, goal = align(*map(stop_gradient_p, arrays(x1, x2)))
    check_dtypes("nextafter", [x.type, goal.type], "f")
    # Read as integers, the floats of one sign are in the order of their magnitudes.
    bits = bits_of(x, signed=True)
    moved = select((x < goal) == (x > 0), bits + 1, bits - 1)
    least = (bits_of(goal, signed=True) & dtypes.extreme(bits.dtype, highest=False)) | 1
    result = convert(bitcast_p(select(x == 0, least, moved), dtype=x.dtype), x.dtype, weak=x.weak_type)
    return select((x < goal) | (x > goal), result, select(x == x, goal, x))


def bitcast_convert_type(operand: ArrayLike, new_dtype: DTypeLike) -> Array:
    """The same bits, read as another dtype.

    A narrower dtype adds a last axis for the parts of each element, lowest first. A wider one takes that axis away.
    """
    x, dtype = as_array(operand), dtypes.canonical(new_dtype)
    if dtype == x.dtype and x.kind in "bc":
        return x
    if dtype.itemsize == x.itemsize or not {x.kind, dtypes.kind(dtype)} <= set("iuf"):
        return bitcast_p(x, dtype=dtype)
    bits, unsigned = bits_of(x, signed=False), integers_like(dtype, signed=False)
    if dtype.itemsize < x.itemsize:
        shape = (*x.shape, x.itemsize // dtype.itemsize)
        places = views.iota(bits.dtype, shape, x.ndim) * (8 * dtype.itemsize)
        return bitcast_p(convert(views.broadcast(bits, shape, range(x.ndim)) >> places, unsigned), dtype=dtype)
    count = dtype.itemsize // x.itemsize
    if x.shape[-1:] != (count,):
        raise ValueError(f"Reading {x.dtype} as {dtype} needs a last axis of size {count}, but the shape is {x.shape}.")
    places = views.iota(unsigned, x.shape, x.ndim - 1) * (8 * x.itemsize)
    return bitcast_p(reductions.sum_p(convert(bits, unsigned) << places, axes=(x.ndim - 1,)), dtype=dtype)
