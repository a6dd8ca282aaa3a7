"""The two halves of an exchange: gradients are pushed to their owners, and what the owners make of them is pulled.

Either way a member sends less than one copy of the arrays, however many members there are.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import INT32
from keel._primitives import views
from keel.train._buckets import buckets
from keel.train._compression import Compression, cut
from keel.train._splits import Split
from keel.train._strategy import AXIS

Arrays: TypeAlias = Sequence[Array]


class Coded(NamedTuple):
    """Both are in float32."""

    results: list[Array]
    residuals: list[Array]
    """All that this member has been given to send, in this step and before, less all that it has sent."""


def _rows(stacks: Arrays) -> list[Array]:
    return [stack.reshape(len(stack), -1) for stack in stacks]


def push(wholes: Arrays, splits: Sequence[Split], bucket_bytes: int) -> list[Array]:
    """This member's part of the sum of each array over the members."""
    parts = list(map(Split.dealt, splits, wholes))
    for bucket in list(buckets(wholes, bucket_bytes)):
        rows = _rows([parts[n] for n in bucket])
        sums = lax.psum_scatter(knp.concatenate(rows, axis=1), AXIS)
        for n, piece in zip(bucket, cut(sums, [row.shape[1] for row in rows]), strict=True):
            parts[n] = piece.reshape(parts[n].shape[1:])
    return parts


def pull(parts: Arrays, splits: Sequence[Split], bucket_bytes: int) -> list[Array]:
    """The whole of each array, from every member's part."""
    wholes = list(parts)
    for bucket in list(buckets(parts, bucket_bytes)):
        every = lax.all_gather(knp.concatenate([parts[n].ravel() for n in bucket]), AXIS)
        for n, piece in zip(bucket, cut(every, [parts[n].size for n in bucket]), strict=True):
            wholes[n] = splits[n].collected(piece.reshape(-1, *parts[n].shape))
    return wholes


def _decoded(code: Compression, words: Array, like: Arrays) -> list[Array]:
    """For each array `like` a part, a stack with one for each message."""
    pieces = code._decode(words, [part.size for part in like])
    return [piece.reshape(-1, *part.shape) for piece, part in zip(pieces, like, strict=True)]


def _with_own(stack: Array, exact: Array) -> Array:
    return knp.where(views.iota(INT32, stack.shape, 0) == lax.axis_index(AXIS), exact, stack)


def _offered(code: Compression, values: Arrays, residuals: Arrays) -> list[Array]:
    return [x.astype("float32") + code._repaid * rest for x, rest in zip(values, residuals, strict=True)]


def _left(values: Arrays, residuals: Arrays, sent: Iterable[Array]) -> list[Array]:
    return [rest + (x.astype("float32") - gone) for x, rest, gone in zip(values, residuals, sent, strict=True)]


def push_coded(code: Compression, wholes: Arrays, residuals: Arrays, splits: Sequence[Split]) -> Coded:
    """`push`, in one message to each member.

    Codes cannot be added, so the owner decodes each member's and sums those. Its own does not travel, and is exact.
    """
    stacks = list(map(Split.dealt, splits, _offered(code, wholes, residuals)))
    words, like = code._encode(_rows(stacks)), [stack[0] for stack in stacks]
    sent = map(Split.collected, splits, map(_with_own, _decoded(code, words, like), stacks))
    received = map(_with_own, _decoded(code, lax.all_to_all(words, AXIS, 0, 0), like), stacks)
    return Coded([stack.sum(0) for stack in received], _left(wholes, residuals, sent))


def pull_coded(code: Compression, parts: Arrays, residuals: Arrays, splits: Sequence[Split]) -> Coded:
    """`pull`, in one message. The owner goes by that too, so that all have the same bits."""
    offered = [split.padded_with(0, x) for split, x in zip(splits, _offered(code, parts, residuals), strict=True)]
    words = code._encode([x.reshape(1, -1) for x in offered])
    wholes = map(Split.collected, splits, _decoded(code, lax.all_gather(words[0], AXIS), parts))
    return Coded(list(wholes), _left(parts, residuals, (stack[0] for stack in _decoded(code, words, parts))))


def swap_coded(code: Compression, wholes: Arrays, residuals: Arrays) -> Coded:
    """The sum of each array, from one message that each member sends to all the others."""
    words = code._encode([x.reshape(1, -1) for x in _offered(code, wholes, residuals)])
    every = _decoded(code, lax.all_gather(words[0], AXIS), wholes)
    sent = (lax.dynamic_index_in_dim(stack, lax.axis_index(AXIS), keepdims=False) for stack in every)
    return Coded([stack.sum(0) for stack in every], _left(wholes, residuals, sent))
