"""Metrics of predicted classes."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import NDArray
from keel.nn._streaming import Averaged, Summed, example_weights, is_column, weighted


class _Examples(NamedTuple):
    logits: Array
    """(examples, ..., classes). A single logit x has become (0, x)."""
    labels: Array
    """(examples, ...), all in range."""
    validity: Array
    """1 for each label, or NaN where it was out of range or a logit is NaN."""


def _examples(name: str, outputs: ArrayLike, targets: ArrayLike) -> _Examples:
    logits, given = knp.asarray(outputs, float), knp.asarray(targets, float)
    if logits.shape == given.shape and logits.ndim > 1 and logits.shape[-1] == 1:
        given = given[..., 0]
    if is_column(logits, given) or (logits.ndim == 1 and logits.shape == given.shape):
        single = logits.reshape(given.shape)
        logits = knp.stack([knp.zeros_like(single), single], -1)
        labels, valid = given > 0.5, (given >= 0) & (given <= 1)
    elif logits.ndim > 1 and logits.shape == given.shape:
        # Rows that are no distribution, as with several labels for an example, have no one class to compare with.
        labels, valid = knp.argmax(given, -1), knp.abs(knp.sum(given, -1) - 1) < 0.01
    elif logits.ndim > 1 and logits.shape[:-1] == given.shape:
        labels, valid = given, (given >= 0) & (given < logits.shape[-1]) & (given == knp.floor(given))
    else:
        raise ValueError(
            f"{name} got outputs of shape {logits.shape} and targets of shape {given.shape}. It takes logits of shape "
            "(n, classes), (n, 1) or (n,), with labels of shape (n,) or probabilities of the logits' shape."
        )
    valid = valid & ~knp.any(knp.isnan(logits), -1)
    return _Examples(logits, knp.where(valid, labels, 0).astype(int), knp.where(valid, 1.0, math.nan))


def _check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, but is {value!r}.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Accuracy(Averaged):
    """The share of examples whose largest logit, the first among equals, is their label's."""

    name: str = "accuracy"

    def _values(self, outputs: Any, targets: Any) -> Array:
        logits, labels, validity = _examples(self.name, outputs, targets)
        return validity * (knp.argmax(logits, -1) == labels)


@dataclasses.dataclass(frozen=True)
class TopKAccuracy(Averaged):
    """The share of examples whose label is among the `k` largest logits. Of equal logits the first ranks higher."""

    k: int = 5

    def __post_init__(self) -> None:
        _check_count("k", self.k, 1)
        object.__setattr__(self, "name", self.name or f"top_{self.k}_accuracy")

    def _values(self, outputs: Any, targets: Any) -> Array:
        logits, labels, validity = _examples(self.name, outputs, targets)
        own = knp.take_along_axis(logits, labels[..., None], -1)
        ahead = (logits > own) | ((logits == own) & (knp.arange(logits.shape[-1]) < labels[..., None]))
        return validity * (knp.sum(ahead, -1) < self.k)


@dataclasses.dataclass(frozen=True)
class _OfEachClass(Summed):
    """Sums, for each class: the examples rightly given to it, all given to it, and all that belong to it."""

    num_classes: int | None = None

    def __post_init__(self) -> None:
        if self.num_classes is not None:
            _check_count("num_classes", self.num_classes, 2)

    @property
    def _shape(self) -> tuple[int, ...]:
        return (3, self.num_classes or 2)

    def _sums(self, outputs: Any, targets: Any, weights: ArrayLike | None) -> Array:
        logits, labels, validity = _examples(self.name, outputs, targets)
        if (classes := logits.shape[-1]) != self._shape[1]:
            raise ValueError(
                f"{self.name} is set up for {self._shape[1]} classes, but the outputs have {classes}. "
                f"Use {type(self).__name__}(num_classes={classes})."
            )
        weights = weighted(example_weights(self.name, weights, labels.shape), validity)
        guesses = knp.argmax(logits, -1)
        rows = [(labels, weights * (guesses == labels)), (guesses, weights), (labels, weights)]
        return knp.stack([knp.zeros(classes, float).at[index].add(amounts) for index, amounts in rows])

    def _share(self, sums: NDArray, whole: NDArray) -> Any:
        """Right guesses over `whole`: of class 1, or averaged over the classes that occur as a label or a guess."""
        shares = np.where(whole == 0, 0, sums[0] / whole)
        return shares[1] if self.num_classes is None else shares[sums[1] + sums[2] != 0].mean()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Precision(_OfEachClass):
    """The share of guesses of class 1 that are right, or 0 of none. With `num_classes`, its mean over classes."""

    name: str = "precision"

    def _score(self, sums: NDArray) -> Any:
        return self._share(sums, sums[1])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Recall(_OfEachClass):
    """The share of examples of class 1 that are found, or 0 of none. With `num_classes`, its mean over classes."""

    name: str = "recall"

    def _score(self, sums: NDArray) -> Any:
        return self._share(sums, sums[2])


@dataclasses.dataclass(frozen=True, kw_only=True)
class F1(_OfEachClass):
    """The harmonic mean of class 1's precision and recall. With `num_classes`, its mean over classes."""

    name: str = "f1"

    def _score(self, sums: NDArray) -> Any:
        return self._share(sums, (sums[1] + sums[2]) / 2)


# The bins of AUC are even below about the first size of logit, and widen in proportion from there up to the second.
_EVEN_BELOW, _LARGEST = 2.0**-6, 2.0**14


@dataclasses.dataclass(frozen=True)
class AUC(Summed):
    """The area under the ROC curve of two classes, or NaN if only one occurs.

    Logits are counted in `bins` bins, and those in one bin are tied. By default a bin's width is under 0.1% of
    |logit| + 1/64, up to ±16,384, so examples stay apart where their probabilities would round to 0 or 1.
    """

    bins: int = 2**15
    name: str = dataclasses.field(default="auc", kw_only=True)

    def __post_init__(self) -> None:
        _check_count("bins", self.bins, 2)

    @property
    def _shape(self) -> tuple[int, ...]:
        return (2, self.bins)

    def _sums(self, outputs: Any, targets: Any, weights: ArrayLike | None) -> Array:
        logits, labels, validity = _examples(self.name, outputs, targets)
        if logits.shape[-1] != 2:
            raise ValueError(f"{self.name} compares two classes, but the outputs have {logits.shape[-1]}.")
        margin = knp.nan_to_num(logits[..., 1] - logits[..., 0])
        place = knp.sign(margin) * knp.log1p(knp.abs(margin) / _EVEN_BELOW) / math.log1p(_LARGEST / _EVEN_BELOW)
        index = knp.clip((place + 1) * (self.bins / 2), 0, self.bins - 1).astype(int)
        weights = weighted(example_weights(self.name, weights, labels.shape), validity)
        counts: Array = knp.zeros(self._shape, float).at[labels, index].add(weights)
        return counts

    def _score(self, sums: NDArray) -> Any:
        negatives, positives = sums
        return positives @ (np.cumsum(negatives) - negatives / 2) / (positives.sum() * negatives.sum())
