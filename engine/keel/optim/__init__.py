"""Optimisers with the names and the `init`/`update` protocol of Optax."""

from keel.optim._adam import ScaleByAdamState, adam, scale_by_adam
from keel.optim._base import GradientTransformation, GradientTransformationExtraArgs, apply_updates, chain
from keel.optim._schedules import ScaleByScheduleState, Schedule, cosine_decay_schedule, scale_by_learning_rate

__all__ = [
    "GradientTransformation",
    "GradientTransformationExtraArgs",
    "ScaleByAdamState",
    "ScaleByScheduleState",
    "Schedule",
    "adam",
    "apply_updates",
    "chain",
    "cosine_decay_schedule",
    "scale_by_adam",
    "scale_by_learning_rate",
]
