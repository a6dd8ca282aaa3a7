"""Choosing the metric that a component goes by."""

from collections.abc import Collection, Mapping
from typing import Literal

from modelyard.tables.wording import quote_all
from modelyard_training.graph.params import Fault

Metric = Literal[
    "auto",
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "log_loss",
    "brier",
    "auc",
    "average_precision",
    "ks",
    "r2",
    "rmse",
    "mae",
    "silhouette",
]
AUTO = "With auto, it is log loss for classes, RMSE for numbers, silhouette for clusters and AUC for anomalies."
LOWER_IS_BETTER = frozenset({"log_loss", "brier", "rmse", "mae"})

# The first is the one that `auto` stands for.
_OF_TASK = {
    "classification": (
        "log_loss",
        "accuracy",
        "balanced_accuracy",
        "f1_macro",
        "brier",
        "auc",
        "average_precision",
        "ks",
    ),
    "regression": ("rmse", "r2", "mae"),
    "clustering": ("silhouette",),
    "anomaly": ("auc", "average_precision", "ks"),
}


def metric_for(task: str, choice: Metric, scored: Collection[str] | None = None) -> str:
    """`scored` names the metrics that the rows at hand have given, once they are known."""
    suitable = _OF_TASK[task]
    metric = suitable[0] if choice == "auto" else choice
    if metric not in suitable:
        raise Fault(f'"{metric}" does not score {task} models. Pick from {quote_all(suitable, 8)}.', param="metric")
    if scored is not None and metric not in scored:
        others = [name for name in suitable if name in scored]
        remedy = f"Pick from {quote_all(others, 8)}." if others else "Score the model on more rows, or labelled ones."
        raise Fault(f'"{metric}" is not defined for the rows that the model was scored on. {remedy}', param="metric")
    return metric


def gain(metric: str, score: float) -> float:
    """The score, with the sign that makes more better."""
    return -score if metric in LOWER_IS_BETTER else score


def describe_scores(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:,.4f}" for name, value in scores.items()) or "no scores"
