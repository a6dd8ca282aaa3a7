"""Taking rows from a table that is dealt out to the members. Only those rows travel, and each of them once.

Shapes are fixed, so the buffers have room for the worst case. What is sent is counted in rows at run time.
"""

from typing import NamedTuple

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._primitives import bounds
from keel._transforms.custom import custom_vjp
from keel.train._splits import Split
from keel.train._strategy import AXIS


class _Runs(NamedTuple):
    """A run of rows for each member, in one buffer."""

    sizes: Array
    starts: Array
    remote_starts: Array
    """Where the same run lies in that member's buffer."""


class _Route(NamedTuple):
    """One lookup. A member both asks for rows and, as an owner, is asked."""

    asking: _Runs
    asked: _Runs
    slots: Array
    """For each id, its place among the distinct ones that this member asks for."""
    served: Array
    """The rows of its own part for which it is asked. The rest of the buffer is out of range."""


def _sent(rows: Array, source: _Runs, into: Array, target: _Runs) -> Array:
    return lax.ragged_all_to_all(
        rows, into, source.starts, source.sizes, source.remote_starts, target.sizes, axis_name=AXIS
    )


def _route(ids: Array, split: Split) -> _Route:
    members, share = split.members, split.share
    keys = ids % members * share + ids // members  # In the order of the owners, and then of their rows.
    order = knp.argsort(keys)
    keys = keys[order]
    is_new = knp.concatenate([knp.ones(1, "int32"), (keys[1:] != keys[:-1]).astype("int32")])
    places = knp.cumsum(is_new).astype("int32") - 1
    slots = knp.zeros_like(places).at[order].set(places)
    wanted = knp.zeros(min(len(ids), split.length), ids.dtype).at[places].set(keys % share)

    sizes = knp.zeros(members, "int32").at[keys // share].add(is_new)
    starts = knp.cumsum(sizes).astype("int32") - sizes
    told = lax.all_to_all(knp.stack([sizes, starts], axis=1), AXIS, 0, 0)
    room = min(len(ids), share)  # An owner keeps this much for each member.
    asking = _Runs(sizes, starts, knp.full(members, lax.axis_index(AXIS) * room))
    asked = _Runs(told[:, 0], knp.arange(members, dtype="int32") * room, told[:, 1])
    return _Route(asking, asked, slots, _sent(wanted, asking, knp.full(members * room, share, ids.dtype), asked))


def look_up(part: Array, ids: Array, split: Split) -> Array:
    """`gather(table, ids)`, where `part` is this member's part by a cyclic split of the rows.

    The gradient by `part` is that of every member's lookup.
    """
    row, dtype = part.shape[1:], part.dtype
    if not ids.size:
        return knp.zeros((*ids.shape, *row), dtype)
    distinct = (min(ids.size, split.length), *row)

    def fetched(part: Array, route: _Route) -> Array:
        rows = knp.take(part, route.served, axis=0, mode="clip")
        return knp.take(_sent(rows, route.asked, knp.zeros(distinct, dtype), route.asking), route.slots, 0, mode="clip")

    def returned(route: _Route, cotangent: Array) -> tuple[Array, None]:
        sums = knp.zeros(distinct, dtype).at[route.slots].add(cotangent)
        rows = _sent(sums, route.asking, knp.zeros((len(route.served), *row), dtype), route.asked)
        return knp.zeros((split.share, *row), dtype).at[route.served].add(rows, mode="drop"), None

    fetch = custom_vjp(fetched)
    fetch.defvjp(lambda part, route: (fetched(part, route), route), returned)
    given = bounds.signed(ids.ravel(), split.length + split.padding)
    nearest = knp.clip(given, 0, split.length - 1)
    rows = fetch(part, _route(nearest, split))
    inside = (given == nearest).reshape(-1, *[1] * len(row))
    return knp.where(inside, rows, lax.stop_gradient(rows)).reshape(*ids.shape, *row)
