"""Taking models apart and changing their parts: what is trained, what is frozen, and in which dtype."""

from collections.abc import Callable
from typing import Any, TypeVar

from keel import numpy as knp
from keel._core import dtypes
from keel._core.dtypes import DTypeLike
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel.nn._module import Module, is_module, marked, marks_of, stored

T = TypeVar("T")


def map_modules(function: Callable[[Module], Module], tree: T) -> T:
    """The tree with `function` of each module in its place, inner modules first."""

    def visit(node: Any) -> Any:
        if not is_module(node):
            return node
        return function(node.replace(**{n: map_modules(function, stored(node, n)) for n in node._child_fields}))

    result: T = tree_map(visit, tree, is_leaf=is_module)
    return result


def modules_in(tree: Any) -> list[Module]:
    """Every module of a tree, inner modules first."""
    found = []
    for module in filter(is_module, tree_leaves(tree, is_module)):
        found += [*modules_in([stored(module, name) for name in module._child_fields]), module]
    return found


def roles(tree: Any, role: str = "weight") -> list[str]:
    """For each leaf: "weight", "frozen" or "state"."""
    found = []
    for node in tree_leaves(tree, is_module):
        if not is_module(node):
            found.append(role)
            continue
        own = "frozen" if marks_of(node).frozen else "weight"
        for name in node._child_fields:
            found += roles(stored(node, name), "state" if role == "state" or name in node._state_fields else own)
    return found


def _holds(leaf: Any, kind: Any) -> bool:
    return hasattr(leaf, "dtype") and knp.issubdtype(leaf.dtype, kind)


def partition(model: T) -> tuple[T, T]:
    """(trainable, fixed): two trees like `model`, each with None in place of the other's leaves.

    Fixed are the fields with `trainable=False`, the leaves of frozen modules, and leaves that hold no floats.
    """
    leaves, tree = tree_flatten(model)
    pairs = [
        (leaf, None) if role == "weight" and (isinstance(leaf, float) or _holds(leaf, knp.inexact)) else (None, leaf)
        for leaf, role in zip(leaves, roles(model), strict=True)
    ]
    return tree.unflatten(pair[0] for pair in pairs), tree.unflatten(pair[1] for pair in pairs)


def combine(trainable: T, fixed: T) -> T:
    """The inverse of `partition`."""
    result: T = tree_map(lambda a, b: b if a is None else a, trainable, fixed, is_leaf=lambda node: node is None)
    return result


def cast(model: T, dtype: DTypeLike) -> T:
    """The model with its float weights, frozen or not, in `dtype`. Fields with `trainable=False` keep theirs."""
    wanted = dtypes.canonical(dtype)
    if dtypes.kind(wanted) != "f":
        raise TypeError(f"cast needs a float dtype, such as bfloat16, but got {wanted}.")
    leaves, tree = tree_flatten(model)
    result: T = tree.unflatten(
        knp.astype(leaf, wanted) if role != "state" and _holds(leaf, knp.floating) else leaf
        for leaf, role in zip(leaves, roles(model), strict=True)
    )
    return result


def freeze(module: T) -> T:
    """The same module, with zero gradients and constant state. Its BatchNorm runs as in inference; Dropout still acts.

    Its class, attributes and paths stay as they are. A part that is put into it later is not frozen.
    """
    for node in tree_leaves(module, is_module):
        if not is_module(node):
            raise TypeError(
                f"freeze takes modules, but got a {type(node).__name__}. Freeze the layer that holds it, or declare "
                "its field with nn.field(trainable=False)."
            )
    return map_modules(lambda part: marked(part, frozen=True), module)


def unfreeze(tree: T) -> T:
    """The tree with every frozen module trainable again."""
    return map_modules(lambda part: marked(part, frozen=False), tree)


def is_frozen(module: Module) -> bool:
    return marks_of(module).frozen


class _Place:
    """Stands for one leaf, since two leaves may be the same object."""

    def __init__(self, leaf: Any) -> None:
        self.leaf = leaf


def replace(model: T, where: Callable[[T], Any], new: Any) -> T:
    """A copy of `model` with `new` in place of the part, or the array, that `where` picks.

    nn.replace(model, lambda m: m.layers[0], nn.freeze(model.layers[0]))
    """
    places = tree_map(_Place, model, is_leaf=lambda node: node is None)
    chosen = where(places)
    nodes, tree = tree_flatten(places, lambda node: node is chosen)
    if sum(node is chosen for node in nodes) != 1:
        raise ValueError(
            "replace needs a function that picks one part of the model, such as `lambda m: m.layers[0]`, but it gave "
            f"a {type(chosen).__name__} that is no such part. To change a static field, use the module's .replace()."
        )
    result: T = tree.unflatten(new if node is chosen else node.leaf for node in nodes)
    return result
