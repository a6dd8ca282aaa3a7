"""Optimisers with the names and the `init`/`update` protocol of Optax."""

from keel.optim._adam import ScaleByAdamState, adam, adamw, scale_by_adam
from keel.optim._adaptive import (
    ScaleByRmsState,
    ScaleByRssState,
    adagrad,
    rmsprop,
    scale_by_rms,
    scale_by_rss,
    scale_by_stddev,
)
from keel.optim._base import (
    EmptyState,
    GradientTransformation,
    GradientTransformationExtraArgs,
    apply_updates,
    chain,
    stateless,
    with_extra_args_support,
)
from keel.optim._gating import ApplyIfFiniteState, MultiSteps, MultiStepsState, apply_if_finite
from keel.optim._lbfgs import MinimizeResult, ScaleByLBFGSState, lbfgs, minimize, scale_by_lbfgs
from keel.optim._linesearch import (
    ScaleByZoomLinesearchState,
    ZoomLinesearchInfo,
    scale_by_zoom_linesearch,
    value_and_grad_from_state,
)
from keel.optim._masking import MaskedState, PartitionState, masked, multi_transform, partition
from keel.optim._momentum import EmaState, TraceState, ema, sgd, trace
from keel.optim._scaling import (
    ScaleByScheduleState,
    add_decayed_weights,
    clip,
    clip_by_global_norm,
    identity,
    scale,
    scale_by_learning_rate,
    scale_by_schedule,
    set_to_zero,
)
from keel.optim._schedules import (
    ScalarOrSchedule,
    Schedule,
    constant_schedule,
    cosine_decay_schedule,
    exponential_decay,
    join_schedules,
    linear_schedule,
    piecewise_constant_schedule,
    polynomial_schedule,
    warmup_constant_schedule,
    warmup_cosine_decay_schedule,
)
from keel.optim._trees import global_norm

__all__ = [
    "ApplyIfFiniteState", "EmaState", "EmptyState", "GradientTransformation", "GradientTransformationExtraArgs",
    "MaskedState", "MinimizeResult", "MultiSteps", "MultiStepsState", "PartitionState", "ScalarOrSchedule",
    "ScaleByAdamState", "ScaleByLBFGSState", "ScaleByRmsState", "ScaleByRssState", "ScaleByScheduleState",
    "ScaleByZoomLinesearchState", "Schedule", "TraceState", "ZoomLinesearchInfo", "adagrad", "adam", "adamw",
    "add_decayed_weights", "apply_if_finite", "apply_updates", "chain", "clip", "clip_by_global_norm",
    "constant_schedule", "cosine_decay_schedule", "ema", "exponential_decay", "global_norm", "identity",
    "join_schedules", "lbfgs", "linear_schedule", "masked", "minimize", "multi_transform", "partition",
    "piecewise_constant_schedule", "polynomial_schedule", "rmsprop", "scale", "scale_by_adam", "scale_by_lbfgs",
    "scale_by_learning_rate", "scale_by_rms", "scale_by_rss", "scale_by_schedule", "scale_by_stddev",
    "scale_by_zoom_linesearch", "set_to_zero", "sgd", "stateless", "trace", "value_and_grad_from_state",
    "warmup_constant_schedule", "warmup_cosine_decay_schedule", "with_extra_args_support",
]  # fmt: skip
