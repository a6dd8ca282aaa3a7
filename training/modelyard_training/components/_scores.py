"""Metrics. One that is not defined for the rows at hand is left out."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

# A class that the model never saw has probability zero, which would make the log loss infinite.
_LEAST_PROBABILITY = 1e-15

RANKING = ("auc", "average_precision", "ks")


def classification_scores(
    actual: NDArray[np.int32],
    probabilities: NDArray[np.float64],
    *,
    positive: int | None = None,
    only: Collection[str] | None = None,
) -> dict[str, float]:
    """`actual` holds column numbers of `probabilities`.

    Of two classes, ranking scores are those of `positive`, by default the rarer. Of more, they are means over the
    classes, each against the rest.
    """
    from sklearn import metrics

    rows, width = probabilities.shape
    predicted, sizes = probabilities.argmax(axis=1), np.bincount(actual, minlength=width)
    present = np.flatnonzero(sizes)
    of_actual = probabilities[np.arange(rows), actual]
    squared = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * of_actual + 1
    formulas: dict[str, Callable[[], SupportsFloat]] = {
        "accuracy": lambda: np.mean(predicted == actual),
        "balanced_accuracy": lambda: np.mean(np.bincount(actual, predicted == actual, width)[present] / sizes[present]),
        "f1_macro": lambda: metrics.f1_score(actual, predicted, average="macro", zero_division=0),
        "log_loss": lambda: np.mean(-np.log(np.maximum(of_actual, _LEAST_PROBABILITY))),
        "brier": lambda: np.mean(squared) / (2 if width == 2 else 1),
    }
    scores = _chosen(formulas, only)
    if len(present) > 1:
        judged = [rarer_class(sizes) if positive is None else positive] if width == 2 else present
        each = [ranking_scores(actual == k, probabilities[:, k], only=only) for k in judged]
        scores |= {name: float(np.mean([one[name] for one in each])) for name in each[0] if name != "ks" or width == 2}
    return scores


def rarer_class(sizes: NDArray[np.integer]) -> int:
    """Of two. The second wins a tie, since "yes", "true" and 1 sort last."""
    return int(sizes[1] <= sizes[0])


def ranking_scores(
    is_positive: NDArray[np.bool_], scores: NDArray[np.float64], *, only: Collection[str] | None = None
) -> dict[str, float]:
    """How well the scores put the positive rows first."""
    if is_positive.all() or not is_positive.any() or (only is not None and set(only).isdisjoint(RANKING)):
        return {}
    _, hits, alarms = counts_by_threshold(is_positive, scores)
    recall, fallout = np.append(0, hits / hits[-1]), np.append(0, alarms / alarms[-1])
    formulas: dict[str, Callable[[], SupportsFloat]] = {
        "auc": lambda: np.diff(fallout) @ (recall[1:] + recall[:-1]) / 2,
        "average_precision": lambda: np.diff(recall) @ (hits / (hits + alarms)),
        "ks": lambda: np.max(recall - fallout),
    }
    return _chosen(formulas, only)


def counts_by_threshold(
    is_positive: NDArray[np.bool_], scores: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
    """The distinct scores, falling, and how many positive and negative rows score at least each."""
    order = np.argsort(scores)[::-1]
    falling = scores[order]
    ends = np.append(np.flatnonzero(np.diff(falling)), len(falling) - 1)
    hits = np.cumsum(is_positive[order], dtype=np.int64)[ends]
    return falling[ends], hits, ends + 1 - hits


def regression_scores(actual: NDArray[np.float64], predicted: NDArray[np.float64]) -> dict[str, float]:
    with np.errstate(all="ignore"):
        squared = np.mean((predicted - actual) ** 2)
        scores = {
            "r2": 1 - squared / actual.var() if np.ptp(actual) else math.nan,
            "rmse": np.sqrt(squared),
            "mae": np.mean(np.abs(predicted - actual)),
        }
    return {name: float(value) for name, value in scores.items() if math.isfinite(value)}


def _chosen(formulas: Mapping[str, Callable[[], SupportsFloat]], only: Collection[str] | None) -> dict[str, float]:
    return {name: float(formula()) for name, formula in formulas.items() if only is None or name in only}
