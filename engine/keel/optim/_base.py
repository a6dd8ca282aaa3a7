"""What an optimiser is, and how optimisers compose."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from keel import numpy as knp
from keel._core.array import Array
from keel.optim._trees import each, merged

Params = TypeVar("Params")


class GradientTransformation(NamedTuple):
    """Two pure functions: `init(params) → state` and `update(gradients, state, params=None) → (updates, state)`."""

    init: Callable[[Any], Any]
    update: Callable[..., tuple[Any, Any]]


class GradientTransformationExtraArgs(GradientTransformation):
    """A transformation whose `update` also takes keywords, such as `value=`, and ignores those it has no use for."""

    __slots__ = ()


class EmptyState(NamedTuple):
    """The state of a transformation that remembers nothing."""


def stateless(f: Callable[[Any, Any], Any]) -> GradientTransformation:
    """The transformation whose updates are `f(updates, params)`."""
    return GradientTransformation(
        lambda params: EmptyState(), lambda updates, state, params=None: (f(updates, params), state)
    )


def with_extra_args_support(tx: GradientTransformation) -> GradientTransformationExtraArgs:
    """`tx` itself if its `update` takes keywords, or else a transformation that drops them and calls it."""
    if isinstance(tx, GradientTransformationExtraArgs):
        return tx
    if not (callable(getattr(tx, "init", None)) and callable(getattr(tx, "update", None))):
        raise TypeError(f"Expected a transformation with `init` and `update`, such as optim.sgd(0.1), but got {tx!r}.")

    def update(updates: Any, state: Any, params: Any = None, **extra_args: Any) -> tuple[Any, Any]:
        return tx.update(updates, state, params)

    return GradientTransformationExtraArgs(tx.init, update)


def chain(*args: GradientTransformation) -> GradientTransformationExtraArgs:
    """Apply transformations in order, each to the updates of the one before. Keywords go to those that take them."""
    parts = list(map(with_extra_args_support, args))

    def update(updates: Any, state: Any, params: Any = None, **extra_args: Any) -> tuple[Any, tuple[Any, ...]]:
        if len(state) != len(parts):
            raise ValueError(f"This chain has {len(parts)} parts, but the state has {len(state)}. Use its own `init`.")
        states = []
        for part, before in zip(parts, state, strict=True):
            updates, after = part.update(updates, before, params, **extra_args)
            states.append(after)
        return updates, tuple(states)

    return GradientTransformationExtraArgs(lambda params: tuple(part.init(params) for part in parts), update)


def apply_updates(params: Params, updates: Any) -> Params:
    """params + updates, leaf by leaf, in the dtypes of `params`. An update of None leaves its part as it is."""
    updated: Params = merged(each(lambda u, p: knp.add(p, u).astype(knp.result_type(p)), updates, params), params)
    return updated


def first_count() -> Array:
    return knp.zeros((), knp.int32)


def next_count(count: Array) -> Array:
    """A step count stops at the largest integer, where wrapping round would make it negative."""
    return knp.minimum(count, knp.iinfo(count.dtype).max - 1) + 1
