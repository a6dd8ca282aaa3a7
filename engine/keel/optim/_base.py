"""What an optimiser is, and how optimisers compose."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from keel import numpy as knp
from keel._core.array import Array
from keel._core.pytree import tree_map

Params = TypeVar("Params")


class GradientTransformation(NamedTuple):
    """Two pure functions: `init(params) → state` and `update(gradients, state, params=None) → (updates, state)`."""

    init: Callable[[Any], Any]
    update: Callable[..., tuple[Any, Any]]


def chain(*args: GradientTransformation) -> GradientTransformation:
    """Apply transformations in order, each to the updates of the one before."""

    def update(updates: Any, state: tuple[Any, ...], params: Any = None) -> tuple[Any, tuple[Any, ...]]:
        states = []
        for transformation, before in zip(args, state, strict=True):
            updates, after = transformation.update(updates, before, params)
            states.append(after)
        return updates, tuple(states)

    return GradientTransformation(lambda params: tuple(each.init(params) for each in args), update)


def apply_updates(params: Params, updates: Any) -> Params:
    """params + updates, leaf by leaf, in the dtypes of `params`."""
    updated: Params = tree_map(lambda p, u: knp.add(p, u).astype(knp.result_type(p)), params, updates)
    return updated


def next_count(count: Array) -> Array:
    """A step count stops at the largest integer, where wrapping round would make it negative."""
    return knp.minimum(count, knp.iinfo(count.dtype).max - 1) + 1
