"""From one column to one column. Except in `Fill` and `IsMissing`, a missing value stays missing."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, model_validator

from modelyard.bundle.preprocessing import Scale
from modelyard.bundle.recipe import Fitted, Transform, Values

# Sums and differences of such numbers are still finite.
LARGEST = 1e300


class Fill(Fitted):
    """For a date or a time, `value` is in ISO 8601."""

    kind: Literal["fill"] = "fill"
    value: bool | FiniteFloat | str

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        (column,) = columns
        if not column.has_nulls():
            return columns
        if column.dtype.is_temporal():
            moment = datetime.fromisoformat(str(self.value))
            return [column.fill_null(moment.date() if column.dtype == pl.Date else moment)]
        return [column.fill_null(self.value)]

    @property
    def takes_lists(self) -> bool:
        """A list of missing values does not show whether its column holds text, dates or times."""
        return not isinstance(self.value, str) or not re.match(r"\d{4}-\d\d-\d\d", self.value)

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        return [[self.value if value is None else value for value in columns[0]]]


class IsMissing(Transform):
    kind: Literal["is_missing"] = "is_missing"

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        return [columns[0].is_null()]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        return [[value is None for value in columns[0]]]


class Clip(Fitted):
    kind: Literal["clip"] = "clip"
    lowest: FiniteFloat | None = None
    highest: FiniteFloat | None = None

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        return [_column(np.clip(columns[0].to_numpy(), self.lowest, self.highest))]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        lowest = -math.inf if self.lowest is None else self.lowest
        highest = math.inf if self.highest is None else self.highest
        return [[None if x is None else float(min(max(x, lowest), highest)) for x in columns[0]]]


class Rescale(Fitted):
    """(x - centre) / scale."""

    kind: Literal["rescale"] = "rescale"
    centre: FiniteFloat
    scale: Scale

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        with np.errstate(over="ignore"):
            return [_column(np.clip((columns[0].to_numpy() - self.centre) / self.scale, -LARGEST, LARGEST))]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        centre, scale = self.centre, self.scale
        return [[None if x is None else min(max((x - centre) / scale, -LARGEST), LARGEST) for x in columns[0]]]


class Interpolate(Fitted):
    """Straight lines through the points (x, y), level beyond the first and the last."""

    kind: Literal["interpolate"] = "interpolate"
    x: list[FiniteFloat] = Field(min_length=1)
    y: list[FiniteFloat]

    @model_validator(mode="after")
    def _is_a_function(self) -> Self:
        if len(self.x) != len(self.y) or not _rises(self.x):
            raise ValueError("the x must rise, and each needs one y")
        return self

    @cached_property
    def _points(self) -> NDArray[np.float64]:
        return np.array([self.x, self.y])

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        values, (x, y) = columns[0].to_numpy(), self._points
        # The slope between two very close points may be infinite.
        mapped = np.clip(np.interp(values, x, y), y.min(), y.max())
        return [_column(np.where(np.isnan(values), np.nan, mapped))]


class Bin(Fitted):
    """The number of `edges` at or below the value; with `labels`, the label at that place."""

    kind: Literal["bin"] = "bin"
    edges: list[FiniteFloat]
    labels: list[str] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not _rises(self.edges) or (self.labels is not None and len(self.labels) != len(self.edges) + 1):
            raise ValueError("the edges must rise, with one label more than there are edges")
        return self

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        values = columns[0].to_numpy()
        places = np.where(np.isnan(values), len(self.edges) + 1, np.searchsorted(self.edges, values, side="right"))
        names = range(len(self.edges) + 1) if self.labels is None else self.labels
        return [pl.Series([*names, None]).gather(places)]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        name = float if self.labels is None else self.labels.__getitem__
        return [[None if x is None else name(bisect_right(self.edges, x)) for x in columns[0]]]


def _rises(numbers: list[float]) -> bool:
    return all(earlier < later for earlier, later in pairwise(numbers))


def _column(values: NDArray[np.float64]) -> pl.Series:
    return pl.Series(values, nan_to_null=True)
