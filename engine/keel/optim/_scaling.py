"""Transformations that scale, clip or shrink, with no memory of earlier gradients."""

from collections.abc import Callable
from typing import Any, NamedTuple

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.pytree import tree_map
from keel.optim._base import GradientTransformation, first_count, next_count, stateless
from keel.optim._masking import masked
from keel.optim._schedules import ScalarOrSchedule, Schedule
from keel.optim._trees import each, global_norm, like


class ScaleByScheduleState(NamedTuple):
    count: Array  # type: ignore[assignment]


def _scheduled(value: ScalarOrSchedule, apply: Callable[[Any, Any, Any], Any]) -> GradientTransformation:
    """`apply(value, updates, params)`, with a count of the steps if the value depends on it."""
    if not callable(value):
        return stateless(lambda updates, params: apply(value, updates, params))

    def update(updates: Any, state: ScaleByScheduleState, params: Any = None) -> tuple[Any, ScaleByScheduleState]:
        return apply(value(state.count), updates, params), ScaleByScheduleState(next_count(state.count))

    return GradientTransformation(lambda params: ScaleByScheduleState(first_count()), update)


def _times(factor: ArrayLike, updates: Any, params: Any = None) -> Any:
    """In the dtype of each leaf, unless that is an integer one."""
    return tree_map(lambda update: knp.asarray(factor, knp.result_type(update, 1.0)) * update, updates)


def identity() -> GradientTransformation:
    """Leave the updates as they are."""
    return stateless(lambda updates, params: updates)


def set_to_zero() -> GradientTransformation:
    """Replace the updates with zeros. Within `partition`, it freezes a part of a model."""
    return stateless(lambda updates, params: tree_map(knp.zeros_like, updates))


def scale(step_size: ArrayLike) -> GradientTransformation:
    """Multiply by a number."""
    return _scheduled(step_size, _times)


def scale_by_schedule(step_size_fn: Schedule) -> GradientTransformation:
    """Multiply by a function of the number of steps taken."""
    return _scheduled(step_size_fn, _times)


def scale_by_learning_rate(
    learning_rate: ScalarOrSchedule | None = None, *, flip_sign: bool = True
) -> GradientTransformation:
    """Multiply by minus the learning rate, which turns a gradient into a step downhill. None changes nothing."""
    if learning_rate is None:
        return identity()
    return _scheduled(learning_rate, lambda rate, updates, params: _times(-rate if flip_sign else rate, updates))


def add_decayed_weights(weight_decay: ScalarOrSchedule = 0.0, mask: Any = None) -> GradientTransformation:
    """updates + weight_decay · params, for the parts that `mask` selects, as in `masked`."""

    def apply(rate: ArrayLike, updates: Any, params: Any) -> Any:
        if params is None and updates is not None:
            raise ValueError("Weight decay needs the parameters. Call update(gradients, state, params).")
        return each(lambda update, p: update + _times(rate, p), updates, params)

    decay = _scheduled(weight_decay, apply)
    return decay if mask is None else masked(decay, mask)


def _check_limit(name: str, limit: ArrayLike) -> None:
    if isinstance(limit, int | float) and not limit >= 0:
        raise ValueError(f"{name} cannot be negative, but is {limit}.")


def clip(max_delta: ArrayLike) -> GradientTransformation:
    """Keep each element within ±max_delta."""
    _check_limit("max_delta", max_delta)
    return stateless(
        lambda updates, params: tree_map(lambda g: knp.clip(g, knp.negative(max_delta), max_delta), updates)
    )


def clip_by_global_norm(max_norm: ArrayLike) -> GradientTransformation:
    """Shrink all the updates by one factor, if that is needed to keep their `global_norm` within `max_norm`."""
    _check_limit("max_norm", max_norm)

    def apply(updates: Any, params: Any) -> Any:
        norm = global_norm(updates)
        within = norm <= max_norm
        factor = knp.where(within, 1, max_norm / knp.where(within, 1, norm))
        return tree_map(lambda g: like(g * factor.astype(norm.dtype), g), updates)

    return stateless(apply)
