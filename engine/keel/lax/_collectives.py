"""Operations over a named axis: the examples of a `vmap`, or the devices of a `pmap`.

Each takes a pytree and one name or several. With `axis_index_groups`, it runs apart in each of some equal groups.
"""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from keel._core import dtypes
from keel._core.array import Array, as_array
from keel._core.keys import hidden_axes
from keel._core.primitive import user_line
from keel._core.pytree import tree_flatten, tree_map
from keel._core.types import as_axis
from keel._primitives import views
from keel._primitives.promotion import cast
from keel._primitives.ragged import ragged_all_to_all_p
from keel.lax._peers import Everyone, IndexGroups, peers

__all__ = [
    "all_gather", "all_to_all", "axis_index", "axis_size", "pmax", "pmean", "pmin", "ppermute", "pshuffle", "psum",
    "psum_scatter", "pswapaxes",
]  # fmt: skip

_NUMBERS = (bool, int, float, complex)


def _each_leaf(function: Callable[[Array, int], Array], x: Any) -> Any:
    """`function` gets each leaf, and how many of its last axes a key hides."""
    leaves, tree = tree_flatten(x)
    return tree.unflatten(map(function, map(as_array, leaves), hidden_axes(x)))


def _summable(x: Array) -> Array:
    return cast(x, dtypes.INT32) if x.kind == "b" else x


