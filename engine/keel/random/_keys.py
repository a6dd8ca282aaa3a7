"""Making keys, and deriving keys and random words from them."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array, scalar
from keel._core.dtypes import UINT32, NDArray
from keel._core.keys import KEY_DTYPE, KeyArray, KeyDType
from keel._core.types import Shape, ShapeLike, as_shape
from keel._parallel import portions
from keel._primitives.threefry import threefry_p

__all__ = [
    "Key", "KeyArray", "PRNGKey", "clone", "fold_in", "key", "key_data", "key_dtype", "key_impl", "split",
    "wrap_key_data",
]  # fmt: skip

Key: TypeAlias = KeyArray | Array | NDArray
"""What `key` or `PRNGKey` returns."""

K = TypeVar("K", bound=Key)

_GENERATOR = "threefry2x32"


def _check_generator(*names: Any) -> None:
    for name in names:
        if name is not None and name not in (_GENERATOR, KEY_DTYPE):
            raise ValueError(f"keel has one generator, {_GENERATOR!r}, and not {name!r}. Leave the argument out.")


def PRNGKey(seed: ArrayLike, *, impl: str | None = None) -> Array:
    """A key as its two uint32 words. Without `enable_x64`, only the low 32 bits of `seed` count."""
    _check_generator(impl)
    if isinstance(seed, int):
        if not -(2**63) <= seed < 2**63:
            raise OverflowError(f"A seed must fit a signed 64-bit integer, but got {seed}. Take it modulo 2**63.")
        seed = np.int64(seed)
    if isinstance(seed, KeyArray):
        raise TypeError("A seed must be one integer, but got a key. Use keel.random.split to derive keys from it.")
    value = as_array(seed)
    if value.shape or value.kind not in "iu":
        raise TypeError(f"A seed must be one integer, but got {value.type}. Use vmap for an array of seeds.")
    high = value >> 32 if value.dtype.itemsize == 8 else knp.zeros_like(value)
    return knp.stack([high.astype(UINT32), value.astype(UINT32)])


def key(seed: ArrayLike, *, impl: str | None = None, dtype: KeyDType | None = None) -> KeyArray:
    """A key of shape () for an integer seed."""
    _check_generator(dtype)
    return KeyArray(PRNGKey(seed, impl=impl))


def key_data(keys: Key) -> Array:
    """The uint32 words of keys, along a last axis of size 2."""
    if isinstance(keys, KeyArray):
        return keys._words
    if not isinstance(keys, Array | np.ndarray) or keys.dtype != UINT32 or keys.shape[-1:] != (2,):
        raise TypeError(f"Expected a key, but got {keys!r}. Make one with keel.random.key(seed).")
    return as_array(keys)


def wrap_key_data(
    key_bits_array: Array | NDArray, *, impl: str | None = None, dtype: KeyDType | None = None
) -> KeyArray:
    """The keys that have these words: the inverse of `key_data`."""
    _check_generator(impl, dtype)
    return KeyArray(key_data(key_bits_array))


def key_impl(keys: Key) -> str:
    """The name of the generator behind these keys."""
    key_data(keys)
    return _GENERATOR


def key_dtype(impl_spec: str | None = None) -> KeyDType:
    """The dtype of a generator's keys."""
    _check_generator(impl_spec)
    return KEY_DTYPE


def _like(key: K, words: Array) -> K:
    return cast(K, KeyArray(words) if isinstance(key, KeyArray) else words)


def clone(key: K) -> K:
    """An equal key. It tells the reader that using a key twice is meant."""
    return _like(key, key_data(key))


def _encrypt(key: Key, counter: Array) -> Sequence[Array]:
    words = key_data(key)
    if words.ndim != 1:
        raise ValueError(f"Expected one key, but got an array of shape {words.shape[:-1]}. Index it, or use vmap.")
    block: list[Array] = threefry_p.bind(words[0], words[1], scalar(0, UINT32), counter)
    return block


def random_words(key: Key, shape: Shape) -> Sequence[Array]:
    """Two uint32 arrays that hold each element's own 64 random bits: its position in row-major order, encrypted."""
    size = math.prod(shape)
    if size > 1 << 32:
        raise ValueError(f"One key can give at most 2³² values at once, but shape {shape} has {size}.")
    return _encrypt(key, portions.counters(shape))


def split(key: K, num: ShapeLike = 2) -> K:
    """`num` independent keys."""
    return _like(key, knp.stack(random_words(key, as_shape(num)), axis=-1))


def fold_in(key: K, data: ArrayLike) -> K:
    """A new key for each 32-bit integer `data`, such as the number of a step."""
    word = lax.convert_element_type(data, UINT32) if type(data) is int else as_array(data)
    if word.shape or word.kind not in "biu":
        raise TypeError(f"fold_in takes one integer, but got {word.type}.")
    return _like(key, knp.stack(_encrypt(key, word.astype(UINT32))))
