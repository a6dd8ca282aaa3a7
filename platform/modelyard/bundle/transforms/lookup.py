"""A join with a table that the bundle holds: one step finds each row's match, and one for each column fetches it."""

from functools import cached_property
from typing import Literal, Self

import polars as pl
from pydantic import Field, FiniteFloat, StrictBool, StrictStr, model_validator

from modelyard.bundle.keys import as_text
from modelyard.bundle.recipe import Transform
from modelyard.tables import ColumnType
from modelyard.tables.convert import INPUT_DTYPES


class Match(Transform):
    """The place of a row's key among `keys`, which has a list of spelt values for each of the key's columns."""

    kind: Literal["match"] = "match"
    keys: list[list[str]] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        if len(set(map(len, self.keys))) > 1:
            raise ValueError("the key's columns differ in length")
        return self

    @cached_property
    def _places(self) -> dict[tuple[str, ...], int]:
        return {key: place for place, key in enumerate(zip(*self.keys, strict=True))}

    def apply(self, *columns: pl.Series) -> list[pl.Series]:
        keys = zip(*(as_text(column).to_list() for column in columns), strict=True)
        return [pl.Series(list(map(self._places.get, keys)), dtype=pl.Float64)]


class Fetch(Transform):
    """The value at the place that a Match gave. Dates are days since 1970, and times are microseconds."""

    kind: Literal["fetch"] = "fetch"
    type: ColumnType
    values: list[StrictBool | StrictStr | int | FiniteFloat | None]

    @classmethod
    def of(cls, type: ColumnType, column: pl.Series) -> Self:
        dtype = INPUT_DTYPES[type]
        return cls(type=type, values=(as_text(column) if dtype == pl.String else column).to_physical().to_list())

    @model_validator(mode="after")
    def _has_its_type(self) -> Self:
        try:
            self._column  # noqa: B018 - building it is the check
        except (TypeError, OverflowError, pl.exceptions.PolarsError):
            raise ValueError(f"a lookup's values are not of the type {self.type}") from None
        return self

    @cached_property
    def _column(self) -> pl.Series:
        dtype = INPUT_DTYPES[self.type]
        return pl.Series(self.values, dtype=pl.Int64 if dtype.is_temporal() else dtype).cast(dtype)

    def apply(self, *columns: pl.Series) -> list[pl.Series]:
        return [self._column.gather(columns[0].cast(pl.UInt32))]
