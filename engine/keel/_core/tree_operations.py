"""Operations on whole pytrees and on their structures, built on flattening."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from keel._core.pytree import IsLeaf, PyTreeDef, is_tree_node, labelled_children, tree_flatten, tree_leaves, tree_map
from keel._core.steps import KeyEntry

_ABSENT: Any = object()


def tree_reduce(
    function: Callable[[Any, Any], Any], tree: Any, initializer: Any = _ABSENT, is_leaf: IsLeaf = None
) -> Any:
    """Combine the leaves from left to right."""
    values = ([] if initializer is _ABSENT else [initializer]) + tree_leaves(tree, is_leaf)
    if not values:
        raise TypeError("A pytree with no leaves cannot be reduced without an initializer.")
    return functools.reduce(function, values)


def tree_reduce_associative(
    operation: Callable[[Any, Any], Any], tree: Any, *, identity: Any = _ABSENT, is_leaf: IsLeaf = None
) -> Any:
    """Combine the leaves by halves, so that n of them make a chain of log₂ n operations. None give `identity`."""

    def combine(values: Sequence[Any]) -> Any:
        middle = len(values) // 2
        return operation(combine(values[:middle]), combine(values[middle:])) if middle else values[0]

    leaves = tree_leaves(tree, is_leaf)
    if not leaves and identity is _ABSENT:
        raise TypeError("A pytree with no leaves cannot be reduced without an identity.")
    return combine(leaves) if leaves else identity


def tree_all(tree: Any, *, is_leaf: IsLeaf = None) -> bool:
    """Whether every leaf is true."""
    return all(tree_leaves(tree, is_leaf))


def tree_broadcast(prefix_tree: Any, full_tree: Any, is_leaf: IsLeaf = None) -> Any:
    """A tree like `full_tree`, in which each leaf is the leaf of `prefix_tree` that stands above it."""
    return tree_map(lambda value, part: tree_map(lambda _: value, part), prefix_tree, full_tree, is_leaf=is_leaf)


def tree_transpose(outer_treedef: PyTreeDef, inner_treedef: PyTreeDef | None, pytree_to_transpose: Any) -> Any:
    """Turn an outer tree of inner trees into an inner tree of outer ones: a list of dicts into a dict of lists.

    Without `inner_treedef`, the first inner tree gives it.
    """
    if inner_treedef is None:
        parts = outer_treedef.flatten_up_to(pytree_to_transpose)
        if not parts:
            raise ValueError(f"{outer_treedef} has no leaves from which to learn inner_treedef. Pass it.")
        inner_treedef = tree_flatten(parts[0])[1]
    leaves, found = tree_flatten(pytree_to_transpose)
    expected, width = outer_treedef.compose(inner_treedef), inner_treedef.num_leaves
    if len(leaves) != expected.num_leaves:
        raise TypeError(f"The tree to transpose must have the structure {expected}, but has {found}.")
    return inner_treedef.unflatten(outer_treedef.unflatten(leaves[column::width]) for column in range(width))


def all_leaves(iterable: Iterable[Any], is_leaf: IsLeaf = None) -> bool:
    """Whether no item is a container."""
    return all(not is_tree_node(type(item)) or (is_leaf is not None and is_leaf(item)) for item in iterable)


def flatten_one_level_with_keys(tree: Any) -> tuple[list[tuple[KeyEntry, Any]], Any]:
    """The children of the root, each with the step that leads to it, and the root's static data."""
    return labelled_children(tree)


def flatten_one_level(tree: Any) -> tuple[list[Any], Any]:
    """The children of the root, and its static data."""
    children, static = labelled_children(tree)
    return [child for _, child in children], static


def treedef_children(treedef: PyTreeDef) -> list[PyTreeDef]:
    return treedef.children()


def treedef_tuple(treedefs: Iterable[PyTreeDef]) -> PyTreeDef:
    """The structure of a tuple of trees that have these structures."""
    parts = list(treedefs)
    return PyTreeDef((tuple, None, tuple(part.structure for part in parts)), sum(part.num_leaves for part in parts))


def treedef_is_leaf(treedef: PyTreeDef) -> bool:
    """Whether the root has no children: it is a leaf, None or an empty container."""
    return not (treedef.structure and treedef.structure[2])
