"""Losses. Each gives one value for each example or element; take the mean yourself.

16-bit floats are widened first, and the result stays in float32, where a loss and its sum cannot overflow.
"""

import math

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel._primitives.promotion import promote
from keel._primitives.widening import widen
from keel.nn._activations import log_sigmoid
from keel.nn._functions import one_hot

__all__ = ["absolute_error", "binary_cross_entropy", "cross_entropy", "huber", "squared_error"]


def _floats(x: ArrayLike) -> Array:
    return widen(promote(x, inexact=True)[0])


def _check_shapes(name: str, predictions: ArrayLike, targets: ArrayLike) -> None:
    if knp.shape(predictions) != knp.shape(targets):
        raise ValueError(
            f"{name} got predictions of shape {knp.shape(predictions)} and targets of shape "
            f"{knp.shape(targets)}. Reshape one: broadcasting would compare every prediction with every target."
        )


def _smoothed(chances: Array, smoothing: ArrayLike, classes: int) -> Array:
    if isinstance(smoothing, int | float) and not 0 <= smoothing <= 1:
        raise ValueError(f"label_smoothing must be between 0 and 1, but is {smoothing}.")
    return chances * knp.subtract(1, smoothing) + knp.divide(smoothing, classes)


def _log_chances(scores: Array) -> Array:
    """log_softmax, in which logits of +∞ share all the probability."""
    peak = knp.max(lax.stop_gradient(scores), -1, keepdims=True, initial=None if scores.size else -math.inf)
    shifted = knp.where(scores == math.inf, 0, scores - peak)
    return shifted - knp.log(knp.sum(knp.exp(shifted), -1, keepdims=True))


def _surprise(weights: Array, log_chances: Array) -> Array:
    """−weights · log_chances, where an impossible class of weight 0 costs nothing."""
    return -weights * knp.where((weights == 0) & (log_chances == -math.inf), 0, log_chances)


def cross_entropy(
    logits: ArrayLike,
    integer_labels: ArrayLike,
    *,
    class_weights: ArrayLike | None = None,
    label_smoothing: ArrayLike = 0.0,
) -> Array:
    """−Σ w · q · log softmax(logits) over the classes. Shapes: (..., classes) and (...) → (...).

    q is 1 at the label, and a label out of range gives NaN. Floats of the logits' shape, in place of the labels, are
    taken as the probabilities q. `label_smoothing` spreads that share of q evenly over the classes, and
    `class_weights`, of shape (classes,), is w.
    """
    scores, labels = _floats(logits), as_array(integer_labels)
    soft = labels.kind == "f" and labels.shape == scores.shape
    if labels.kind not in "iu" and not soft:
        raise TypeError(
            f"cross_entropy takes integer labels, but got {labels.dtype} of shape {labels.shape}. Convert them with "
            f"astype(int), or give probabilities of the logits' shape, {scores.shape}."
        )
    if not scores.ndim or not (soft or labels.shape == scores.shape[:-1]):
        raise ValueError(
            f"cross_entropy needs one label for each row of logits, but got logits of shape {scores.shape} "
            f"and labels of shape {labels.shape}."
        )
    classes = scores.shape[-1]
    if not soft and class_weights is None and isinstance(label_smoothing, int | float) and not label_smoothing:
        loss = -knp.sum(_log_chances(scores), axis=-1, where=one_hot(labels, classes, dtype=bool))
    else:
        weights = _smoothed(
            widen(labels) if soft else one_hot(labels, classes, dtype=scores.dtype), label_smoothing, classes
        )
        if class_weights is not None:
            class_weights = knp.asarray(class_weights, scores.dtype)
            if class_weights.shape != (classes,):
                raise ValueError(
                    f"class_weights needs shape ({classes},), one for each class, not {class_weights.shape}."
                )
            weights = weights * class_weights
        loss = knp.sum(_surprise(weights, _log_chances(scores)), axis=-1)
    if soft:
        return loss
    labels = labels.astype(int)
    return knp.where((labels >= 0) & (labels < classes), loss, knp.nan)


def binary_cross_entropy(
    logits: ArrayLike, targets: ArrayLike, *, positive_weight: ArrayLike | None = None, label_smoothing: ArrayLike = 0.0
) -> Array:
    """−w · y · log sigmoid(logits) − (1 − y) · log sigmoid(−logits), element by element. The shapes must be equal.

    y is a label or a probability, and one outside [0, 1] gives NaN. `label_smoothing` moves it that share of the way
    to ½. w is `positive_weight`: a number, or one for each position of the last axis.
    """
    _check_shapes("binary_cross_entropy", logits, targets)
    scores = _floats(logits)
    given = as_array(targets).astype(scores.dtype)
    chances = positive = _smoothed(given, label_smoothing, 2)
    if positive_weight is not None:
        weight = knp.asarray(positive_weight, scores.dtype)
        if weight.shape not in ((), scores.shape[-1:]):
            raise ValueError(f"positive_weight needs shape () or {scores.shape[-1:]}, but has {weight.shape}.")
        positive = chances * weight
    loss = _surprise(positive, log_sigmoid(scores)) + _surprise(1 - chances, log_sigmoid(-scores))
    return knp.where((given >= 0) & (given <= 1), loss, knp.nan)


def squared_error(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """(predictions − targets)², element by element. The shapes must be equal."""
    _check_shapes("squared_error", predictions, targets)
    return knp.square(widen(as_array(predictions)) - widen(as_array(targets)))


def absolute_error(predictions: ArrayLike, targets: ArrayLike) -> Array:
    """|predictions − targets|, element by element. The shapes must be equal."""
    _check_shapes("absolute_error", predictions, targets)
    return knp.abs(_floats(predictions) - _floats(targets))


def huber(predictions: ArrayLike, targets: ArrayLike, *, delta: ArrayLike = 1.0) -> Array:
    """e² / 2 where the error |e| ≤ delta, and delta · (|e| − delta / 2) beyond. The shapes must be equal."""
    _check_shapes("huber", predictions, targets)
    if isinstance(delta, int | float) and not delta > 0:
        raise ValueError(f"huber needs a positive delta, but got {delta}.")
    error = _floats(predictions) - _floats(targets)
    # One formula for both parts, so that no unused square can overflow.
    clipped = knp.where(knp.abs(error) <= delta, error, knp.sign(error) * delta)
    return clipped * (error - 0.5 * clipped)
