"""Fitting one column's encoder to training rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.preprocessing import CategoryEncoder, Encoder, NumberEncoder, Scaling, Squash, as_floats
from modelyard.tables import Column, Field, to_rows
from modelyard_training.components._plan import MAX_CATEGORIES

# A column is heavy-tailed when some value lies this many spreads from its median. A normal one reaches about four.
_HEAVY_TAIL = 10


def fit_column(column: Column, values: pl.Series) -> tuple[Field, Encoder] | None:
    """The column as a model's input, with its encoder, or None if these rows do not vary in it."""
    if values.n_unique() < 2:
        return None
    present = values.drop_nulls()
    field = Field(name=column.name, type=column.type, notation=column.notation)
    if column.type == "category":
        counts = present.alias("value").value_counts().sort(["count", "value"], descending=[True, False])
        commonest = counts.get_column("value").head(MAX_CATEGORIES).to_list()
        field.categories, field.example = sorted(commonest), commonest[0]
        missing = [None] if values.has_nulls() else []
        return field, CategoryEncoder(column=column.name, categories=[*field.categories, *missing])

    field.example = to_rows(pl.DataFrame({"middle": present.sort().slice(len(present) // 2, 1)}))[0]["middle"]
    numbers = np.clip(as_floats(present), -1e300, 1e300)
    median = float(np.median(numbers))
    squash = _fit_squash(numbers, median)
    scaling = fit_scaling(squash(numbers) if squash else numbers)
    return field, NumberEncoder(
        column=column.name, fill=median, squash=squash, scaling=scaling, flag_missing=values.has_nulls()
    )


def fit_scaling(numbers: NDArray[np.float64]) -> Scaling:
    """To a mean of 0 and a standard deviation of 1, without squaring anything large."""
    size = float(np.abs(numbers).max()) or 1.0
    unit = numbers / size
    return Scaling(centre=float(unit.mean()) * size, scale=float(unit.std()) * size or size)


def _fit_squash(numbers: NDArray[np.float64], median: float) -> Squash | None:
    """Outliers would otherwise take up the whole scale, and leave ordinary values indistinguishable."""
    distances = np.abs(numbers - median)
    distances = distances[distances > 0]
    if len(distances) == 0:
        return None
    spread = float(np.quantile(distances, 0.75, method="lower"))
    return Squash(centre=median, scale=spread) if distances.max() / _HEAVY_TAIL > spread else None
