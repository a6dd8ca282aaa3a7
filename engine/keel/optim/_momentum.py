"""Gradient descent with momentum, and running means of updates."""

from typing import Any, NamedTuple

from keel._core.array import Array
from keel._core.dtypes import DTypeLike
from keel.optim._base import GradientTransformation, GradientTransformationExtraArgs, chain, first_count, next_count
from keel.optim._scaling import identity, scale_by_learning_rate
from keel.optim._schedules import ScalarOrSchedule
from keel.optim._trees import decayed, each, filled, stored


class TraceState(NamedTuple):
    trace: Any


def trace(decay: float, nesterov: bool = False, accumulator_dtype: DTypeLike = None) -> GradientTransformation:
    """Momentum: t ← g + decay · t. The update is t, or with `nesterov` g + decay · t."""

    def pushed(updates: Any, traces: Any) -> Any:
        return each(lambda g, t: g + decay * t, updates, traces)

    def update(updates: Any, state: TraceState, params: Any = None) -> tuple[Any, TraceState]:
        traces = pushed(updates, state.trace)
        return pushed(updates, traces) if nesterov else traces, TraceState(stored(traces, state.trace))

    return GradientTransformation(lambda params: TraceState(filled(params, 0, accumulator_dtype)), update)


class EmaState(NamedTuple):
    count: Array  # type: ignore[assignment]
    ema: Any


def ema(decay: float, debias: bool = True, accumulator_dtype: DTypeLike = None) -> GradientTransformation:
    """The running mean m ← decay · m + (1 − decay) · g. `debias` removes its bias towards the zero it starts from."""

    def update(updates: Any, state: EmaState, params: Any = None) -> tuple[Any, EmaState]:
        count, means = next_count(state.count), decayed(state.ema, updates, decay)
        weight = 1 - decay**count
        return each(lambda m: m / weight, means) if debias else means, EmaState(count, stored(means, state.ema))

    return GradientTransformation(lambda params: EmaState(first_count(), filled(params, 0, accumulator_dtype)), update)


def sgd(
    learning_rate: ScalarOrSchedule,
    momentum: float | None = None,
    nesterov: bool = False,
    accumulator_dtype: DTypeLike = None,
) -> GradientTransformationExtraArgs:
    """Stochastic gradient descent, with the momentum of `trace` if that is given."""
    direction = identity() if momentum is None else trace(momentum, nesterov, accumulator_dtype)
    return chain(direction, scale_by_learning_rate(learning_rate))
