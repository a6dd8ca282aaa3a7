"""Statistics that no number can overflow."""

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.preprocessing import as_floats
from modelyard.bundle.recipe import canonical
from modelyard.bundle.transforms.numbers import LARGEST
from modelyard_training.components._fitting import fit_scaling
from modelyard_training.graph.rows import Rows

Numbers = NDArray[np.float64]


def present(table: Rows, name: str) -> Numbers:
    """A column's values, without the missing ones."""
    return np.clip(as_floats(canonical(table.values(name)).drop_nulls()), -LARGEST, LARGEST)


def mean_and_deviation(numbers: Numbers) -> tuple[float, float]:
    if len(numbers) == 0 or numbers.min() == numbers.max():
        return float(numbers[:1].sum()), 0.0
    scaling = fit_scaling(numbers)
    return scaling.centre, scaling.scale
