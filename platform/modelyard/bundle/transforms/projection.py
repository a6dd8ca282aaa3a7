"""Linear combinations of many columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from modelyard.bundle.blocks import as_sparse
from modelyard.bundle.preprocessing import Scale, as_floats
from modelyard.bundle.recipe import Fitted
from modelyard.bundle.stored import Stored

# Squares of such numbers can still be summed.
_LIMIT = 1e100
_CHUNK_ROWS = 16_384


class Axis(Stored):
    """A column of numbers, as (x - centre) / scale, where a missing value is 0."""

    centre: FiniteFloat
    scale: Scale


class Projection(Fitted):
    """A column for each row of `weights`: weights @ x + offset.

    It reads a column for each of `axes`, then a sparse block for each of `widths`, and x is all these side by side.
    """

    kind: Literal["projection"] = "projection"
    axes: list[Axis]
    widths: list[PositiveInt]
    weights: list[list[FiniteFloat]] = Field(min_length=1)
    offsets: list[FiniteFloat]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if [len(row) for row in self.weights] != [len(self.axes) + sum(self.widths)] * len(self.offsets):
            raise ValueError("each result needs an offset, and a weight for each number that is read")
        return self

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(np.array(self.weights).T)

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        results = np.empty((len(self.offsets), len(columns[0])))
        for at, x in chunks(columns, self.axes, self.widths):
            results[:, at : at + x.shape[0]] = (x @ self._weights + self.offsets).T
        return [pl.Series(result) for result in results]


def chunks(columns: Sequence[pl.Series], axes: Sequence[Axis], widths: Sequence[int]) -> Iterator[tuple[int, Any]]:
    """The place of its first row and the matrix x, for a few rows at a time. It is sparse if any column is."""
    rows = len(columns[0])
    for at in range(0, rows, _CHUNK_ROWS):
        part = columns if rows <= _CHUNK_ROWS else [column.slice(at, _CHUNK_ROWS) for column in columns]
        numbers = np.empty((len(axes), len(part[0])))
        with np.errstate(over="ignore"):
            for row, axis, column in zip(numbers, axes, part, strict=False):
                row[:] = (as_floats(column) - axis.centre) / axis.scale
        dense = np.clip(np.nan_to_num(numbers, copy=False), -_LIMIT, _LIMIT).T
        if widths:
            from scipy.sparse import csr_array, hstack

            blocks = [as_sparse(column, width) for column, width in zip(part[len(axes) :], widths, strict=True)]
            yield at, hstack([csr_array(dense), *blocks], format="csr")
        else:
            yield at, dense
