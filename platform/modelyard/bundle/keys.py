"""Treating a column of any type as categories."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.tables.values import spell

# Below this many rows, finding the distinct values costs more than it saves.
_FEW_ROWS = 256


def keys_of(column: pl.Series) -> tuple[list[str | None], NDArray[np.integer]]:
    """Spelt values, and each row's place among them, so that work on a value is done once. A few may repeat."""
    values, places = (column, np.arange(len(column))) if len(column) < _FEW_ROWS else distinct_values(column)
    return spelt(values.to_list()), places


def spelt(values: list[Any]) -> list[str | None]:
    return [None if value is None else spell(value) for value in values]


def distinct_values(column: pl.Series) -> tuple[pl.Series, NDArray[np.integer]]:
    """The distinct values in the order of their first rows, null among them, and each row's place among them."""
    values = column.unique(maintain_order=True)
    if len(values) < 2:
        return values, np.zeros(len(column), np.int32)
    return values, column.replace_strict(values, np.arange(len(values)), return_dtype=pl.Int32).to_numpy()


def look_up(column: pl.Series, index: dict[str | None, int], default: int) -> NDArray[np.int32]:
    keys, places = keys_of(column)
    return np.array([index.get(key, default) for key in keys], np.int32).take(places)


def as_text(column: pl.Series) -> pl.Series:
    """Each value in its one standard spelling, so that 3 and 3.0 give the same text."""
    if column.dtype == pl.String or column.dtype.is_integer():
        return column.cast(pl.String)
    keys, places = keys_of(column)
    return pl.Series(keys, dtype=pl.String).gather(places)
