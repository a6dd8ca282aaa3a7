"""Fitting one column's encoder to training rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.blocks import Block
from modelyard.bundle.preprocessing import (
    BlockEncoder,
    CategoryEncoder,
    Encoder,
    NumberEncoder,
    Scaling,
    Squash,
    as_floats,
)
from modelyard.bundle.recipe import canonical
from modelyard.tables import Column, Field, to_rows
from modelyard_training.components._plan import MAX_CATEGORIES

# A column is heavy-tailed when some value lies this many spreads from its median. A normal one reaches about four.
_HEAVY_TAIL = 10


def input_field(column: Column, values: pl.Series) -> Field:
    """A raw column as a model's input."""
    present = values.drop_nulls()
    field = Field(**column.model_dump(include={"name", "type", "notation", "unit", "markers"}))
    if column.type == "category":
        common = commonest(present)
        field.categories, field.example = sorted(common), next(iter(common), None)
    elif len(present) and column.type != "image":
        field.example = to_rows(pl.DataFrame({"middle": present.sort().slice(len(present) // 2, 1)}))[0]["middle"]
    return field


def commonest(values: pl.Series, most: int = MAX_CATEGORIES) -> list[str]:
    counts = values.drop_nulls().alias("value").value_counts().sort(["count", "value"], descending=[True, False])
    return counts.get_column("value").head(most).to_list()


def fit_encoder(column: Column, values: pl.Series, block: Block | None = None, *, tails: bool = True) -> Encoder | None:
    """None if these rows do not vary in the column. With `tails`, heavy ones are squashed."""
    if block:
        return BlockEncoder(column=column.name, block=block)
    values = canonical(values)
    if not _varies(values):
        return None
    if column.type == "category":
        missing = [None] if values.has_nulls() else []
        return CategoryEncoder(column=column.name, categories=[*sorted(commonest(values)), *missing])

    numbers = np.clip(as_floats(values.drop_nulls()), -1e300, 1e300)
    median = float(np.median(numbers))
    squash = _fit_squash(numbers, median) if tails else None
    scaling = fit_scaling(squash(numbers) if squash else numbers)
    return NumberEncoder(
        column=column.name, fill=median, squash=squash, scaling=scaling, flag_missing=values.has_nulls()
    )


def _varies(values: pl.Series) -> bool:
    """Missing counts as a value."""
    missing = values.null_count()
    return missing < len(values) if missing else values.min() != values.max()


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
    spread = float(np.quantile(distances, 0.75, method="lower", overwrite_input=True))
    return Squash(centre=median, scale=spread) if distances.max() / _HEAVY_TAIL > spread else None
