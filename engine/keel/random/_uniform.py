"""Evenly spread bits, floats and integers, and coin tosses."""

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, HostArray, as_array, scalar, type_of
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import ShapeLike, as_shape
from keel.random._arguments import is_precise, parameters, result_dtype, result_shape
from keel.random._fused import fused_multiply_add
from keel.random._keys import Key, random_words, split

__all__ = ["bernoulli", "bits", "rademacher", "randint", "uniform"]


def _unsigned(dtype: DType) -> DType:
    return np.dtype(f"uint{dtype.itemsize * 8}")


def bits(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Unsigned integers in which every bit is random."""
    wanted = result_dtype("bits", dtype, "u")
    first, second = random_words(key, as_shape(shape))
    if wanted.itemsize == 8:
        return (first.astype(wanted) << 32) | second.astype(wanted)
    return (first ^ second).astype(wanted)


def unit_uniform(key: Key, shape: ShapeLike, dtype: DType) -> Array:
    """`uniform` over [0, 1), for a dtype that is known to be a float. The values are multiples of its epsilon."""
    unsigned, places = _unsigned(dtype), dtypes.finfo(dtype).nmant
    source = dtypes.UINT8 if places < 8 else unsigned
    digits = (bits(key, shape, source) >> (source.itemsize * 8 - places)).astype(unsigned)
    # Random digits under the exponent of 1.0 make a float in [1, 2).
    return lax.bitcast_convert_type(digits | np.ones((), dtype).view(unsigned), dtype) - 1


def _differ_by_a_power_of_two(low: Array, high: Array) -> bool:
    """Whether that is known, as for the default bounds. A product with the difference is then exact."""
    if not isinstance(low, HostArray) or not isinstance(high, HostArray):
        return False
    with np.errstate(all="ignore"):
        return bool(np.all(np.frexp(high.data - low.data)[0] == 0.5))


def uniform(
    key: Key, shape: ShapeLike = (), dtype: DTypeLike = None, minval: ArrayLike = 0.0, maxval: ArrayLike = 1.0
) -> Array:
    """Floats spread evenly over [minval, maxval)."""
    wanted = result_dtype("uniform", dtype)
    shape, (low, high) = parameters("uniform", shape, wanted, minval, maxval)
    unit, width = unit_uniform(key, shape, wanted), high - low
    # To equal JAX's, the product is rounded in 16 bits and not in more.
    plain = wanted in dtypes.HALVES or _differ_by_a_power_of_two(low, high)
    return knp.maximum(low, unit * width + low if plain else fused_multiply_add(unit, width, low))


def _bound(value: ArrayLike, dtype: DType) -> tuple[Array, Array]:
    """The nearest integer of `dtype`, and whether `value` is above them all."""
    limits = np.iinfo(dtype)
    if isinstance(value, int):
        return scalar(min(max(value, limits.min), limits.max), dtype), as_array(value > limits.max)
    x = as_array(value)
    x = x if x.kind in "iu" else x.astype(int)
    own = np.iinfo(x.dtype)
    lowest, highest = scalar(max(limits.min, own.min), x.dtype), scalar(min(limits.max, own.max), x.dtype)
    return knp.clip(x, lowest, highest).astype(dtype), x > highest


def randint(key: Key, shape: ShapeLike, minval: ArrayLike, maxval: ArrayLike, dtype: DTypeLike = None) -> Array:
    """Integers from the part of [minval, maxval) that `dtype` holds. An empty range gives `minval`.

    They are remainders of random words, so chances differ by up to 1 part in 2³² / (maxval − minval), or in 2⁶⁴ / that.
    """
    if dtype is not None and dtypes.kind(dtypes.canonical(dtype)) not in "iu":
        raise TypeError(f"randint makes integers, not {dtypes.as_dtype(dtype)}. Convert its result with .astype.")
    wanted = result_dtype("randint", dtype, "iu")
    (low, _), (high, beyond) = _bound(minval, wanted), _bound(maxval, wanted)
    shape = result_shape("randint", shape, low.shape, high.shape)
    word = _unsigned(wanted) if wanted.itemsize == 8 else dtypes.UINT32
    start = low.astype(word)
    # A span of every word wraps round to 0, and a remainder by 0 is the word itself.
    span = knp.where(high < low, 1, knp.where((high == low) & ~beyond, 1, high.astype(word) - start + beyond))
    span = knp.broadcast_to(span, shape) if span.shape else span
    upper, lower = (lax.rem(bits(part, shape, word), span) for part in split(key))
    root = lax.rem(scalar(1 << (word.itemsize * 4), word), span)
    return (start + lax.rem(upper * lax.rem(root * root, span) + lower, span)).astype(wanted)


def bernoulli(key: Key, p: ArrayLike = 0.5, shape: ShapeLike | None = None, mode: str = "low") -> Array:
    """Booleans that are true with probability `p`. The mode "high" is for a `p` near or below its dtype's epsilon."""
    chance = type_of(p)
    if chance.kind != "f":
        raise TypeError(f"bernoulli takes a float probability, but got {chance.dtype}.")
    shape = result_shape("bernoulli", shape, chance.shape)
    if not is_precise("bernoulli", mode):
        return unit_uniform(key, shape, chance.dtype) < p
    coarse, fine = unit_uniform(key, (2, *shape), chance.dtype)
    return fine * float(dtypes.finfo(chance.dtype).eps) < p - coarse


def rademacher(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """−1 or 1, with equal chances."""
    wanted = dtypes.canonical(int if dtype is None else dtype)
    return (2 * bernoulli(key, 0.5, shape).astype(wanted) - 1).astype(wanted)
