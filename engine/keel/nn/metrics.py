"""Streaming metrics: `state = metric.init()`, `metric.update(state, outputs, targets)` for each batch, then `result`.

Metrics of classification take logits: of shape (n, classes), or a single one for each example, (n,) or (n, 1), that
is positive for class 1. Their targets are labels, or probabilities of the logits' shape, whose likeliest class is the
label. A NaN logit or a label out of range makes the result NaN. Further axes after the first, such as the positions of
a sequence, count as further examples.
"""

from keel.nn._classification import AUC, F1, Accuracy, Precision, Recall, TopKAccuracy
from keel.nn._regression import R2, MeanAbsoluteError, MeanSquaredError, RootMeanSquaredError
from keel.nn._streaming import Mean, Metric

__all__ = [
    "AUC", "F1", "R2", "Accuracy", "Mean", "MeanAbsoluteError", "MeanSquaredError", "Metric", "Precision", "Recall",
    "RootMeanSquaredError", "TopKAccuracy",
]  # fmt: skip
