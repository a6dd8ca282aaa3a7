"""From categories to numbers, or to other categories. A value of any type is known by its spelling."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, model_validator

from modelyard.bundle.blocks import full_column, sparse_column
from modelyard.bundle.keys import keys_of, look_up, spelt
from modelyard.bundle.recipe import Fitted, Transform, Values

_JOINT = " × "
_MISSING = "∅"


class _Categories(Fitted):
    """Null among the categories stands for a missing value."""

    categories: list[str | None]

    @cached_property
    def _index(self) -> dict[str | None, int]:
        return {category: place for place, category in enumerate(self.categories)}

    def places(self, column: pl.Series) -> NDArray[np.int32]:
        """Any other value comes after the last category."""
        return look_up(column, self._index, len(self.categories))

    def _places_in_list(self, column: Values) -> list[int]:
        index, other = self._index, len(self.categories)
        return [index.get(key, other) for key in spelt(column)]


class OneHot(_Categories):
    """A sparse block with a 1 at the category's place. Other values have a place of their own if `other` is set."""

    kind: Literal["one_hot"] = "one_hot"
    other: bool = False

    @property
    def width(self) -> int:
        return max(len(self.categories) + self.other, 1)

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        places = self.places(columns[0])
        return [_ones(places, places < len(self.categories) + self.other)]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        width = len(self.categories) + self.other
        return [[[(place, 1)] if place < width else [] for place in self._places_in_list(columns[0])]]


class TargetMeans(_Categories):
    """A category's row of `means`, or else `prior`. One mean gives a number, and several give a sparse block."""

    kind: Literal["target_means"] = "target_means"
    means: list[list[FiniteFloat]]
    prior: list[FiniteFloat] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if [len(row) for row in self.means] != [len(self.prior)] * len(self.categories):
            raise ValueError("each category needs as many means as the prior has")
        return self

    @cached_property
    def _table(self) -> NDArray[np.float64]:
        return np.array([*self.means, self.prior])

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        return [self.column_of(self._table[self.places(columns[0])])]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        rows = [self.means[at] if at < len(self.means) else self.prior for at in self._places_in_list(columns[0])]
        return [[row[0] if len(row) == 1 else list(enumerate(row)) for row in rows]]

    @staticmethod
    def column_of(means: NDArray[np.floating]) -> pl.Series:
        return pl.Series(means[:, 0]) if means.shape[1] == 1 else full_column(means)


class Hash(Transform):
    """A sparse block with a 1 in the value's bucket, and nothing for a missing value.

    The bucket is the 8-byte BLAKE2b digest of the spelling in UTF-8, as a little-endian number, modulo `buckets`.
    """

    kind: Literal["hash"] = "hash"
    buckets: int = Field(ge=1, le=2**31)
    as_category: bool = False

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        keys, places = keys_of(columns[0])
        buckets = [None if key is None else self._bucket(key) for key in keys]
        if self.as_category:
            return [pl.Series(buckets, dtype=pl.Int64).cast(pl.String).gather(places)]
        numbers = np.array([-1 if bucket is None else bucket for bucket in buckets], np.int32)[places]
        return [_ones(numbers, numbers >= 0)]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        buckets = [None if key is None else self._bucket(key) for key in spelt(columns[0])]
        return [spelt(buckets) if self.as_category else [[] if at is None else [(at, 1)] for at in buckets]]

    def _bucket(self, key: str) -> int:
        return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), "little") % self.buckets


class Cross(Transform):
    """One category for each combination: "red × 3". A missing value is "∅", and a backslash escapes both signs."""

    kind: Literal["cross"] = "cross"

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        parts = []
        for keys, places in map(keys_of, columns):
            parts.append(np.array([_escaped(key) for key in keys], object)[places])
        return [pl.Series([_JOINT.join(row) for row in zip(*parts, strict=True)], dtype=pl.String)]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        return [[_JOINT.join(map(_escaped, row)) for row in zip(*map(spelt, columns), strict=True)]]


def _escaped(key: str | None) -> str:
    if key is None:
        return _MISSING
    return key.replace("\\", "\\\\").replace("×", "\\×").replace(_MISSING, f"\\{_MISSING}")


def _ones(places: NDArray[np.int32], present: NDArray[np.bool_]) -> pl.Series:
    starts = np.concatenate([[0], np.cumsum(present)])
    return sparse_column(starts, places[present], np.ones(starts[-1], np.float32))
