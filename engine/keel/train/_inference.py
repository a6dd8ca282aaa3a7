"""Running a model over data without changing it."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from keel._core.array import Array, as_array
from keel._core.dtypes import DType, DTypeLike
from keel._core.pytree import tree_map
from keel._transforms.jit import jit
from keel._transforms.placement import device_get
from keel.data import Dataset
from keel.nn.metrics import Metric
from keel.train._batches import Batch, batched, labelled
from keel.train._lookahead import ahead_of
from keel.train._precision import half_of
from keel.train._scoring import Loss, Scoring, call, check_model
from keel.train._sharing import failing, start
from keel.train._sharing.crew import Crew
from keel.train._sharing.inference import Scorer, outputs_by_batch
from keel.train._strategies import strategy_of
from keel.train._strategy import Strategy

BATCH_SIZE = 256


@jit(static_argnames="half")
def _outputs(model: Any, inputs: Any, half: DType | None) -> Any:
    return call(model, inputs, half)[0]


def _compiled(scoring: Scoring, half: DType | None) -> Callable[..., list[Any]]:
    @jit(donate_argnums=0)
    def score(totals: list[Any], model: Any, batch: Batch) -> list[Any]:
        return scoring.add(totals, call(model, batch.inputs, half)[0], batch)

    return score


_reused = functools.lru_cache(maxsize=8)(_compiled)


def scorer(batches: Dataset, scoring: Scoring, half: DType | None) -> Callable[[Any], dict[str, float]]:
    """A function from a model to its scores."""
    # A user's loss or metric may have changed since an earlier call, so it is traced anew.
    score = (_reused if scoring.is_built_in() else _compiled)(scoring, half)

    def scores(model: Any) -> dict[str, float]:
        check_model(model)
        totals, empty = scoring.start(), True
        with batches.epoch() as elements:
            for element in ahead_of(model, elements):
                totals, empty = score(totals, model, labelled(element)), False
        if empty:
            raise ValueError("There is nothing to evaluate the model on: the data has no examples.")
        return scoring.results(totals)

    return scores


def _joined(*pieces: Any) -> Array:
    shapes = sorted({piece.shape for piece in pieces})
    if not shapes[0] or len({shape[1:] for shape in shapes}) > 1:
        raise ValueError(
            f"predict needs outputs with a row of one shape for each example, but batches gave {shapes!r:.200}. Pad "
            "all sequences to one length, as padded_batch(size, length=…) does, or call the model on each batch."
        )
    return as_array(np.concatenate(pieces), copy=False)


def _crew_for(strategy: Strategy | str | None) -> Crew | None:
    return None if strategy is None or (chosen := strategy_of(strategy)) is None else start.crew(chosen)


def evaluate(
    model: Any,
    data: Any,
    *,
    loss: Loss | None = None,
    metrics: Iterable[Metric] = (),
    batch_size: int | None = None,
    precision: DTypeLike = "float32",
    strategy: Strategy | str | None = None,
) -> dict[str, float]:
    """The mean loss and each metric, by name, over all of `data`. That is given as for `fit`.

    With any `strategy`, every device of every process takes some rows of each batch, and all processes must make the
    call. The setting of that name does not count here, since one process often evaluates alone.
    """
    scoring = Scoring.of(loss, metrics)
    if not scoring.all():
        raise ValueError("evaluate needs a loss or a metric to compute.")
    batches, half = batched(data, batch_size, BATCH_SIZE), half_of(precision)
    if (crew := _crew_for(strategy)) is None:
        return scorer(batches, scoring, half)(model)
    with failing.together():
        model = start.agreed_model("evaluate", crew, model, {"the data": batches})
        return Scorer(crew, batches, scoring, half)([model] * len(crew.devices))


def predict(
    model: Any,
    data: Any,
    *,
    batch_size: int | None = None,
    precision: DTypeLike = "float32",
    strategy: Strategy | str | None = None,
) -> Any:
    """The outputs for every example, in order, computed a batch at a time.

    `data` is the inputs, or a `Dataset` of inputs or of (inputs, targets). The outputs are gathered in the host's
    memory, whatever device computes them. `strategy` is as for `evaluate`, and every process gets all outputs.
    """
    check_model(model)
    half, batches, parts = half_of(precision), batched(data, batch_size, BATCH_SIZE), []

    def inputs_of(element: Any) -> Any:
        return element[0] if isinstance(data, Dataset) and isinstance(element, tuple | list) else element

    if (crew := _crew_for(strategy)) is not None:
        with failing.together():
            model = start.agreed_model("predict", crew, model, {"the data": batches})
            parts = outputs_by_batch(crew, model, batches.map(inputs_of, by_example=True), half)
    else:
        with batches.epoch() as elements:
            for element in ahead_of(model, elements):
                parts.append(_outputs(model, inputs_of(element), half))
                if len(parts) > 1:  # The outputs may not fit on a GPU together. It has the last batch to do meanwhile.
                    parts[-2] = device_get(parts[-2])
    if parts:
        return tree_map(_joined, *parts)
    if isinstance(data, Dataset):
        raise ValueError("There is nothing to predict: the dataset has no examples.")
    return _outputs(model, data, half)
