"""The two halves of an exchange: gradients are pushed to their owners, and what the owners make of them is pulled.

Either way a member sends less than one copy of the arrays, however many members there are.
"""

from collections.abc import Sequence

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel.train._buckets import buckets
from keel.train._compression import Compression, cut
from keel.train._splits import Split
from keel.train._strategy import AXIS


def _rows(stacks: Sequence[Array]) -> list[Array]:
    return [stack.reshape(len(stack), -1) for stack in stacks]


def push(wholes: Sequence[Array], splits: Sequence[Split], bucket_bytes: int) -> list[Array]:
    """This member's part of the sum of each array over the members."""
    parts = list(map(Split.dealt, splits, wholes))
    for bucket in list(buckets(wholes, bucket_bytes)):
        rows = _rows([parts[n] for n in bucket])
        sums = lax.psum_scatter(knp.concatenate(rows, axis=1), AXIS)
        for n, piece in zip(bucket, cut(sums, [row.shape[1] for row in rows]), strict=True):
            parts[n] = piece.reshape(parts[n].shape[1:])
    return parts


def pull(parts: Sequence[Array], splits: Sequence[Split], bucket_bytes: int) -> list[Array]:
    """The whole of each array, from every member's part."""
    wholes = list(parts)
    for bucket in list(buckets(parts, bucket_bytes)):
        every = lax.all_gather(knp.concatenate([parts[n].ravel() for n in bucket]), AXIS)
        for n, piece in zip(bucket, cut(every, [parts[n].size for n in bucket]), strict=True):
            wholes[n] = splits[n].collected(piece.reshape(-1, *parts[n].shape))
    return wholes


def _decoded(code: Compression, words: Array, like: Sequence[Array]) -> list[Array]:
    """For each array `like` a part, a stack with one for each message."""
    pieces = code._decode(words, [part.size for part in like])
    return [piece.reshape(-1, *part.shape) for piece, part in zip(pieces, like, strict=True)]


def push_coded(code: Compression, wholes: Sequence[Array], splits: Sequence[Split]) -> tuple[list[Array], list[Array]]:
    """`push` of float32 arrays in one message to each member, and what the code has left out of each array.

    Codes cannot be added, so the owner decodes each member's and sums those.
    """
    stacks = list(map(Split.dealt, splits, wholes))
    words, like = code._encode(_rows(stacks)), [stack[0] for stack in stacks]
    sent = map(Split.collected, splits, _decoded(code, words, like))
    received = _decoded(code, lax.all_to_all(words, AXIS, 0, 0), like)
    return [stack.sum(0) for stack in received], list(map(knp.subtract, wholes, sent))


def pull_coded(code: Compression, parts: Sequence[Array], splits: Sequence[Split]) -> tuple[list[Array], list[Array]]:
    """`pull` of float32 parts in one message, and what the code has left out of each part."""
    parts = [split.padded_with(0, part) for part, split in zip(parts, splits, strict=True)]
    words = code._encode([part.reshape(1, -1) for part in parts])
    wholes = map(Split.collected, splits, _decoded(code, lax.all_gather(words[0], AXIS), parts))
    return list(wholes), [part - sent[0] for part, sent in zip(parts, _decoded(code, words, parts), strict=True)]
