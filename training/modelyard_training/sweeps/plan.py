"""How a sweep searches, and what it knows of its trials. Nothing here needs Django or Optuna."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from modelyard_training.sweeps.space import Point, Space

MOST_TRIALS = 1000

Goal = Literal["minimize", "maximize"]
Sampler = Literal["tpe", "random", "grid"]
MetricName = Annotated[str, StringConstraints(min_length=1, max_length=250, pattern=r"^[^\x00-\x1f]+$")]
TrialState = Literal["running", "succeeded", "pruned", "failed", "cancelled", "skipped"]


class _Setting(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Objective(_Setting):
    metric: MetricName = Field(description="As the trials log it. On the canvas, `<node id>/<name>`.")
    goal: Goal
    summary: Literal["last", "best"] | None = Field(
        None, description="Which of a trial's values counts. By default the last; for a network's curve, the best."
    )


class Pruning(_Setting):
    method: Literal["median", "halving", "none"] = "median"
    metric: MetricName | None = Field(
        None, description="The curve to watch. By default the objective; on the canvas, its learner's validation loss."
    )
    goal: Goal | None = Field(None, description="Needed if `metric` is not the objective.")
    warmup: int = Field(3, ge=1, le=1_000_000, description="How many values a trial logs before it can be pruned.")
    after_trials: int = Field(3, ge=1, le=MOST_TRIALS, description="How many must succeed before `median` prunes.")


class Plan(_Setting):
    space: Space
    objective: Objective
    sampler: Sampler = "tpe"
    pruning: Pruning = Field(default_factory=lambda: Pruning.model_validate({}))
    seed: int = Field(0, ge=0, le=2**31 - 1)


@dataclass
class Observation:
    """One trial as the search sees it.

    `checkpoints` pairs a count of logged values with the value at that count, or None where it was not finite.
    `notes` is what Optuna's pruner has asked to have remembered.
    """

    number: int
    state: TrialState
    point: Point
    value: float | None = None
    checkpoints: list[tuple[int, float | None]] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)


def sign_of(goal: Goal | None) -> int:
    """The factor that makes less better."""
    return -1 if goal == "maximize" else 1
