"""Taking rows from a table that is dealt out to the members. Only those rows travel, and each of them once.

Shapes are fixed, so the buffers have room for the worst case. What is sent is counted in rows at run time.
"""

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import DType
from keel._primitives import bounds
from keel.lax._collectives import exchange_rows
from keel.train._splits import Split
from keel.train._strategy import AXIS


def distinct(keys: Array) -> tuple[Array, Array, Array]:
    """The keys in order, which of those are the first of their value, and each key's place among the distinct ones."""
    order = knp.argsort(keys)
    keys = keys[order]
    is_new = knp.concatenate([knp.ones(1, "int32"), (keys[1:] != keys[:-1]).astype("int32")])
    return keys, is_new, knp.zeros_like(is_new).at[order].set(knp.cumsum(is_new) - 1)


def _requests(ids: Array, split: Split) -> tuple[Array, Array, Array]:
    """The distinct rows, by owner and as their owners number them; how many each owns; and each id's place in those."""
    keys, is_new, places = distinct(ids % split.members * split.share + ids // split.members)
    wanted = knp.zeros(min(len(ids), split.length), ids.dtype).at[places].set(ids // split.members)
    counts = knp.zeros(split.members, "int32").at[keys // split.share].add(is_new)
    return wanted, counts, places


def look_up(part: Array, ids: Array, split: Split, dtype: DType) -> Array:
    """`gather(table, ids)` in `dtype`, where `part` is this member's part by a cyclic split of the rows.

    Its transpose sums the gradients of equal ids and sends those back, so the gradient by `part` is the whole group's.
    """
    if not ids.size:
        return knp.zeros((*ids.shape, *part.shape[1:]), dtype)
    given = bounds.signed(ids.ravel(), split.length + split.padding)
    nearest = knp.clip(given, 0, split.length - 1)
    wanted, counts, places = _requests(nearest, split)
    asked, asked_counts = exchange_rows(wanted, counts, AXIS, capacity=split.members * min(ids.size, split.share))
    answers = knp.take(part, asked, axis=0, mode="clip").astype(dtype)
    answered, _ = exchange_rows(answers, asked_counts, AXIS, capacity=len(wanted), receive_counts=counts)
    rows = knp.take(answered, places, axis=0, mode="clip")
    inside = (given == nearest).reshape(-1, *[1] * (part.ndim - 1))
    return knp.where(inside, rows, lax.stop_gradient(rows)).reshape(*ids.shape, *part.shape[1:])
