"""The leaves of a pytree, each with the path that leads to it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from keel._core.pytree import PyTreeDef, Structure, is_tree_node, labelled_children
from keel._core.steps import KeyPath, keystr

IsLeafAt: TypeAlias = Callable[..., bool] | None
"""It takes a node, or with `is_leaf_takes_path` a path and a node."""


def tree_flatten_with_path(
    tree: Any, is_leaf: IsLeafAt = None, is_leaf_takes_path: bool = False
) -> tuple[list[tuple[KeyPath, Any]], PyTreeDef]:
    """`tree_flatten`, with a pair (path, leaf) in place of each leaf."""
    found: list[tuple[KeyPath, Any]] = []

    def visit(path: KeyPath, node: Any) -> Structure:
        stops = is_leaf is not None and (is_leaf(path, node) if is_leaf_takes_path else is_leaf(node))
        if stops or not is_tree_node(type(node)):
            found.append((path, node))
            return None
        children, static = labelled_children(node)
        return type(node), static, tuple([visit((*path, step), child) for step, child in children])

    structure = visit((), tree)
    return found, PyTreeDef(structure, len(found))


def tree_leaves_with_path(
    tree: Any, is_leaf: IsLeafAt = None, is_leaf_takes_path: bool = False
) -> list[tuple[KeyPath, Any]]:
    return tree_flatten_with_path(tree, is_leaf, is_leaf_takes_path)[0]


def tree_map_with_path(
    f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: IsLeafAt = None, is_leaf_takes_path: bool = False
) -> Any:
    """`tree_map`, in which `f` takes each leaf's path before the leaf."""
    found, treedef = tree_flatten_with_path(tree, is_leaf, is_leaf_takes_path)
    others = [treedef.flatten_up_to(other) for other in rest]
    return treedef.unflatten([f(*pair, *parts) for pair, *parts in zip(found, *others, strict=True)])


def leaf_paths(tree: Any) -> list[str]:
    """The path of each leaf as text, such as `['w'][0].bias`. That of a tree which is a leaf is empty."""
    return [keystr(path) for path, _ in tree_leaves_with_path(tree)]
