"""Running a model over data without changing it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from keel._core.array import as_array
from keel._core.dtypes import DType, DTypeLike
from keel._core.pytree import tree_map
from keel._transforms.jit import jit
from keel.data import Dataset
from keel.nn.metrics import Metric
from keel.train._batches import Batch, batched, labelled
from keel.train._precision import half_of
from keel.train._scoring import Loss, Scoring, call

BATCH_SIZE = 256


@jit(static_argnames=("scoring", "half"), donate_argnames="totals")
def _score(totals: list[Any], model: Any, batch: Batch, scoring: Scoring, half: DType | None) -> list[Any]:
    return scoring.add(totals, call(model, batch.inputs, half)[0], batch)


@jit(static_argnames="half")
def _outputs(model: Any, inputs: Any, half: DType | None) -> Any:
    return call(model, inputs, half)[0]


def score(model: Any, batches: Dataset, scoring: Scoring, half: DType | None) -> dict[str, float]:
    totals, empty = scoring.start(), True
    with batches.epoch() as elements:
        for element in elements:
            totals, empty = _score(totals, model, labelled(element), scoring, half), False
    if empty:
        raise ValueError("There is nothing to evaluate the model on: the data has no examples.")
    return scoring.results(totals)


def evaluate(
    model: Any,
    data: Any,
    *,
    loss: Loss | None = None,
    metrics: Iterable[Metric] = (),
    batch_size: int | None = None,
    precision: DTypeLike = "float32",
) -> dict[str, float]:
    """The mean loss and each metric, by name, over all of `data`. That is given as for `fit`."""
    scoring = Scoring.of(loss, metrics)
    if not scoring.all():
        raise ValueError("evaluate needs a loss or a metric to compute.")
    return score(model, batched(data, batch_size, BATCH_SIZE), scoring, half_of(precision))


def predict(model: Any, data: Any, *, batch_size: int | None = None, precision: DTypeLike = "float32") -> Any:
    """The outputs for every example, in order, computed a batch at a time.

    `data` is the inputs, or a `Dataset` of inputs or of (inputs, targets).
    """
    half, parts = half_of(precision), []
    with batched(data, batch_size, BATCH_SIZE).epoch() as elements:
        for element in elements:
            has_targets = isinstance(data, Dataset) and isinstance(element, tuple | list)
            parts.append(_outputs(model, element[0] if has_targets else element, half))
    if parts:
        return tree_map(lambda *pieces: as_array(np.concatenate(pieces), copy=False), *parts)
    if isinstance(data, Dataset):
        raise ValueError("There is nothing to predict: the dataset has no examples.")
    return _outputs(model, data, half)
