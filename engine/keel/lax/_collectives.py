"""Operations over a named axis. Each takes a pytree and one name or several, and every example gets the result."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import keel
from keel._core import dtypes
from keel._core.array import Array, as_array
from keel._core.keys import hidden_axes
from keel._core.primitive import MappedAxis, current_trace, user_line
from keel._core.pytree import tree_flatten, tree_map
from keel._core.types import as_axis
from keel._primitives import views
from keel._primitives.collectives import all_gather_p, axis_index_p, psum_p, unbound
from keel._primitives.promotion import cast

__all__ = [
    "all_gather", "all_to_all", "axis_index", "axis_size", "pmax", "pmean", "pmin", "ppermute", "pshuffle", "psum",
    "psum_scatter", "pswapaxes",
]  # fmt: skip


def _axes(axis_name: Any, groups: None = None) -> list[MappedAxis]:
    if groups is not None:
        raise NotImplementedError(f"{user_line()}: vmap has no axis_index_groups. Nest two vmaps, and name the inner.")
    known = {axis.name: axis for axis in current_trace().named_axes}
    names = axis_name if isinstance(axis_name, tuple | list) else [axis_name]
    return [known.get(name) or unbound(axis_name=name) for name in names]


def _each_leaf(function: Callable[[Array, int], Array], x: Any) -> Any:
    """`function` gets each leaf, and how many of its last axes a key hides."""
    leaves, tree = tree_flatten(x)
    return tree.unflatten(map(function, map(as_array, leaves), hidden_axes(x)))


def axis_size(axis_name: Hashable) -> int:
    return math.prod(axis.size for axis in _axes(axis_name))


def axis_index(axis_name: Hashable) -> Array:
    """This example's position. Several axes count as one, in row-major order."""
    position = cast(0, dtypes.INT32)
    for axis in _axes(axis_name):
        position = position * axis.size + axis_index_p(axis_name=axis.name)
    return position


def psum(x: Any, axis_name: Hashable, *, axis_index_groups: None = None) -> Any:
    """The sum over the examples. That of a Python number is one too, so `psum(1, name)` is the size of the axis."""
    axes = _axes(axis_name, axis_index_groups)

    def summed(leaf: Any) -> Any:
        if type(leaf) in (bool, int, float, complex):
            return leaf * axis_size(axis_name)
        total = as_array(leaf)
        total = cast(total, dtypes.INT32) if total.kind == "b" else total
        for axis in axes:
            total = psum_p(total, axis_name=axis.name)
        return total

    return tree_map(summed, x)


def pmean(x: Any, axis_name: Hashable, *, axis_index_groups: None = None) -> Any:
    return tree_map(lambda total: total / axis_size(axis_name), psum(x, axis_name, axis_index_groups=axis_index_groups))


def all_gather(
    x: Any, axis_name: Hashable, *, axis_index_groups: None = None, axis: int = 0, tiled: bool = False
) -> Any:
    """Every example's value, stacked along a new `axis`, or with `tiled` joined along an existing one."""
    axes = _axes(axis_name, axis_index_groups)

    def gathered(every: Array, hidden: int) -> Array:
        shape, size = every.shape, axis_size(axis_name)
        for named in reversed(axes):
            every = all_gather_p(every, axis_name=named.name, size=named.size)
        along = as_axis(axis, len(shape) + (not tiled) - hidden)
        every = views.move_axis(views.reshape(every, (size, *shape)), 0, along)
        return views.reshape(every, (*shape[:along], size * shape[along], *shape[along + 1 :])) if tiled else every

    return _each_leaf(gathered, x)


def pmax(x: Any, axis_name: Hashable, *, axis_index_groups: None = None) -> Any:
    return tree_map(lambda every: every.max(0), all_gather(x, axis_name, axis_index_groups=axis_index_groups))


def pmin(x: Any, axis_name: Hashable, *, axis_index_groups: None = None) -> Any:
    return tree_map(lambda every: every.min(0), all_gather(x, axis_name, axis_index_groups=axis_index_groups))


def ppermute(x: Any, axis_name: Hashable, perm: Sequence[tuple[int, int]]) -> Any:
    """Send each example's value along the pairs (source, destination). An example that receives none gets zeros."""
    size, pairs = axis_size(axis_name), list(perm)
    senders = {destination: source for source, destination in pairs}
    if len(set(senders.values())) != len(pairs) or not all(0 <= n < size for pair in pairs for n in pair):
        raise ValueError(f"{user_line()}: perm must name each of range({size}) at most once a side, but is {pairs}.")
    sender = keel.numpy.array([senders.get(n, size) for n in range(size)], dtypes.INT32)[axis_index(axis_name)]
    return tree_map(lambda every: every.at[sender].get(mode="fill", fill_value=0), all_gather(x, axis_name))


def pshuffle(x: Any, axis_name: Hashable, perm: Sequence[int]) -> Any:
    """Example n gets the value of example `perm[n]`."""
    return ppermute(x, axis_name, [(source, n) for n, source in enumerate(perm)])


def _own_part(x: Array, axis_name: Hashable, axis: int, tiled: bool) -> Array:
    """This example's slice along an axis, or with `tiled` its equal share of the slices."""
    size, length = axis_size(axis_name), x.shape[axis]
    if length != size and not (tiled and size and length % size == 0):
        raise ValueError(
            f"{user_line()}: an axis of length {length} cannot be dealt out to {size} examples. It must have that "
            "length, or with tiled=True a multiple of it."
        )
    if tiled:
        x = views.reshape(x, (*x.shape[:axis], size, length // max(size, 1), *x.shape[axis + 1 :]))
    return views.move_axis(x, axis, 0)[axis_index(axis_name)]


def psum_scatter(
    x: Any, axis_name: Hashable, *, scatter_dimension: int = 0, axis_index_groups: None = None, tiled: bool = False
) -> Any:
    """`psum`, of which each example keeps only its own part along `scatter_dimension`."""
    totals = psum(tree_map(as_array, x), axis_name, axis_index_groups=axis_index_groups)
    return tree_map(lambda total: _own_part(total, axis_name, as_axis(scatter_dimension, total.ndim), tiled), totals)


def all_to_all(
    x: Any,
    axis_name: Hashable,
    split_axis: int,
    concat_axis: int,
    *,
    axis_index_groups: None = None,
    tiled: bool = False,
) -> Any:
    """Each example deals out its `split_axis`, and stacks (with `tiled`, joins) what it gets along `concat_axis`."""

    def exchanged(every: Array, hidden: int) -> Array:
        split, along = (as_axis(axis, every.ndim - 1 - hidden) for axis in (split_axis, concat_axis))
        parts = views.move_axis(_own_part(every, axis_name, split + 1, tiled), 0, along)
        shape = parts.shape
        return (
            views.reshape(parts, (*shape[:along], shape[along] * shape[along + 1], *shape[along + 2 :]))
            if tiled
            else parts
        )

    return _each_leaf(exchanged, all_gather(x, axis_name, axis_index_groups=axis_index_groups))


def pswapaxes(x: Any, axis_name: Hashable, axis: int, *, axis_index_groups: None = None) -> Any:
    """Swap the named axis with an ordinary one of its size."""
    return all_to_all(x, axis_name, axis, axis, axis_index_groups=axis_index_groups)
