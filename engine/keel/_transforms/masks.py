"""Dividing a list by a mask, and joining it again."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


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
