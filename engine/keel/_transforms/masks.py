"""Dividing lists, by a mask or by counts, and joining them again."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Mask: TypeAlias = tuple[bool, ...]


def partition(mask: Sequence[bool], values: Sequence[T]) -> tuple[list[T], list[T]]:
    """The values where the mask is false, and those where it is true."""
    parts: tuple[list[T], list[T]] = [], []
    for chosen, value in zip(mask, values, strict=True):
        parts[chosen].append(value)
    return parts


def merge(mask: Sequence[bool], where_false: Iterable[T], where_true: Iterable[T]) -> list[T]:
    parts = iter(where_false), iter(where_true)
    return [next(parts[chosen]) for chosen in mask]


def spread(mask: Sequence[bool], values: Iterable[T]) -> list[T | None]:
    """The values where the mask is true, and None elsewhere."""
    remaining = iter(values)
    return [next(remaining) if chosen else None for chosen in mask]


def kept(mask: Sequence[bool], values: Sequence[T]) -> list[T]:
    return partition(mask, values)[1]


def present(values: Iterable[T | None]) -> list[T]:
    return [value for value in values if value is not None]


def presence(values: Iterable[object]) -> Mask:
    return tuple(value is not None for value in values)


def either(*masks: Iterable[bool]) -> Mask:
    """Where any of the masks is true. A short one is false from its end on."""
    return tuple(map(any, itertools.zip_longest(*masks, fillvalue=False)))


def groups(values: Sequence[T], *counts: int) -> list[list[T]]:
    """Consecutive groups of these sizes, and one more of what is left."""
    edges = [*itertools.accumulate(counts, initial=0), len(values)]
    return [list(values[start:stop]) for start, stop in itertools.pairwise(edges)]
