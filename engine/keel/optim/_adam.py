"""Adam (Kingma and Ba, 2015)."""

from typing import Any, NamedTuple

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.pytree import tree_map
from keel.optim._base import GradientTransformation, chain, next_count
from keel.optim._schedules import Schedule, scale_by_learning_rate


class ScaleByAdamState(NamedTuple):
    count: Array  # type: ignore[assignment]
    mu: Any
    """The running mean of the gradients."""
    nu: Any
    """The running mean of their squares."""


def scale_by_adam(b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8) -> GradientTransformation:
    """m̂ / (√v̂ + eps), where m̂ and v̂ are the running means with their bias towards zero removed."""

    def init(params: Any) -> ScaleByAdamState:
        zeros = tree_map(lambda leaf: knp.zeros_like(leaf, knp.result_type(leaf)), params)
        return ScaleByAdamState(knp.zeros((), knp.int32), zeros, zeros)

    def update(updates: Any, state: ScaleByAdamState, params: Any = None) -> tuple[Any, ScaleByAdamState]:
        count = next_count(state.count)
        mu = tree_map(lambda m, g: b1 * m + (1 - b1) * g, state.mu, updates)
        nu = tree_map(lambda v, g: b2 * v + (1 - b2) * (g * g), state.nu, updates)
        # Scalars computed once, so that each element costs one division and not three.
        first, second = 1 / (1 - b1**count), 1 / (1 - b2**count)
        steps = tree_map(lambda m, v: (m * first) / (knp.sqrt(v * second) + eps), mu, nu)
        return steps, ScaleByAdamState(count, mu, nu)

    return GradientTransformation(init, update)


def adam(
    learning_rate: ArrayLike | Schedule, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8
) -> GradientTransformation:
    """Adam. `learning_rate` is a number, or a function of the number of steps taken."""
    return chain(scale_by_adam(b1, b2, eps), scale_by_learning_rate(learning_rate))
