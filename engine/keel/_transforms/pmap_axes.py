"""From the whole arrays that the caller of a `pmap` sees to one device's slices, and back.

It all works on types alone, once for each signature.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from keel._core.array import Array, type_of
from keel._core.dtypes import FLOAT0
from keel._core.keys import hidden_axes
from keel._core.paths import tree_leaves_with_path
from keel._core.primitive import user_line
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.sharded_array import with_axis, without_axis
from keel._core.steps import keystr
from keel._core.types import ArrayType
from keel._transforms.batching import axes_for
from keel._transforms.flat import is_float0, without_float0
from keel._transforms.signatures import Where, argument_name


def stand_in(type: ArrayType) -> Array:
    """Unlike a `ShapeDtypeStruct`, it keeps 64 bits when those are turned off, as the array that it stands for does."""
    array = Array()
    array.type = type
    return array


def _retyped(leaf: Any, change: Callable[[ArrayType], ArrayType]) -> Any:
    """An integer's tangent is no operand or result, but its shape changes like theirs."""
    if is_float0(leaf):
        return np.zeros(change(ArrayType(leaf.shape, FLOAT0)).shape, FLOAT0)
    return stand_in(change(leaf.type))


def _described(leaf: Any, hidden: int) -> str:
    if hidden:
        return f"keys of shape {leaf.shape[:-hidden]}"
    return f"float0 of shape {leaf.shape}" if is_float0(leaf) else str(type_of(leaf))


class Sliced(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    axes: tuple[int | None, ...]
    """Of each array among the arguments."""
    size: int | None
    """Of the mapped axes, if there are any."""


def slice_arguments(
    fun: Callable[..., Any], name: str, args: tuple[Any, ...], kwargs: dict[str, Any], in_axes: Any
) -> Sliced:
    """One device's arguments. Those that are given by keyword are mapped along their first axis."""
    leaves, tree = tree_flatten((args, kwargs))
    given = axes_for(in_axes, args, "pmap's in_axes") + axes_for(0, kwargs, "pmap's in_axes")
    hidden = hidden_axes((args, kwargs))

    def called(position: int) -> str:
        everything: list[tuple[Where, Any]] = [*enumerate(args), *sorted(kwargs.items())]
        paths = [(where, path) for where, value in everything for path, _ in tree_leaves_with_path(value)]
        where, path = paths[position]
        label = argument_name(fun, where) + keystr(path[: len(path) - hidden[position]])
        return f"{label} ({_described(leaves[position], hidden[position])})"

    axes: list[int | None] = []
    sizes: dict[int, list[int]] = {}
    for position, (leaf, axis) in enumerate(zip(leaves, given, strict=True)):
        if axis is not None:
            rank = leaf.ndim - hidden[position]
            if not -rank <= axis < rank:
                raise ValueError(
                    f"{user_line()}: {name} cannot map axis {axis} of {called(position)}. Give it None in in_axes to "
                    "send all of it to every device."
                )
            axis %= rank
            sizes.setdefault(leaf.shape[axis], []).append(position)
        axes.append(axis)
    if len(sizes) > 1:
        found = "; ".join(
            f"{size} for axis {axes[first]} of {called(first)}" + f" and {len(others)} more" * bool(others)
            for size, (first, *others) in sizes.items()
        )
        raise ValueError(
            f"{user_line()}: {name} needs mapped axes of one size, but got {found}. Use in_axes=None for shared "
            "values, or keel.device_put_replicated."
        )
    pairs = list(zip(leaves, axes, strict=True))
    args, kwargs = tree.unflatten(
        leaf if axis is None else _retyped(leaf, functools.partial(without_axis, axis=axis)) for leaf, axis in pairs
    )
    return Sliced(args, kwargs, tuple(axis for leaf, axis in pairs if not is_float0(leaf)), next(iter(sizes), None))


def stack_results(
    name: str, result_tree: PyTreeDef, types: Sequence[ArrayType], out_axes: Any, count: int
) -> tuple[PyTreeDef, tuple[int | None, ...]]:
    """The structure of the whole results, and the devices' axis in each of their arrays."""
    returned = result_tree.unflatten(map(stand_in, types))
    leaves, tree = tree_flatten(returned)
    stacks, axes = [], []
    given = axes_for(out_axes, returned, "pmap's out_axes")
    for leaf, axis, hidden in zip(leaves, given, hidden_axes(returned), strict=True):
        stack = leaf
        if axis is not None:
            rank = leaf.ndim + 1 - hidden
            if not -rank <= axis < rank:
                raise ValueError(
                    f"{user_line()}: {name} cannot stack results of {_described(leaf, hidden)} along axis {axis}. "
                    f"For them out_axes takes {-rank} to {rank - 1}, or None."
                )
            axis %= rank
            stack = _retyped(leaf, functools.partial(with_axis, axis=axis, size=count))
        stacks.append(stack)
        if not is_float0(leaf):
            axes.append(axis)
    return tree_flatten(without_float0(tree.unflatten(stacks)))[1], tuple(axes)
