"""Summing a tree of arrays over the members in few collectives."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, as_array
from keel._core.pytree import tree_flatten
from keel.train._strategy import AXIS

T = TypeVar("T")

BUCKET_BYTES = 4 << 20


def buckets(leaves: Sequence[Array], limit: int) -> Iterator[list[int]]:
    """The positions of leaves that travel together: of one dtype, and `limit` bytes at most unless a leaf is alone.

    The last leaves come first, since the backward pass has their gradients first.
    """
    filling: dict[Any, tuple[list[int], int]] = {}
    for position, leaf in reversed(list(enumerate(leaves))):
        size = leaf.size * leaf.dtype.itemsize
        if size >= limit:
            yield [position]
            continue
        bucket, used = filling.get(leaf.dtype, ([], 0))
        if used + size > limit:
            yield bucket
            bucket, used = [], 0
        filling[leaf.dtype] = [*bucket, position], used + size
    yield from (bucket for bucket, _ in filling.values())


def summed(tree: T, limit: int = BUCKET_BYTES) -> T:
    """`psum`, with one collective for each bucket."""
    given, structure = tree_flatten(tree)
    leaves = list(map(as_array, given))
    for bucket in list(buckets(leaves, limit)):
        if len(bucket) == 1:
            leaves[bucket[0]] = lax.psum(leaves[bucket[0]], AXIS)
            continue
        sums, start = lax.psum(knp.concatenate([leaves[position].ravel() for position in bucket]), AXIS), 0
        for position in bucket:
            leaf = leaves[position]
            leaves[position], start = sums[start : start + leaf.size].reshape(leaf.shape), start + leaf.size
    result: T = structure.unflatten(leaves)
    return result
