"""A model's scores on a wire."""

from dataclasses import dataclass, field

import polars as pl

from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.graph.declare import port_type


@port_type("report")
@dataclass(frozen=True)
class Judgement:
    """`sample` is a digest of the rows that gave the scores, and of their folds if there were any.

    `predictions` are those for some of the rows.
    """

    model: Model
    task: str
    metrics: dict[str, float]
    baseline: dict[str, float]
    rows: int
    sample: str
    spread: dict[str, float] = field(default_factory=dict)
    folds: int | None = None
    predictions: pl.DataFrame | None = None


@dataclass(frozen=True)
class JudgementSketch:
    model: LearningSketch
