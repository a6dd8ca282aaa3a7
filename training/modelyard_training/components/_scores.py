"""Metrics. One that is not defined for the rows at hand is left out."""

import math

import numpy as np
from numpy.typing import NDArray

# A class that the model never saw has probability zero, which would make the log loss infinite.
_LEAST_PROBABILITY = 1e-15


def classification_scores(actual: NDArray[np.int32], probabilities: NDArray[np.float64]) -> dict[str, float]:
    """`actual` holds column numbers of `probabilities`."""
    from sklearn import metrics

    predicted = probabilities.argmax(axis=1)
    of_actual = probabilities[np.arange(len(actual)), actual]
    scores = {
        "accuracy": float(np.mean(predicted == actual)),
        "f1_macro": float(metrics.f1_score(actual, predicted, average="macro", zero_division=0)),
        "log_loss": float(np.mean(-np.log(np.maximum(of_actual, _LEAST_PROBABILITY)))),
    }
    present = np.unique(actual)
    if len(present) > 1:
        # With two classes, one's curve is the other's mirror image.
        positives = present[1:] if probabilities.shape[1] == 2 else present
        scores["auc"] = float(np.mean([metrics.roc_auc_score(actual == k, probabilities[:, k]) for k in positives]))
    return scores


def regression_scores(actual: NDArray[np.float64], predicted: NDArray[np.float64]) -> dict[str, float]:
    with np.errstate(all="ignore"):
        squared = np.mean((predicted - actual) ** 2)
        scores = {
            "r2": 1 - squared / actual.var() if np.ptp(actual) else math.nan,
            "rmse": np.sqrt(squared),
            "mae": np.mean(np.abs(predicted - actual)),
        }
    return {name: float(value) for name, value in scores.items() if math.isfinite(value)}
