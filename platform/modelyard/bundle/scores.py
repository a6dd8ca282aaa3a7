"""From a classifier's raw numbers to a probability for each class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.tensors import Arrays, Scores, TensorError


def softmax(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = np.exp(logits - np.maximum.reduce(logits, axis=1, keepdims=True))
    weights /= np.add.reduce(weights, axis=1, keepdims=True)
    return weights


def probabilities_of(scores: NDArray[Any], kind: str, classes: int) -> NDArray[np.float64]:
    """`scores` may have further axes of length 1, and for two classes only the second's number."""
    flat = scores.astype(np.float64).reshape(len(scores), -1) if len(scores) else np.empty((0, classes))
    if flat.shape[1] == 1 and classes == 2:
        flat = np.hstack([np.zeros_like(flat) if kind == "logits" else 1 - flat, flat])
    if kind != "logits":
        return flat
    with np.errstate(invalid="ignore"):
        return softmax(flat)


def with_predictions(outputs: Arrays, scores: Scores, labels: NDArray[np.object_]) -> Arrays:
    """A program's own outputs, and then `prediction` and `probabilities`. Scores that are NaN give an empty label."""
    probabilities = probabilities_of(outputs[scores.output], scores.kind, len(labels))
    if probabilities.shape[1] != len(labels):
        raise TensorError(f"For these inputs the model does not give {len(labels):,} scores in each row.")
    added = {"prediction": labels.take(probabilities.argmax(1)), "probabilities": probabilities}
    if np.count_nonzero(unknown := np.isnan(probabilities)):
        added["prediction"][unknown.any(axis=1)] = ""
    return {name: array for name, array in outputs.items() if name not in added} | added
