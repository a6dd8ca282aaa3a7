"""What a streaming metric is, and the running totals that it keeps."""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import NDArray


class Total(NamedTuple):
    """A sum held as two floats, the second being what rounding took from the first. In float32 it counts to 2⁴⁸."""

    high: Array
    low: Array

    @classmethod
    def zeros(cls, shape: tuple[int, ...]) -> "Total":
        return cls(knp.zeros(shape, float), knp.zeros(shape, float))

    def plus(self, high: Array, low: ArrayLike = 0.0) -> "Total":
        rounded, lost = _two_sum(self.high, high.astype(self.high.dtype))
        return Total(*_two_sum(rounded, lost + (self.low + low)))

    def read(self) -> NDArray:
        return np.asarray(np.asarray(self.high, np.float64) + np.asarray(self.low, np.float64))


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """a + b rounded, and the exact error of that (Knuth). An infinite sum has none."""
    total = a + b
    from_b = total - a
    return total, knp.where(knp.isfinite(total), (a - (total - from_b)) + (b - from_b), 0)


@dataclasses.dataclass(frozen=True)
class Metric(abc.ABC):
    """A score that is gathered batch by batch, and does not depend on how the examples were split into batches.

    A state is a pytree of arrays whose shapes never change. `init`, `update` and `merge` can be traced.
    """

    name: str = dataclasses.field(default="", kw_only=True)
    higher_is_better: bool = dataclasses.field(default=True, kw_only=True, repr=False)

    @abc.abstractmethod
    def init(self) -> Any:
        """The state before any example."""

    @abc.abstractmethod
    def update(self, state: Any, outputs: Any, targets: Any, weights: ArrayLike | None = None) -> Any:
        """The state with a batch added. `weights` has one for each example or step; a weight of 0 hides even NaN."""

    @abc.abstractmethod
    def merge(self, a: Any, b: Any) -> Any:
        """The state of the examples of both."""

    @abc.abstractmethod
    def result(self, state: Any) -> float:
        """The score, or NaN if there were no examples."""


@dataclasses.dataclass(frozen=True)
class Summed(Metric):
    """A metric that is a function of an array of sums over the examples."""

    @property
    @abc.abstractmethod
    def _shape(self) -> tuple[int, ...]: ...

    @abc.abstractmethod
    def _sums(self, outputs: Any, targets: Any, weights: ArrayLike | None) -> Array: ...

    @abc.abstractmethod
    def _score(self, sums: NDArray) -> Any: ...

    def init(self) -> Total:
        return Total.zeros(self._shape)

    def update(self, state: Total, outputs: Any, targets: Any, weights: ArrayLike | None = None) -> Total:
        return state.plus(self._sums(outputs, targets, weights))

    def merge(self, a: Total, b: Total) -> Total:
        return a.plus(*b)

    def result(self, state: Total) -> float:
        sums = state.read()
        with np.errstate(all="ignore"):
            return np.nan if np.isnan(sums).any() or not sums.any() else float(self._score(sums))


@dataclasses.dataclass(frozen=True)
class Averaged(Summed):
    """A metric that is the weighted mean of values of shape (examples, ...)."""

    _shape = (2,)

    @abc.abstractmethod
    def _values(self, outputs: Any, targets: Any) -> Array: ...

    def _sums(self, outputs: Any, targets: Any, weights: ArrayLike | None) -> Array:
        values = self._values(outputs, targets)
        weights = example_weights(self.name, weights, values.shape)
        return knp.stack([knp.sum(weighted(weights, values)), knp.sum(weights)])

    def _score(self, sums: NDArray) -> Any:
        return sums[0] / sums[1]


@dataclasses.dataclass(frozen=True)
class Mean(Averaged):
    """The mean of `function(outputs, targets)`, which gives values of shape (examples, ...), as a loss does.

    A single column of outputs, (n, 1), reaches the function as (n,) when the targets are (n,).
    """

    function: Callable[[Any, Any], ArrayLike]
    higher_is_better: bool = dataclasses.field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"Mean takes a function of (outputs, targets), but got {self.function!r}.")
        if not self.name:
            name = getattr(getattr(self.function, "func", self.function), "__name__", "")
            object.__setattr__(self, "name", name if name.isidentifier() else "mean")

    def _values(self, outputs: Any, targets: Any) -> Array:
        return knp.asarray(self.function(outputs[..., 0] if is_column(outputs, targets) else outputs, targets), float)


def example_weights(name: str, weights: ArrayLike | None, shape: tuple[int, ...]) -> Array:
    """Weights for the first axes, such as (examples,) or (examples, steps), repeated over values of this shape."""
    if not shape:
        raise ValueError(f"{name} needs one value for each example, but got a single number. Leave out the mean.")
    if weights is None:
        return knp.ones(shape, float)
    weights = knp.asarray(weights, float)
    if not weights.ndim or weights.shape != shape[: weights.ndim]:
        steps = f", or for each of their values, which have shape {shape}" * (len(shape) > 1)
        raise ValueError(
            f"{name} needs one weight for each of {shape[0]} examples{steps}, but got shape {weights.shape}."
        )
    return knp.broadcast_to(weights.reshape(*weights.shape, *[1] * (len(shape) - weights.ndim)), shape)


def weighted(weights: Array, values: Array) -> Array:
    """weights · values, where a weight of 0 cancels anything, such as the NaN of a row of padding."""
    return knp.where(weights == 0, 0, weights * values)


def is_column(outputs: Any, targets: Any) -> bool:
    """Whether the outputs are the targets' shape with an axis of size 1 after it."""
    return hasattr(targets, "shape") and getattr(outputs, "shape", None) == (*targets.shape, 1) and targets.ndim > 0
