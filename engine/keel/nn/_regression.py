"""Metrics of predicted numbers."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import NDArray
from keel._core.pytree import tree_map
from keel.nn._streaming import Averaged, Metric, Total, example_weights, is_column, weighted


def _paired(name: str, outputs: ArrayLike, targets: ArrayLike) -> tuple[Array, Array]:
    outputs, targets = knp.asarray(outputs, float), knp.asarray(targets, float)
    if outputs.shape != targets.shape and not is_column(outputs, targets):
        raise ValueError(
            f"{name} got outputs of shape {outputs.shape} and targets of shape {targets.shape}. They must be equal, "
            "or (n, 1) and (n,)."
        )
    return outputs.reshape(targets.shape), targets


@dataclasses.dataclass(frozen=True, kw_only=True)
class MeanSquaredError(Averaged):
    """The mean of (outputs − targets)²."""

    name: str = "mse"
    higher_is_better: bool = dataclasses.field(default=False, repr=False)

    def _values(self, outputs: Any, targets: Any) -> Array:
        return knp.square(knp.subtract(*_paired(self.name, outputs, targets)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class RootMeanSquaredError(MeanSquaredError):
    """The root of the mean of (outputs − targets)², over all columns together."""

    name: str = "rmse"

    def _score(self, sums: NDArray) -> Any:
        return np.sqrt(super()._score(sums))


@dataclasses.dataclass(frozen=True, kw_only=True)
class MeanAbsoluteError(Averaged):
    """The mean of |outputs − targets|."""

    name: str = "mae"
    higher_is_better: bool = dataclasses.field(default=False, repr=False)

    def _values(self, outputs: Any, targets: Any) -> Array:
        return knp.abs(knp.subtract(*_paired(self.name, outputs, targets)))


class Spread(NamedTuple):
    weight: Total
    mean: Total
    """Of each column of the targets."""
    deviation: Total
    """The sum of the targets' squared distances from their mean."""
    error: Total
    """The sum of their squared distances from the outputs."""


@dataclasses.dataclass(frozen=True)
class R2(Metric):
    """1 − Σ (outputs − targets)² / Σ (targets − their mean)², averaged over `num_outputs` columns.

    For constant targets it is 1 if the outputs equal them, and otherwise 0.
    """

    num_outputs: int = 1
    name: str = dataclasses.field(default="r2", kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.num_outputs, int) or self.num_outputs < 1:
            raise ValueError(f"R2 needs a positive whole num_outputs, but got {self.num_outputs!r}.")

    def init(self) -> Spread:
        return Spread(Total.zeros(()), *(Total.zeros((self.num_outputs,)) for _ in range(3)))

    def update(self, state: Spread, outputs: Any, targets: Any, weights: ArrayLike | None = None) -> Spread:
        outputs, targets = _paired(self.name, outputs, targets)
        weights = example_weights(self.name, weights, targets.shape[:1])
        if (columns := math.prod(targets.shape[1:])) != self.num_outputs:
            raise ValueError(f"{self.name} got {columns} targets for each example. Use R2(num_outputs={columns}).")
        if not targets.size:
            return state
        outputs, targets, weight = outputs.reshape(-1, columns), targets.reshape(-1, columns), knp.sum(weights)

        def total(values: Array) -> Array:
            return knp.sum(weighted(weights[:, None], values), 0)

        # Measured from one of the targets, so that an offset which they share costs no digits.
        divisor = knp.where(weight == 0, 1, weight)
        origin = knp.where(weight == 0, 0, targets[knp.argmax(weights)])
        origin = origin + total(targets - origin) / divisor
        rest = total(targets - origin) / divisor
        deviation, error = total(knp.square(targets - origin - rest)), total(knp.square(outputs - targets))
        empty = self.init()
        batch = Spread(
            empty.weight.plus(weight), Total(origin, rest), empty.deviation.plus(deviation), empty.error.plus(error)
        )
        return self.merge(state, batch)

    def merge(self, a: Spread, b: Spread) -> Spread:
        # The pairwise update of Chan, Golub and LeVeque, which moves the mean of the heavier part.
        swap = b.weight.high > a.weight.high
        a, b = tree_map(lambda x, y: knp.where(swap, y, x), (a, b), (b, a))
        weight = a.weight.plus(*b.weight)
        share = b.weight.high / knp.where(weight.high == 0, 1, weight.high)
        gap = (b.mean.high - a.mean.high) + (b.mean.low - a.mean.low)
        deviation = a.deviation.plus(*b.deviation).plus((gap * share) * (gap * a.weight.high))
        return Spread(weight, a.mean.plus(gap * share), deviation, a.error.plus(*b.error))

    def result(self, state: Spread) -> float:
        deviation, error = state.deviation.read(), state.error.read()
        if not state.weight.read() or np.isnan(error).any():
            return math.nan
        with np.errstate(all="ignore"):
            return float(np.mean(np.where(deviation == 0, error == 0, 1 - error / deviation)))
