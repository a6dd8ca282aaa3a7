"""Losses. Each gives one value for each example; take the mean yourself."""

from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel.nn._functions import log_softmax, one_hot

__all__ = ["cross_entropy", "squared_error"]


def cross_entropy(logits: ArrayLike, integer_labels: ArrayLike) -> Array:
    """−log softmax(logits)[label]. Shapes: (..., classes) and (...) → (...). A label out of range gives NaN."""
    scores, labels = as_array(logits), as_array(integer_labels)
    if labels.kind not in "iu":
        raise TypeError(f"cross_entropy takes integer labels, but got {labels.dtype}.")
    if not scores.ndim or labels.shape != scores.shape[:-1]:
        raise ValueError(
            f"cross_entropy needs one label for each row of logits, but got logits of shape {scores.shape} "
            f"and labels of shape {labels.shape}."
        )
    # Selecting, where multiplying by 0 would turn a logit of −∞ in another class into NaN.
    chosen = one_hot(labels, scores.shape[-1], dtype=bool)
    loss = -knp.sum(log_softmax(scores), axis=-1, where=chosen)
    labels = labels.astype(int)
    return knp.where((labels >= 0) & (labels < scores.shape[-1]), loss, knp.nan)


def squared_error(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """(predictions − targets)², element by element. The shapes must be equal."""
    if knp.shape(predictions) != knp.shape(targets):
        raise ValueError(
            f"squared_error got predictions of shape {knp.shape(predictions)} and targets of shape "
            f"{knp.shape(targets)}. Reshape one: broadcasting would compare every prediction with every target."
        )
    return knp.square(knp.subtract(predictions, targets))
