"""Arithmetic on pytrees in which None stands for a part that is not trained."""

from collections.abc import Callable
from typing import Any

from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.pytree import tree_leaves, tree_map
from keel._primitives.promotion import cast
from keel._primitives.widening import widen


def is_none(node: Any) -> bool:
    return node is None


def each(f: Callable[..., Any], updates: Any, *rest: Any) -> Any:
    """`tree_map`, except that where `updates` has None the other trees may hold anything."""

    def apply(update: Any, *others: Any) -> Any:
        if update is not None and any(other is None for other in others):
            raise ValueError(
                "There is a gradient for a part that is None in the parameters or in the optimiser's state. Put None "
                "in the gradients too, or call `init` with every part that is trained."
            )
        return None if update is None else f(update, *others)

    return tree_map(apply, updates, *rest, is_leaf=is_none)


def trained(tree: Any, updates: Any) -> Any:
    """The parts of `tree` for which there are updates."""
    return each(lambda _, leaf: leaf, updates, tree)


def merged(new: Any, old: Any) -> Any:
    """`new`, with the parts of `old` where it has None."""
    return tree_map(lambda x, before: before if x is None else x, new, old, is_leaf=is_none)


def like(value: ArrayLike, model: ArrayLike) -> Array:
    """`value` in the dtype of `model`, and as weak as that."""
    model = as_array(model)
    return cast(value, model.dtype, weak=model.weak_type)


def stored(new: Any, old: Any) -> Any:
    """`merged`, in exactly the types of `old`: a state whose types changed would be compiled for again."""
    return merged(each(like, new, old), old)


def chosen(condition: ArrayLike, new: Any, old: Any) -> Any:
    """`new` if `condition`, and otherwise `old`, in the types of `old`."""
    return stored(each(lambda x, before: knp.where(condition, x, before), new, old), old)


def filled(params: Any, value: float = 0, dtype: DTypeLike = None) -> Any:
    """A new array for each leaf. None is weak, and none is shared, since a buffer can be donated only once."""
    return tree_map(lambda p: knp.full(knp.shape(p), value, knp.result_type(p) if dtype is None else dtype), params)


def decayed(means: Any, values: Any, decay: ArrayLike) -> Any:
    """One step of running means: decay · means + (1 − decay) · values."""
    rate: Any = decay
    return each(lambda value, mean: rate * mean + (1 - rate) * value, values, means)


def squares(tree: Any) -> Any:
    """|x|² of each element."""
    return tree_map(lambda x: knp.real(x * knp.conj(x)) if knp.iscomplexobj(x) else knp.multiply(x, x), tree)


def global_norm(updates: Any) -> Array:
    """√Σ |x|² over every element of every leaf. 16-bit leaves are summed in float32."""
    return knp.sqrt(sum(map(knp.sum, squares([widen(as_array(leaf)) for leaf in tree_leaves(updates)]))))
