"""An all_to_all of as many rows as each pair of devices has for each other, which is known only when it runs."""

from collections.abc import Hashable, Sequence
from typing import Any

import keel
from keel._core.array import Array
from keel._core.dtypes import INT32, NDArray
from keel._core.primitive import MappedAxis, Primitive
from keel._core.types import ArrayType
from keel._parallel.member import Member
from keel._primitives import views
from keel._primitives.collectives import collective
from keel._primitives.rules import BatchAxes, linear


def _type(x: ArrayType, *counts: ArrayType, axis_name: Hashable, size: int, capacity: int) -> ArrayType:
    if not x.ndim or capacity < 0 or any((type.shape, type.dtype) != ((size,), INT32) for type in counts):
        raise ValueError(
            f"A ragged all_to_all needs rows, room for some, and counts of int32[{size}], but got {x}, room for "
            f"{capacity}, and {' and '.join(map(str, counts))}."
        )
    return x.with_shape((capacity, *x.shape[1:]))


def _exchange(member: Member, x: NDArray, sent: NDArray, received: NDArray, result: NDArray, **_: Any) -> None:
    counts = received.tolist()
    member.ragged_all_to_all(x, sent.tolist(), result, counts)
    result[sum(counts) :] = 0


def _over_axis(rows: Array, sent: Array, received: Array, capacity: int) -> Array:
    """Each has a first axis of examples. Every place in the result looks up who fills it, and with which row."""
    knp, size = keel.numpy, rows.shape[0]
    zeros = views.full(rows.type.with_shape((size, capacity, *rows.shape[2:])), 0)
    if not rows.size or not capacity:
        return zeros
    receiver, place, ends = knp.arange(size)[:, None], knp.arange(capacity), received.cumsum(1)
    sender = knp.minimum((place[:, None] >= ends[:, None, :]).sum(2), size - 1)
    row = (sent.cumsum(1) - sent)[sender, receiver] + place - (ends - received)[receiver, sender]
    is_filled = views.broadcast(place < ends[:, -1:], zeros.shape, (0, 1))
    return knp.where(is_filled, rows[sender, row], zeros)


def _batch(axis: MappedAxis, xs: Sequence[Array], at: BatchAxes, **params: Any) -> tuple[Array, int]:
    if axis.name != params["axis_name"] and at[1] is None and at[2] is None:
        return ragged_all_to_all_p(views.place_batch(xs[0], at[0], axis.size, 1), *xs[1:], **params), 1
    rows, sent, received = (views.place_batch(x, position, axis.size) for x, position in zip(xs, at, strict=True))
    if axis.name == params["axis_name"] or not axis.size:
        return _over_axis(rows, sent, received, params["capacity"]), 0
    # Examples that have counts of their own cannot share an exchange.
    return keel.numpy.stack([ragged_all_to_all_p(*one, **params) for one in zip(rows, sent, received, strict=True)]), 0


ragged_all_to_all_p: Primitive = collective(
    "ragged_all_to_all",
    infer=_type,
    exchange=_exchange,
    jvp=linear,
    transpose=lambda ct, x, sent, received, **params: [
        ragged_all_to_all_p(ct, received, sent, **params | {"capacity": x.shape[0]}),
        None,
        None,
    ],
    batch=_batch,
)
