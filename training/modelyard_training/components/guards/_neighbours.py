"""How much of a target one column leaves unexplained, without fitting a model.

Sort the rows by the column. If it determines the target, each row's label is like the next one's; if it says nothing,
neighbours differ as much as any two rows. The ratio of the two differences is 0 in one case and about 1 in the other.
No row is compared with itself, so a column of many values gains nothing by chance.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Task
from modelyard.bundle.keys import distinct_values

# Where chance would give fewer differences than this, finding none proves little.
_MIN_EVIDENCE = 14


@dataclass(frozen=True)
class Neighbours:
    """`labels` are class numbers, or ranks, which outliers cannot sway. The rows must be in a random order."""

    labels: NDArray[Any]
    classes: int | None
    # The mean difference between two rows at random.
    chance: float

    @classmethod
    def of(cls, labels: pl.Series, task: Task) -> Self:
        if task == "regression":
            ranks = labels.rank().to_numpy()
            return cls(ranks, None, 2 * float(ranks.var()))
        classes, places = distinct_values(labels)
        return cls(places, len(classes), 1 - float(((np.bincount(places) / len(places)) ** 2).sum()))

    def along(self, numbers: NDArray[np.float64]) -> float:
        """For an ordered column. Missing values stand together at its end."""
        differences = self._differences(np.argsort(numbers, kind="stable"))
        # Even a perfect column passes from each class to the next.
        return self._share(max(differences.sum() - ((self.classes or 1) - 1), 0), len(differences))

    def within(self, groups: NDArray[np.integer]) -> float:
        """For a column of categories. Those with one row count as one category."""
        sizes = np.bincount(groups)
        groups = np.where(sizes[groups] > 1, groups, len(sizes)).astype(np.uint16)
        order = np.argsort(groups, kind="stable")
        differences = self._differences(order)[np.diff(groups[order]) == 0]
        return self._share(differences.sum(), len(differences))

    def _differences(self, order: NDArray[np.intp]) -> NDArray[Any]:
        steps = np.diff(self.labels[order])
        return np.asarray(steps != 0 if self.classes else steps**2)

    def _share(self, total: float, pairs: int) -> float:
        evidence = pairs * self.chance if self.classes else pairs * (self.chance > 0)
        return float(total / (pairs * self.chance)) if evidence >= _MIN_EVIDENCE else 1.0