def _split(x: Array, axis: int, size: int, tiled: bool) -> Array:
    """The slices along an axis, or with `tiled` equal shares of them, along a first axis."""
    length = x.shape[axis]
    if length != size and not (tiled and size and length % size == 0):
        raise ValueError(
            f"{user_line()}: an axis of length {length} cannot be dealt out to {size} examples. It must have that "
            "length, or with tiled=True a multiple of it."
        )
    if tiled:
        x = views.reshape(x, (*x.shape[:axis], size, length // max(size, 1), *x.shape[axis + 1 :]))
    return views.move_axis(x, axis, 0)


def _joined(parts: Array, axis: int, tiled: bool) -> Array:
    """Parts stacked along a new axis, or with `tiled` joined along an existing one."""
    parts = views.move_axis(parts, 0, axis)
    shape = parts.shape
    return views.reshape(parts, (*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :])) if tiled else parts


def axis_size(axis_name: Hashable) -> int:
    return Everyone(axis_name).size


def axis_index(axis_name: Hashable) -> Array:
    """This example's position. Several axes count as one, in row-major order."""
    return Everyone(axis_name).index()


def psum(x: Any, axis_name: Hashable, *, axis_index_groups: IndexGroups = None) -> Any:
    """The sum over the examples. That of a Python number is one too, so `psum(1, name)` is the size of the axis.

    Devices exchange the small leaves of a tree together, so one call for a tree is faster than one for each leaf.
    """
    among, (leaves, tree) = peers(axis_name, axis_index_groups), tree_flatten(x)
    totals = iter(among.sums([_summable(as_array(leaf)) for leaf in leaves if type(leaf) not in _NUMBERS]))
    return tree.unflatten(leaf * among.size if type(leaf) in _NUMBERS else next(totals) for leaf in leaves)


def pmean(x: Any, axis_name: Hashable, *, axis_index_groups: IndexGroups = None) -> Any:
    size = peers(axis_name, axis_index_groups).size
    return tree_map(lambda total: total / size, psum(x, axis_name, axis_index_groups=axis_index_groups))


def pmax(x: Any, axis_name: Hashable, *, axis_index_groups: IndexGroups = None) -> Any:
    among = peers(axis_name, axis_index_groups)
    return _each_leaf(lambda leaf, _: among.extreme(leaf, highest=True), x)


def pmin(x: Any, axis_name: Hashable, *, axis_index_groups: IndexGroups = None) -> Any:
    among = peers(axis_name, axis_index_groups)
    return _each_leaf(lambda leaf, _: among.extreme(leaf, highest=False), x)


def all_gather(
    x: Any, axis_name: Hashable, *, axis_index_groups: IndexGroups = None, axis: int = 0, tiled: bool = False
) -> Any:
    """Every example's value, stacked along a new `axis`, or with `tiled` joined along an existing one."""
    among = peers(axis_name, axis_index_groups)

    def gathered(leaf: Array, hidden: int) -> Array:
        return _joined(among.gather(leaf), as_axis(axis, leaf.ndim + (not tiled) - hidden), tiled)

    return _each_leaf(gathered, x)


def ppermute(x: Any, axis_name: Hashable, perm: Sequence[tuple[int, int]]) -> Any:
    """Send each example's value along the pairs (source, destination). An example that receives none gets zeros."""
    among, pairs = Everyone(axis_name), tuple((operator.index(source), operator.index(to)) for source, to in perm)
    senders = {destination: source for source, destination in pairs}
    if len(set(senders.values())) != len(pairs) or not all(0 <= n < among.size for pair in pairs for n in pair):
        raise ValueError(
            f"{user_line()}: perm must name each of range({among.size}) at most once a side, but is {list(pairs)}."
        )
    return _each_leaf(lambda leaf, _: among.permute(leaf, pairs), x)


def pshuffle(x: Any, axis_name: Hashable, perm: Sequence[int]) -> Any:
    """Example n gets the value of example `perm[n]`."""
    return ppermute(x, axis_name, [(source, n) for n, source in enumerate(perm)])


def psum_scatter(
    x: Any,
    axis_name: Hashable,
    *,
    scatter_dimension: int = 0,
    axis_index_groups: IndexGroups = None,
    tiled: bool = False,
) -> Any:
    """`psum`, of which each example keeps only its own part along `scatter_dimension`."""
    among = peers(axis_name, axis_index_groups)

    def scattered(leaf: Array, _: int) -> Array:
        return among.scatter(_split(_summable(leaf), as_axis(scatter_dimension, leaf.ndim), among.size, tiled))

    return _each_leaf(scattered, x)


def all_to_all(
    x: Any,
    axis_name: Hashable,
    split_axis: int,
    concat_axis: int,
    *,
    axis_index_groups: IndexGroups = None,
    tiled: bool = False,
) -> Any:
    """Each example deals out its `split_axis`, and stacks (with `tiled`, joins) what it gets along `concat_axis`."""
    among = peers(axis_name, axis_index_groups)

    def exchanged(leaf: Array, hidden: int) -> Array:
        split, along = (as_axis(axis, leaf.ndim - hidden) for axis in (split_axis, concat_axis))
        return _joined(among.deal(_split(leaf, split, among.size, tiled)), along, tiled)

    return _each_leaf(exchanged, x)


def pswapaxes(x: Any, axis_name: Hashable, axis: int, *, axis_index_groups: IndexGroups = None) -> Any:
    """Swap the named axis with an ordinary one of its size."""
    return all_to_all(x, axis_name, axis, axis, axis_index_groups=axis_index_groups)


def exchange_rows(
    rows: Array, send_counts: Array, axis_name: Hashable, *, capacity: int, receive_counts: Array | None = None
) -> tuple[Array, Array]:
    """Send the first `send_counts[0]` rows to example 0, the next `send_counts[1]` to example 1, and so on.

    Returns the rows that arrive, in their senders' order and followed by zeros up to `capacity`, and how many came from
    each. Only counted rows travel. Passing the `receive_counts` saves the exchange that finds them.
    """
    sent = cast(send_counts, dtypes.INT32)
    received = all_to_all(sent, axis_name, 0, 0) if receive_counts is None else cast(receive_counts, dtypes.INT32)
    params = {"axis_name": axis_name, "size": axis_size(axis_name), "capacity": capacity}
    return ragged_all_to_all_p(as_array(rows), sent, received, **params), received
