"""Optimisers that divide each gradient by its recent size: RMSProp, and Adagrad (Duchi, Hazan and Singer, 2011)."""

from typing import Any, NamedTuple

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel.optim._base import GradientTransformation, GradientTransformationExtraArgs, chain, first_count, next_count
from keel.optim._momentum import trace
from keel.optim._scaling import identity, scale_by_learning_rate
from keel.optim._schedules import ScalarOrSchedule
from keel.optim._trees import decayed, each, filled, squares, stored


class ScaleByRmsState(NamedTuple):
    count: Array | None  # type: ignore[assignment]
    """None without `bias_correction`."""
    mu: Any
    """The running mean of the gradients, or None if they are not centred."""
    nu: Any
    """The running mean of their squares."""


def _scale_by_spread(
    decay: float, eps: float, initial_scale: float, eps_in_sqrt: bool, bias_correction: bool, centered: bool
) -> GradientTransformation:
    def init(params: Any) -> ScaleByRmsState:
        count = first_count() if bias_correction else None
        return ScaleByRmsState(count, filled(params) if centered else None, filled(params, initial_scale))

    def update(updates: Any, state: ScaleByRmsState, params: Any = None) -> tuple[Any, ScaleByRmsState]:
        count = None if state.count is None else next_count(state.count)
        mu, nu = decayed(state.mu, updates, decay) if centered else None, decayed(state.nu, squares(updates), decay)
        mean, spread = (mu, nu) if count is None else each(lambda x: x / (1 - decay**count), (mu, nu))
        if centered:
            # Under a steady gradient, rounding can take the difference below zero.
            spread = each(lambda v, m2: knp.maximum(knp.real(v - m2), 0), spread, squares(mean))
        steps = each(lambda g, v: g * lax.rsqrt(v + eps) if eps_in_sqrt else g / (knp.sqrt(v) + eps), updates, spread)
        return steps, ScaleByRmsState(count, stored(mu, state.mu), stored(nu, state.nu))

    return GradientTransformation(init, update)


def scale_by_rms(
    decay: float = 0.9,
    eps: float = 1e-8,
    initial_scale: float = 0.0,
    eps_in_sqrt: bool = True,
    bias_correction: bool = False,
) -> GradientTransformation:
    """g / √(v + eps), where v is the running mean of g² from `initial_scale`; or g / (√v + eps)."""
    return _scale_by_spread(decay, eps, initial_scale, eps_in_sqrt, bias_correction, centered=False)


def scale_by_stddev(
    decay: float = 0.9,
    eps: float = 1e-8,
    initial_scale: float = 0.0,
    eps_in_sqrt: bool = True,
    bias_correction: bool = False,
) -> GradientTransformation:
    """As `scale_by_rms`, with the running variance of g for v."""
    return _scale_by_spread(decay, eps, initial_scale, eps_in_sqrt, bias_correction, centered=True)


def rmsprop(
    learning_rate: ScalarOrSchedule,
    decay: float = 0.9,
    eps: float = 1e-8,
    initial_scale: float = 0.0,
    eps_in_sqrt: bool = True,
    centered: bool = False,
    momentum: float | None = None,
    nesterov: bool = False,
    bias_correction: bool = False,
) -> GradientTransformationExtraArgs:
    """RMSProp: `scale_by_rms`, or `scale_by_stddev` if `centered`; then the learning rate; then any momentum."""
    return chain(
        _scale_by_spread(decay, eps, initial_scale, eps_in_sqrt, bias_correction, centered),
        scale_by_learning_rate(learning_rate),
        identity() if momentum is None else trace(momentum, nesterov),
    )


class ScaleByRssState(NamedTuple):
    sum_of_squares: Any


def scale_by_rss(initial_accumulator_value: float = 0.1, eps: float = 1e-7) -> GradientTransformation:
    """g / √(s + eps), where s is the sum of every g² so far; 0 where s is."""

    def update(updates: Any, state: ScaleByRssState, params: Any = None) -> tuple[Any, ScaleByRssState]:
        sums = each(knp.add, squares(updates), state.sum_of_squares)
        steps = each(lambda g, s: g * knp.where(s == 0, 0, lax.rsqrt(s + eps)), updates, sums)
        return steps, ScaleByRssState(stored(sums, state.sum_of_squares))

    return GradientTransformation(lambda params: ScaleByRssState(filled(params, initial_accumulator_value)), update)


def adagrad(
    learning_rate: ScalarOrSchedule, initial_accumulator_value: float = 0.1, eps: float = 1e-7
) -> GradientTransformationExtraArgs:
    """Adagrad: `scale_by_rss`, then the learning rate."""
    return chain(scale_by_rss(initial_accumulator_value, eps), scale_by_learning_rate(learning_rate))
