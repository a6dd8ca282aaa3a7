"""Optimisers with the names and the `init`/`update` protocol of Optax."""

from keel.optim._adam import ScaleByAdamState, adam, scale_by_adam
from keel.optim._base import GradientTransformation, apply_updates, chain
from keel.optim._schedules import ScaleByScheduleState, Schedule, cosine_decay_schedule, scale_by_learning_rate

__all__ = [
    "GradientTransformation",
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
