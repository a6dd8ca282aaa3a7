"""Adam (Kingma and Ba, 2015), and AdamW (Loshchilov and Hutter, 2019)."""

from typing import Any, NamedTuple

from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import DTypeLike
from keel.optim._base import GradientTransformation, GradientTransformationExtraArgs, chain, first_count, next_count
from keel.optim._scaling import add_decayed_weights, scale_by_learning_rate
from keel.optim._schedules import ScalarOrSchedule
from keel.optim._trees import decayed, each, filled, squares, stored


class ScaleByAdamState(NamedTuple):
    count: Array  # type: ignore[assignment]
    mu: Any
    """The running mean of the gradients."""
    nu: Any
    """The running mean of their squares."""


def scale_by_adam(
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    mu_dtype: DTypeLike = None,
    *,
    nesterov: bool = False,
) -> GradientTransformation:
    """m̂ / (√(v̂ + eps_root) + eps), where m̂ and v̂ are the running means with their bias towards zero removed.

    With `nesterov`, m̂ looks one step ahead (Dozat, 2016).
    """

    def init(params: Any) -> ScaleByAdamState:
        return ScaleByAdamState(first_count(), filled(params, 0, mu_dtype), filled(params))

    def update(updates: Any, state: ScaleByAdamState, params: Any = None) -> tuple[Any, ScaleByAdamState]:
        count = next_count(state.count)
        mu, nu = decayed(state.mu, updates, b1), decayed(state.nu, squares(updates), b2)
        # Scalars computed once, so that each element costs one division and not three.
        first, second = 1 / (1 - b1**count), 1 / (1 - b2**count)
        if nesterov:
            ahead = 1 / (1 - b1 ** next_count(count))
            means = each(lambda m, g: m * (b1 * ahead) + g * ((1 - b1) * first), mu, updates)
        else:
            means = each(lambda m: m * first, mu)
        steps = each(lambda m, v: m / (knp.sqrt(v * second + eps_root) + eps), means, nu)
        return steps, ScaleByAdamState(count, stored(mu, state.mu), stored(nu, state.nu))

    return GradientTransformation(init, update)


def adam(
    learning_rate: ScalarOrSchedule,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    mu_dtype: DTypeLike = None,
    *,
    nesterov: bool = False,
) -> GradientTransformationExtraArgs:
    """Adam. `learning_rate` is a number, or a function of the number of steps taken."""
    return chain(
        scale_by_adam(b1, b2, eps, eps_root, mu_dtype, nesterov=nesterov), scale_by_learning_rate(learning_rate)
    )


def adamw(
    learning_rate: ScalarOrSchedule,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    mu_dtype: DTypeLike = None,
    weight_decay: ScalarOrSchedule = 1e-4,
    mask: Any = None,
    *,
    nesterov: bool = False,
) -> GradientTransformationExtraArgs:
    """Adam, with each weight that `mask` selects also shrunk by learning_rate × weight_decay of itself."""
    return chain(
        scale_by_adam(b1, b2, eps, eps_root, mu_dtype, nesterov=nesterov),
        add_decayed_weights(weight_decay, mask),
        scale_by_learning_rate(learning_rate),
    )
