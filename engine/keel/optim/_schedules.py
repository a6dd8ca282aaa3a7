"""Learning rates that depend on the step."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from keel import numpy as knp
from keel._core.array import Array, ArrayLike

Schedule: TypeAlias = Callable[[Any], ArrayLike]
"""A function from the number of steps taken so far to a value."""
ScalarOrSchedule: TypeAlias = ArrayLike | Schedule


def constant_schedule(value: ArrayLike) -> Schedule:
    """Always `value`."""
    return lambda count: value


def polynomial_schedule(
    init_value: float, end_value: float, power: float, transition_steps: int, transition_begin: int = 0
) -> Schedule:
    """end + (init − end) · (1 − t)^power, as t goes from 0 to 1 in the `transition_steps` after `transition_begin`.

    With no steps it stays at `init_value`.
    """
    if transition_steps <= 0:
        return constant_schedule(init_value)

    def schedule(count: ArrayLike) -> Array:
        done = knp.clip(knp.subtract(count, max(transition_begin, 0)), 0, transition_steps)
        remaining = ((transition_steps - done) / transition_steps) ** power
        return init_value * remaining + end_value * (1 - remaining)

    return schedule


def linear_schedule(init_value: float, end_value: float, transition_steps: int, transition_begin: int = 0) -> Schedule:
    """A straight line from `init_value` to `end_value` in the `transition_steps` after `transition_begin`."""
    return polynomial_schedule(init_value, end_value, 1, transition_steps, transition_begin)


def cosine_decay_schedule(init_value: float, decay_steps: int, alpha: float = 0.0, exponent: float = 1.0) -> Schedule:
    """Falls along half a cosine from `init_value` to `alpha × init_value` in `decay_steps`, and stays there."""
    if not decay_steps > 0:
        raise ValueError(f"cosine_decay_schedule needs a positive number of steps, but got {decay_steps}.")

    def schedule(count: ArrayLike) -> Array:
        remaining = 0.5 * (1 + knp.cos(math.pi * knp.minimum(count, float(decay_steps)) / decay_steps))
        return init_value * ((1 - alpha) * remaining**exponent + alpha)

    return schedule


def exponential_decay(
    init_value: float,
    transition_steps: int,
    decay_rate: float,
    transition_begin: int = 0,
    staircase: bool = False,
    end_value: float | None = None,
) -> Schedule:
    """Multiplied by `decay_rate` in every `transition_steps` after `transition_begin`, but never past `end_value`.

    With `staircase` it changes only at the end of each. With no steps, or a rate of 0, it stays at `init_value`.
    """
    if transition_steps <= 0 or decay_rate == 0:
        return constant_schedule(init_value)

    def schedule(count: ArrayLike) -> Array:
        steps = knp.maximum(knp.subtract(count, max(transition_begin, 0)), 0)
        value = init_value * float(decay_rate) ** (steps // transition_steps if staircase else steps / transition_steps)
        if end_value is None:
            return value
        return knp.maximum(value, end_value) if decay_rate < 1 else knp.minimum(value, end_value)

    return schedule


def piecewise_constant_schedule(
    init_value: float, boundaries_and_scales: Mapping[int, float] | None = None
) -> Schedule:
    """`init_value`, times the scale of every boundary that has been reached."""
    changes = sorted((boundaries_and_scales or {}).items())
    if any(factor < 0 for _, factor in changes):
        raise ValueError(f"piecewise_constant_schedule's scales cannot be negative, but are {boundaries_and_scales}.")
    values = itertools.accumulate((factor for _, factor in changes), lambda a, b: a * b, initial=init_value * 1.0)
    return join_schedules(list(map(constant_schedule, values)), [boundary for boundary, _ in changes])


def join_schedules(schedules: Sequence[Schedule], boundaries: Sequence[int]) -> Schedule:
    """One schedule after another. Each but the first takes over at its boundary, and counts its steps from there."""
    if len(schedules) != len(boundaries) + 1 or list(boundaries) != sorted(boundaries):
        raise ValueError(
            f"join_schedules needs one rising boundary between each two of its {len(schedules)} schedules, "
            f"but got {list(boundaries)}."
        )

    def schedule(count: ArrayLike) -> ArrayLike:
        value = schedules[0](count)
        for boundary, later in zip(boundaries, schedules[1:], strict=True):
            value = knp.where(knp.less(count, boundary), value, later(knp.subtract(count, boundary)))
        return value

    return schedule


def warmup_constant_schedule(init_value: float, peak_value: float, warmup_steps: int) -> Schedule:
    """Rises in a straight line to `peak_value`, and stays there. With no warm-up it starts there."""
    return linear_schedule(init_value if warmup_steps > 0 else peak_value, peak_value, warmup_steps)


def warmup_cosine_decay_schedule(
    init_value: float,
    peak_value: float,
    warmup_steps: int,
    decay_steps: int,
    end_value: float = 0.0,
    exponent: float = 1.0,
) -> Schedule:
    """Rises in a straight line to `peak_value`, then falls along half a cosine to `end_value` at step `decay_steps`."""
    if decay_steps <= warmup_steps:
        raise ValueError(f"decay_steps includes the warm-up, so it must exceed {warmup_steps}, but is {decay_steps}.")
    alpha = end_value / peak_value if peak_value else 0.0
    decay = cosine_decay_schedule(peak_value, decay_steps - warmup_steps, alpha, exponent)
    return join_schedules([linear_schedule(init_value, peak_value, warmup_steps), decay], [warmup_steps])
