"""Learning rates that depend on the step."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.pytree import tree_map
from keel.optim._base import GradientTransformation, next_count

Schedule: TypeAlias = Callable[[Any], ArrayLike]
"""A function from the number of steps taken so far to a value."""


def cosine_decay_schedule(init_value: float, decay_steps: int, alpha: float = 0.0, exponent: float = 1.0) -> Schedule:
    """Falls along half a cosine from `init_value` to `alpha × init_value` in `decay_steps`, and stays there."""
    if not decay_steps > 0:
        raise ValueError(f"cosine_decay_schedule needs a positive number of steps, but got {decay_steps}.")

    def schedule(count: ArrayLike) -> Array:
        remaining = 0.5 * (1 + knp.cos(math.pi * knp.minimum(count, float(decay_steps)) / decay_steps))
        return init_value * ((1 - alpha) * remaining**exponent + alpha)

    return schedule


class ScaleByScheduleState(NamedTuple):
    count: Array  # type: ignore[assignment]


def scale_by_learning_rate(learning_rate: ArrayLike | Schedule) -> GradientTransformation:
    """Multiply by minus the learning rate, which turns a gradient into a step downhill."""

    def scaled(updates: Any, rate: ArrayLike) -> Any:
        return tree_map(lambda update: knp.negative(knp.asarray(rate, knp.result_type(update))) * update, updates)

    def init(params: Any) -> Any:
        return ScaleByScheduleState(knp.zeros((), knp.int32)) if callable(learning_rate) else ()

    def update(updates: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        if callable(learning_rate):
            return scaled(updates, learning_rate(state.count)), ScaleByScheduleState(next_count(state.count))
        return scaled(updates, learning_rate), state

    return GradientTransformation(init, update)
