"""A batch of cells read as numbers. Polars reads the plain ones, and the rest are read by shape."""

from collections.abc import Callable

import numpy as np
import polars as pl

from modelyard.tables.columns.shapes import Shapes
from modelyard.tables.numerals import Numeral, dissect, parse_number
from modelyard.tables.schema import Notation
from modelyard.tables.tally import Integers
from modelyard.tables.values import is_missing_quantity

NOWHERE: Integers = np.empty(0, np.int64)


def positions(mask: pl.Series) -> Integers:
    return mask.arg_true().to_numpy().astype(np.int64)


class Numbers:
    """With `points`, the column is known to have a decimal point, so 1.234 is plain too. That is only quicker."""

    def __init__(self, cells: pl.Series, *, points: bool = False) -> None:
        self.cells = cells
        self.points = points
        self.plain = cells.cast(pl.Float64 if points else pl.Int64, strict=False)
        if points and not (finite := self.plain.is_finite()).all():
            self.plain = self.plain.set(~finite.fill_null(True), None)
        self._odd = NOWHERE
        self.numerals: list[Numeral | None] = []
        if self.plain.null_count() > cells.null_count():
            self._odd = positions(self.plain.is_null() & cells.is_not_null())
            self._shapes = Shapes(cells.gather(self._odd), zeros=True)
            self.numerals = [dissect(shape) for shape in self._shapes.distinct]

    def where(self, test: Callable[[Numeral], object]) -> Integers:
        """The positions of the numbers that are not plain and pass the test."""
        return self._among([numeral is not None and bool(test(numeral)) for numeral in self.numerals])

    def words(self, *, missing: bool) -> Integers:
        """The positions of the markers of missing values, or of the other cells that are not numbers."""
        if not self.numerals:
            return NOWHERE
        pairs = zip(self._shapes.distinct, self.numerals, strict=True)
        return self._among([numeral is None and is_missing_quantity(shape) == missing for shape, numeral in pairs])

    def _among(self, per_shape: list[bool]) -> Integers:
        return self._odd[self._shapes.spread(per_shape)] if any(per_shape) else NOWHERE

    def values(self, dtype: pl.DataType, notation: Notation | None) -> pl.Series:
        """Null for each cell that is not a number of this type."""
        if self.points and notation == "point_thousands":
            return Numbers(self.cells).values(dtype, notation)
        values = _cast(self.plain, dtype)
        if not any(self.numerals):
            return values
        odd = self._odd_values(dtype, notation)
        return odd if len(odd) == len(values) else values.clone().scatter(self._odd, odd)

    def _odd_values(self, dtype: pl.DataType, notation: Notation | None) -> pl.Series:
        shapes = self._shapes
        places = [numeral.places(notation) if numeral else 0 for numeral in self.numerals]
        signs = pl.Series(shapes.spread([0 if n is None else -1 if n.negative else 1 for n in self.numerals]))
        digits = shapes.digits()
        if any(numeral and numeral.unit and numeral.body == "0" for numeral in self.numerals):
            digits = digits.replace("", "0")
        if any(places):
            # Read with an exponent, the digits round once, to the same float as in any other spelling.
            exponents = pl.Series([f"e-{number}" for number in places]).gather(shapes.index)
            values = _cast((digits + exponents).cast(pl.Float64, strict=False), dtype)
        else:
            values = digits.cast(dtype, strict=False)
        values = (values * signs).set(signs == 0, None)
        scientific = np.flatnonzero(shapes.spread([bool(n and n.exponent) for n in self.numerals]))
        if len(scientific):
            cells = self.cells.gather(self._odd[scientific])
            distinct = cells.unique()
            read = pl.Series([parse_number(text, notation) for text in distinct], dtype=pl.Float64)
            values.scatter(scientific, _cast(cells.replace_strict(distinct, read, return_dtype=pl.Float64), dtype))
        return values.set(values.is_infinite().fill_null(False), None) if dtype == pl.Float64 else values


def _cast(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    if values.dtype == dtype:
        return values
    if dtype == pl.Int64:
        values = values.set((values != values.floor()).fill_null(False), None)
    return values.cast(dtype, strict=False)
