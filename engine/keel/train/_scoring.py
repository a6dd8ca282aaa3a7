"""Calling a model on a batch, and keeping the totals of its loss and metrics."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from keel import nn
from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import DType
from keel._core.pytree import tree_leaves, tree_map
from keel.nn._streaming import example_weights, weighted
from keel.nn.metrics import Mean, Metric
from keel.train._batches import Batch
from keel.train._precision import floats_as

Loss: TypeAlias = Callable[[Any, Any], Any]

_MEAN_LOSS = Mean(lambda losses, _: losses, name="loss")


def check_model(model: Any) -> None:
    if not callable(model) or any(leaf is model for leaf in tree_leaves(model)):
        raise TypeError(f"A model must be a keel.nn.Module that can be called, but this is a {type(model).__name__}.")


def _accepted(model: Any, **options: Any) -> dict[str, Any]:
    """A model that has no use for `key` or `training` need not take them."""
    parameters = inspect.signature(model).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in options.items() if takes_any or name in parameters}


def call(model: Any, inputs: Any, half: DType | None, key: Any = None) -> tuple[Any, Any]:
    """The outputs, and the model with its new running statistics. With a key it runs as in training."""
    options = _accepted(model, key=key, training=key is not None)
    if half is None:
        return nn.apply(model, inputs, **options)
    narrow = nn.cast(model, half)
    outputs, updated = nn.apply(narrow, floats_as(inputs, half), **options)
    # What the call has left alone keeps its full precision.
    kept = tree_map(lambda full, used, new: full if new is used else new, model, narrow, updated)
    return floats_as(outputs, dtypes.FLOAT32), kept


@dataclass(frozen=True)
class Scoring:
    loss: Loss | None
    metrics: tuple[Metric, ...]

    @classmethod
    def of(cls, loss: Loss | None, metrics: Iterable[Metric]) -> "Scoring":
        if loss is not None and not callable(loss):
            raise TypeError(f"loss must be a function such as keel.nn.losses.cross_entropy, not {loss!r}.")
        scoring = cls(loss, tuple(metrics))
        for metric in scoring.metrics:
            if isinstance(metric, type) or not hasattr(metric, "update"):
                raise TypeError(f"A metric must be an object such as keel.nn.metrics.Accuracy(), not {metric!r}.")
        names = [metric.name for metric in scoring.all()]
        if len(set(names)) != len(names):
            raise ValueError(f"The metrics {names} must have different names. Give one a name=.")
        return scoring

    def all(self) -> tuple[Metric, ...]:
        return self.metrics if self.loss is None else (_MEAN_LOSS, *self.metrics)

    def is_built_in(self) -> bool:
        parts = [self.loss, *(metric.function if type(metric) is Mean else metric for metric in self.metrics)]
        return all(str(getattr(part, "__module__", "")).startswith("keel.nn.") for part in parts if part is not None)

    def losses(self, outputs: Any, batch: Batch) -> Array:
        """One value for each weight, or else for each example. Several are averaged, and a single mean is repeated."""
        assert self.loss is not None
        losses = knp.asarray(self.loss(outputs, batch.targets))
        if losses.ndim and len(losses) != batch.size:
            raise ValueError(
                f"The loss must give a value for each of the {batch.size} examples, or their mean, but gives "
                f"{losses.type}."
            )
        if batch.weights is None:
            return losses.mean(tuple(range(1, losses.ndim))) if losses.ndim else knp.broadcast_to(losses, batch.size)
        example_weights("With weights, the loss", batch.weights, losses.shape)
        return losses.mean(tuple(range(batch.weights.ndim, losses.ndim)))

    def objective(self, outputs: Any, batch: Batch) -> Array:
        losses = self.losses(outputs, batch)
        return (losses if batch.weights is None else weighted(batch.weights, losses)).mean()

    def start(self) -> list[Any]:
        return [metric.init() for metric in self.all()]

    def add(self, totals: list[Any], outputs: Any, batch: Batch) -> list[Any]:
        def added(metric: Metric, total: Any) -> Any:
            if metric is _MEAN_LOSS:
                return metric.update(total, self.losses(outputs, batch), None, batch.weights)
            return metric.update(total, outputs, batch.targets, batch.weights)

        return list(map(added, self.all(), totals))

    def results(self, totals: list[Any]) -> dict[str, float]:
        return {metric.name: float(metric.result(total)) for metric, total in zip(self.all(), totals, strict=True)}
