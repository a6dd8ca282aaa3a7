"""The container for random keys. It lives here because `vmap` must know that it hides an axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

import keel
from keel._core.array import ARRAY_LIKE, Array
from keel._core.devices import Device
from keel._core.pytree import register_pytree_node, tree_leaves
from keel._core.types import Shape


class prng_key(np.generic):
    """The place of keys in NumPy's hierarchy of scalar types. It has no instances."""


@dataclass(frozen=True, repr=False)
class KeyDType:
    """The dtype of keys. No primitive sees it: to those, a key is two uint32 words."""

    name = "key<fry>"
    itemsize = 8
    type = prng_key

    def __repr__(self) -> str:
        return self.name


KEY_DTYPE = KeyDType()


def _rearranging(name: str) -> Callable[..., KeyArray]:
    """The method of arrays of this name, for keys. Each word goes through it alone, so axes count as they show."""

    def method(self: KeyArray, *args: Any, **kwargs: Any) -> KeyArray:
        words = [getattr(self._words[..., word], name)(*args, **kwargs) for word in range(2)]
        return KeyArray(keel.numpy.stack(words, axis=-1))

    return method


def _whole_keys(index: Any) -> tuple[Any, ...]:
    """An index of keys, as one of their words."""
    return (*(index if isinstance(index, tuple) else [index]), slice(None))


class KeyArray:
    """An array of keys that hides their two words: what `key` returns has shape (). It is a pytree of one leaf."""

    __slots__ = ("__weakref__", "_words")
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    dtype = KEY_DTYPE
    itemsize = KEY_DTYPE.itemsize

    def __init__(self, words: Array) -> None:
        self._words = words

    @property
    def shape(self) -> Shape:
        return self._words.shape[:-1]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def T(self) -> KeyArray:
        return self.transpose()

    @property
    def at(self) -> _Indexer:
        """`keys.at[index].set(key)` returns a changed copy, and `.get()` reads."""
        return _Indexer(self._words)

    reshape, transpose, swapaxes = _rearranging("reshape"), _rearranging("transpose"), _rearranging("swapaxes")
    ravel, flatten, squeeze = _rearranging("ravel"), _rearranging("flatten"), _rearranging("squeeze")
    take, repeat = _rearranging("take"), _rearranging("repeat")

    def copy(self) -> KeyArray:
        return KeyArray(self._words)

    @property
    def device(self) -> Device:
        return self._words.device

    def devices(self) -> set[Device]:
        return self._words.devices()

    def is_ready(self) -> bool:
        return self._words.is_ready()

    def block_until_ready(self) -> KeyArray:
        self._words.block_until_ready()
        return self

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A single key has no length. Use keel.random.split to get several.")
        return self.shape[0]

    def __iter__(self) -> Iterator[KeyArray]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, index: Any) -> KeyArray:
        if not self.shape and isinstance(index, int | slice):
            raise IndexError("A single key has no axis to index. Use keel.random.split to get several.")
        return KeyArray(self._words[_whole_keys(index)])

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise TypeError("Arrays of keys are immutable. Build a new one, as in `keys = keys.at[index].set(key)`.")

    def __eq__(self, other: object) -> Any:
        if isinstance(other, ARRAY_LIKE):
            raise TypeError("A key compares only with keys. Use keel.random.key_data to compare its words.")
        return (self._words == other._words).all(-1) if isinstance(other, KeyArray) else NotImplemented

    def __ne__(self, other: object) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else ~equal

    def __bool__(self) -> NoReturn:
        raise TypeError("A key is neither true nor false. For one that may be absent, write `if key is not None`.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("NumPy has no dtype for keys. Use keel.random.key_data to get their uint32 words.")

    def __repr__(self) -> str:
        # `tree.map` can put anything in place of the words.
        shape = self.shape if hasattr(self._words, "shape") else "?"
        return f"Array({shape}, dtype={self.dtype}) overlaying:\n{self._words}"


@dataclass(frozen=True, eq=False)
class _Indexer:
    _words: Array

    def __getitem__(self, index: Any) -> _Selected:
        return _Selected(self._words.at[_whole_keys(index)])


@dataclass(frozen=True, eq=False)
class _Selected:
    """`keys.at[index]`. Keys have no arithmetic, so they can only be read and replaced."""

    _elements: Any

    def get(self, **options: Any) -> KeyArray:
        return KeyArray(self._elements.get(**options))

    def set(self, values: KeyArray, **options: Any) -> KeyArray:
        if not isinstance(values, KeyArray):
            raise TypeError(
                f"An array of keys holds only keys, but got a {type(values).__name__}. "
                "Make one with keel.random.key, or from its words with keel.random.wrap_key_data."
            )
        return KeyArray(self._elements.set(values._words, **options))


register_pytree_node(KeyArray, lambda keys: ([keys._words], None), lambda _, children: KeyArray(*children))


def hidden_axes(tree: Any) -> list[int]:
    """For each leaf, how many of its last axes its owner does not show."""
    return [int(isinstance(node, KeyArray)) for node in tree_leaves(tree, lambda node: isinstance(node, KeyArray))]
