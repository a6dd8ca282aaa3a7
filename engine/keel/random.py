"""Random numbers from explicit keys, under the names of `jax.random`. The same key gives the same bits as in JAX.

A key is never used up: the same key always gives the same numbers. Use `split` or `fold_in` to get new ones.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias, TypeVar, cast

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, scalar, type_of
from keel._core.dtypes import UINT32, DType, DTypeLike, NDArray
from keel._core.keys import KeyArray
from keel._core.types import Shape, ShapeLike, as_shape
from keel._primitives.threefry import threefry_p

__all__ = [
    "Key", "KeyArray", "PRNGKey", "bernoulli", "bits", "fold_in", "key", "key_data", "normal", "split",
    "truncated_normal", "uniform", "wrap_key_data",
]  # fmt: skip


Key: TypeAlias = KeyArray | Array | NDArray
"""What `key` or `PRNGKey` returns."""

K = TypeVar("K", bound=Key)


def PRNGKey(seed: ArrayLike) -> Array:
    """A key as its two uint32 words."""
    if type(seed) is int:
        seed = np.int64(seed)
    value = as_array(seed)
    if value.shape or value.kind not in "iu":
        raise TypeError(f"A seed must be one integer, but got {value.type}.")
    high = value >> 32 if value.dtype.itemsize == 8 else knp.zeros_like(value)
    return knp.stack([high.astype(UINT32), value.astype(UINT32)])


def key(seed: ArrayLike) -> KeyArray:
    return KeyArray(PRNGKey(seed))


def key_data(keys: Key) -> Array:
    """The uint32 words of keys, along a last axis of size 2."""
    if isinstance(keys, KeyArray):
        return keys._words
    if not isinstance(keys, Array | np.ndarray) or keys.dtype != UINT32 or keys.shape[-1:] != (2,):
        raise TypeError(f"Expected a key, but got {keys!r}. Make one with keel.random.key(seed).")
    return as_array(keys)


def wrap_key_data(key_bits_array: Array | NDArray) -> KeyArray:
    return KeyArray(key_data(key_bits_array))


def _encrypt(key: Key, high: Array, low: Array) -> list[Array]:
    words = key_data(key)
    if words.ndim != 1:
        raise ValueError(f"Expected one key, but got an array of shape {words.shape[:-1]}. Index it, or use vmap.")
    blocks: list[Array] = threefry_p.bind(words[0], words[1], high, low)
    return blocks


def _blocks(key: Key, shape: Shape) -> list[Array]:
    """Each element's own 64 random bits: the encryption of its position in row-major order."""
    size = math.prod(shape)
    if size > 1 << 32:
        raise ValueError(f"One key can give at most 2³² values at once, but shape {shape} has {size}.")
    return _encrypt(key, scalar(0, UINT32), lax.iota(UINT32, size).reshape(shape))


def _like(key: K, blocks: Sequence[Array]) -> K:
    words = knp.stack(blocks, axis=-1)
    return cast(K, KeyArray(words) if isinstance(key, KeyArray) else words)


def split(key: K, num: ShapeLike = 2) -> K:
    """`num` independent keys."""
    return _like(key, _blocks(key, as_shape(num)))


def fold_in(key: K, data: ArrayLike) -> K:
    """A new key for each 32-bit integer `data`, such as the number of a step."""
    word = lax.convert_element_type(data, UINT32) if type(data) is int else as_array(data)
    if word.shape or word.kind not in "iu":
        raise TypeError(f"fold_in takes one integer, but got {word.type}.")
    return _like(key, _encrypt(key, scalar(0, UINT32), word.astype(UINT32)))


def bits(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Unsigned integers in which every bit is random."""
    wanted = dtypes.canonical("uint64" if dtype is None else dtype)
    if dtypes.kind(wanted) != "u":
        raise ValueError(f"bits makes unsigned integers, not {wanted}.")
    first, second = _blocks(key, as_shape(shape))
    if wanted.itemsize == 8:
        return (first.astype(wanted) << 32) | second.astype(wanted)
    return (first ^ second).astype(wanted)


def _float_dtype(dtype: DTypeLike, name: str) -> DType:
    wanted = dtypes.canonical(float if dtype is None else dtype)
    if dtypes.kind(wanted) != "f":
        raise ValueError(f"{name} makes floats, not {wanted}.")
    return wanted


def uniform(
    key: Key, shape: ShapeLike = (), dtype: DTypeLike = None, minval: ArrayLike = 0.0, maxval: ArrayLike = 1.0
) -> Array:
    """Floats spread evenly over [minval, maxval)."""
    wanted = _float_dtype(dtype, "uniform")
    unsigned, layout = np.dtype(f"uint{wanted.itemsize * 8}"), np.finfo(wanted)
    # Random digits under the exponent of 1.0 make a float in [1, 2).
    digits = bits(key, shape, unsigned) >> (layout.bits - layout.nmant)
    unit = lax.bitcast_convert_type(digits | np.ones((), wanted).view(unsigned), wanted) - 1
    low, high = knp.asarray(minval, wanted), knp.asarray(maxval, wanted)
    return knp.broadcast_to(knp.maximum(low, unit * (high - low) + low), unit.shape)


def normal(key: Key, shape: ShapeLike = (), dtype: DTypeLike = None) -> Array:
    """Floats from the standard normal distribution."""
    wanted = _float_dtype(dtype, "normal")
    above_minus_one = np.nextafter(wanted.type(-1), wanted.type(0))
    return math.sqrt(2) * lax.erf_inv(uniform(key, shape, wanted, above_minus_one, 1.0))


def _next_up(x: Array) -> Array:
    """The least float above `x`. It has no derivative."""
    pattern = lax.bitcast_convert_type(x + 0.0, f"int{x.dtype.itemsize * 8}")  # Adding 0 turns −0 into +0.
    return lax.bitcast_convert_type(knp.where(pattern < 0, pattern - 1, pattern + 1), x.dtype)


def truncated_normal(
    key: Key, lower: ArrayLike, upper: ArrayLike, shape: ShapeLike | None = None, dtype: DTypeLike = None
) -> Array:
    """Floats from the part of the standard normal distribution strictly between `lower` and `upper`."""
    wanted = _float_dtype(dtype, "truncated_normal")
    low, high = knp.asarray(lower, wanted), knp.asarray(upper, wanted)
    shape = knp.broadcast_shapes(low.shape, high.shape) if shape is None else shape
    spread = uniform(key, shape, wanted, lax.erf(low / math.sqrt(2)), lax.erf(high / math.sqrt(2)))
    return knp.clip(math.sqrt(2) * lax.erf_inv(spread), _next_up(low), -_next_up(-high))


def bernoulli(key: Key, p: ArrayLike = 0.5, shape: ShapeLike | None = None) -> Array:
    """Booleans that are true with probability `p`."""
    chance = type_of(p)
    if chance.kind != "f":
        raise TypeError(f"bernoulli takes a float probability, but got {chance.dtype}.")
    draws = uniform(key, chance.shape if shape is None else shape, chance.dtype)
    return knp.broadcast_to(draws < p, draws.shape)
