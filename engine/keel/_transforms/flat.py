"""Transformations work on flat lists of arrays. This adapts a user's function of pytrees to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from keel._core.array import ARRAY_LIKE, Array, as_array
from keel._core.dtypes import FLOAT0
from keel._core.primitive import Tracer
from keel._core.pytree import PyTreeDef, register_pytree_node, tree_flatten


def name_of(function: object) -> str:
    return getattr(function, "__name__", None) or type(function).__name__


def check_callable(function: object, transformation: str) -> None:
    if not callable(function):
        raise TypeError(f"{transformation} takes a function, but got a {type(function).__name__}.")


def flatten_arrays(tree: Any, role: str) -> tuple[list[Array], PyTreeDef]:
    leaves, treedef = tree_flatten(tree)
    for leaf in leaves:
        if not isinstance(leaf, ARRAY_LIKE):
            raise TypeError(f"{role} must be arrays, scalars or containers of them, but one is {leaf!r}.")
        if isinstance(leaf, Tracer):
            leaf.check_alive()
    return list(map(as_array, leaves)), treedef


@dataclass(frozen=True)
class _NoTangent:
    """A node without leaves, which is put together again as a NumPy array of dtype float0."""

    shape: tuple[int, ...]


register_pytree_node(_NoTangent, lambda node: ((), node.shape), lambda shape, _: np.zeros(shape, FLOAT0))


def is_float0(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and leaf.dtype == FLOAT0


def without_float0(tree: Any) -> Any:
    """An integer's tangent has no values to trace. This makes each a part of the tree's structure."""
    leaves, treedef = tree_flatten(tree)
    if not any(map(is_float0, leaves)):
        return tree
    return treedef.unflatten(_NoTangent(leaf.shape) if is_float0(leaf) else leaf for leaf in leaves)


class FlatFunction:
    """`function` as a function from leaves to leaves. A call leaves the structure of the result in `result_tree`."""

    result_tree: PyTreeDef

    def __init__(self, function: Callable[..., Any], argument_tree: PyTreeDef, name: str) -> None:
        self._function = function
        self._argument_tree = argument_tree
        self._name = name

    def __call__(self, *leaves: Array) -> Sequence[Array]:
        result = self._function(*self._argument_tree.unflatten(leaves))
        results, self.result_tree = flatten_arrays(result, f"The results of {self._name}")
        return results
