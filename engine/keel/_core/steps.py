"""The steps of a path through a pytree. Each leads from a node to one child, and prints as Python would write it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

KeyEntry: TypeAlias = Any
"""One of the classes here, or whatever else a registered class labels its children with."""
KeyPath: TypeAlias = tuple[KeyEntry, ...]


@dataclass(frozen=True, slots=True)
class SequenceKey:
    idx: int

    def __str__(self) -> str:
        return f"[{self.idx}]"


@dataclass(frozen=True, slots=True)
class DictKey:
    key: Hashable

    def __str__(self) -> str:
        return f"[{self.key!r}]"


@dataclass(frozen=True, slots=True)
class GetAttrKey:
    name: str

    def __str__(self) -> str:
        return f".{self.name}"


@dataclass(frozen=True, slots=True)
class FlattenedIndexKey:
    """The position of a child whose node gives it no label."""

    key: int

    def __str__(self) -> str:
        return f"[<flat index {self.key}>]"


def _bare(step: KeyEntry) -> Any:
    match step:
        case SequenceKey(label) | DictKey(label) | GetAttrKey(label) | FlattenedIndexKey(label):
            return label
    return step


def keystr(keys: Iterable[KeyEntry], *, simple: bool = False, separator: str = "") -> str:
    """A path as text: `['w'][0].bias`, or `w/0/bias` with `simple` and the separator "/"."""
    return separator.join(str(_bare(step) if simple else step) for step in keys)
