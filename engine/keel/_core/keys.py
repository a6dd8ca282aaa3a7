"""The container for random keys. It lives here because `vmap` must know that it hides an axis."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from keel._core.array import Array
from keel._core.pytree import register_pytree_node, tree_leaves
from keel._core.types import Shape


class KeyArray:
    """An array of keys that hides their two words: what `key` returns has shape (). It is a pytree of one leaf."""

    __slots__ = ("_words",)

    def __init__(self, words: Array) -> None:
        self._words = words

    @property
    def shape(self) -> Shape:
        return self._words.shape[:-1]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A single key has no length. Use keel.random.split to get several.")
        return self.shape[0]

    def __iter__(self) -> Iterator[KeyArray]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, index: Any) -> KeyArray:
        return KeyArray(self._words[(*(index if isinstance(index, tuple) else [index]), slice(None))])

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, KeyArray):
            return NotImplemented
        return (self._words == other._words).all(-1)

    def __ne__(self, other: object) -> Any:
        return ~(self == other) if isinstance(other, KeyArray) else NotImplemented

    def __repr__(self) -> str:
        return f"KeyArray({self._words})"


register_pytree_node(KeyArray, lambda keys: ([keys._words], None), lambda _, children: KeyArray(*children))


def hidden_axes(tree: Any) -> list[int]:
    """For each leaf, how many of its last axes its owner does not show."""
    return [int(isinstance(node, KeyArray)) for node in tree_leaves(tree, lambda node: isinstance(node, KeyArray))]
