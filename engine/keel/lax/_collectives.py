"""Operations over a named axis. Each takes a pytree and one name or several, and every example gets the result."""

import math
from collections.abc import Callable, Hashable
from typing import Any

from keel._core import dtypes
from keel._core.array import Array, as_array
from keel._core.primitive import MappedAxis, current_trace
from keel._core.pytree import tree_map
from keel._core.types import as_axis
from keel._primitives import views
from keel._primitives.collectives import all_gather_p, axis_index_p, psum_p, unbound
from keel._primitives.promotion import cast

__all__ = ["all_gather", "axis_index", "axis_size", "pmax", "pmean", "pmin", "psum"]


def _axes(axis_name: Any) -> list[MappedAxis]:
    known = {axis.name: axis for axis in current_trace().named_axes}
    names = axis_name if isinstance(axis_name, tuple | list) else [axis_name]
    return [known.get(name) or unbound(axis_name=name) for name in names]


def axis_size(axis_name: Hashable) -> int:
    return math.prod(axis.size for axis in _axes(axis_name))


def axis_index(axis_name: Hashable) -> Array:
    """This example's position. Several axes count as one, in row-major order."""
    position = cast(0, dtypes.INT32)
    for axis in _axes(axis_name):
        position = position * axis.size + axis_index_p(axis_name=axis.name)
    return position


def psum(x: Any, axis_name: Hashable) -> Any:
    """The sum over the examples. That of a Python number is one too, so `psum(1, name)` is the size of the axis."""
    axes = _axes(axis_name)

    def summed(leaf: Any) -> Any:
        if type(leaf) in (bool, int, float, complex):
            return leaf * axis_size(axis_name)
        total = as_array(leaf)
        total = cast(total, dtypes.INT32) if total.kind == "b" else total
        for axis in axes:
            total = psum_p(total, axis_name=axis.name)
        return total

    return tree_map(summed, x)


def pmean(x: Any, axis_name: Hashable) -> Any:
    return tree_map(lambda total: total / axis_size(axis_name), psum(x, axis_name))


def all_gather(x: Any, axis_name: Hashable, *, axis: int = 0, tiled: bool = False) -> Any:
    """Every example's value, stacked along a new `axis`, or with `tiled` joined along an existing one."""
    axes = _axes(axis_name)

    def gathered(leaf: Any) -> Array:
        every = as_array(leaf)
        shape, size = every.shape, axis_size(axis_name)
        for named in reversed(axes):
            every = all_gather_p(every, axis_name=named.name, size=named.size)
        along = as_axis(axis, len(shape) + (not tiled))
        every = views.move_axis(views.reshape(every, (size, *shape)), 0, along)
        return views.reshape(every, (*shape[:along], size * shape[along], *shape[along + 1 :])) if tiled else every

    return tree_map(gathered, x)


def _extreme(reduce: Callable[..., Array], x: Any, axis_name: Hashable) -> Any:
    return tree_map(lambda every: reduce(every, 0), all_gather(x, axis_name))


def pmax(x: Any, axis_name: Hashable) -> Any:
    return _extreme(Array.max, x, axis_name)


def pmin(x: Any, axis_name: Hashable) -> Any:
    return _extreme(Array.min, x, axis_name)
