"""What is counted as a table's batches go by. Its memory does not grow with the table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from modelyard.tables.hashes import Hashes, Known, hashes_of
from modelyard.tables.profiling.distinct import Distinct
from modelyard.tables.workers import each

_COUNTED_VALUES = 5000
_SAMPLE_ROWS = 200_000
_SAMPLE_CELLS = 4_000_000
_SAMPLE_BYTES = 64 * 2**20
_HASHES_FOR_COLUMNS = 8_000_000
_HASHES_FOR_ROWS = 8_000_000


class ColumnCensus:
    def __init__(self, capacity: int, counted_values: int) -> None:
        self.present = self.missing = 0
        self._known = Known()
        self._times = np.empty(0, np.int64)
        self._values: pl.Series | None = None
        self.min: Any = None
        self.max: Any = None
        self.mean = self._squares = 0.0
        self._counted_values = counted_values
        self._capacity = capacity
        self._hashes: Distinct | None = None

    def add(self, values: pl.Series) -> Hashes:
        """Returns the hashes of the values, for the rows' own."""
        hashes = hashes_of(values)
        present = values.drop_nulls() if values.has_nulls() else values
        self.missing += len(values) - len(present)
        if len(present):
            self._count(present, hashes[values.is_not_null().to_numpy()] if values.has_nulls() else hashes)
            if values.dtype.is_numeric() or values.dtype.is_temporal():
                self._measure(present.to_physical().to_numpy())
            self.present += len(present)
        return hashes

    def _count(self, present: pl.Series, hashes: Hashes) -> None:
        """Values are counted by their hashes. Only a new value is looked up."""
        if self._hashes is None:
            places = self._known.places(hashes)
            new = self._known.learn(hashes, places)
            if len(self._known.keys) <= self._counted_values:
                if len(new):
                    values = present.gather(new)
                    values = values if self._values is None else pl.concat([self._values, values])
                    self._values = _copied(values.to_frame("value")).to_series().alias("")
                    self._times = np.concatenate([self._times, np.zeros(len(new), np.int64)])
                    places = self._known.places(hashes)
                self._times += np.bincount(places, minlength=len(self._times))
                return
            self._hashes = Distinct(self._capacity)
            self._hashes.add(np.repeat(self._known.keys[: len(self._times)], np.minimum(self._times, 2)))
            self._known, self._values = Known(), None
        self._hashes.add(hashes)

    @property
    def counts(self) -> pl.DataFrame | None:
        """Each value with its count, unless there are too many values."""
        return None if self._values is None else pl.DataFrame({"value": self._values, "count": self._times})

    def _measure(self, numbers: np.ndarray[Any, Any]) -> None:
        low, high = numbers.min().item(), numbers.max().item()
        self.min, self.max = (low, high) if self.min is None else (min(self.min, low), max(self.max, high))
        with np.errstate(all="ignore"):
            mean = numbers.mean(dtype=np.float64)
            deviations = numbers - mean
            # Chan's update, which keeps its precision when the mean is far from zero.
            share, step = len(numbers) / (self.present + len(numbers)), mean - self.mean
            self._squares += float(np.einsum("i,i", deviations, deviations) + step * step * self.present * share)
            self.mean += float(step * share)

    @property
    def std(self) -> float | None:
        return math.sqrt(self._squares / (self.present - 1)) if self.present > 1 else None

    @property
    def distinct(self) -> int:
        if self._hashes is not None:
            return self._hashes.count()
        return len(self._times)

    @property
    def approximate(self) -> bool:
        return self._hashes is not None and self._hashes.approximate


class Census:
    """Counts for each column, the number of distinct rows, and an even sample of the rows."""

    def __init__(self, width: int, *, counted: int | None = None) -> None:
        """With `counted`, only so many distinct rows, and values in all the columns, are counted exactly."""
        share = max(width, 1)
        capacity = min(max((counted or _HASHES_FOR_COLUMNS) // share, 2000), 1_000_000)
        self.columns = [ColumnCensus(capacity, min(_COUNTED_VALUES, capacity // 4)) for _ in range(width)]
        self.rows = 0
        self.distinct_rows = Distinct(counted or _HASHES_FOR_ROWS)
        self._sample_rows = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // share), 500)
        self._random = np.random.default_rng(0)
        self._rate = 1.0
        self._kept: list[pl.DataFrame] = []

    def add(self, columns: Sequence[pl.Series]) -> None:
        height = len(columns[0])
        self.rows += height
        row_hashes = np.zeros(height, np.uint64)
        for hashes in each(ColumnCensus.add, self.columns, columns, rows=height):
            row_hashes ^= row_hashes >> np.uint64(29)
            row_hashes += hashes
            row_hashes *= np.uint64(0x9E3779B97F4A7C15)
        self.distinct_rows.add(row_hashes)

        frame = pl.DataFrame({f"c{index}": column for index, column in enumerate(columns)})
        self._kept.append(self._thinned(frame, self._rate) if self._rate < 1 else frame)
        while (kept := sum(part.height for part in self._kept)) > self._sample_rows or (
            kept > 500 and sum(part.estimated_size() for part in self._kept) > _SAMPLE_BYTES
        ):
            self._rate /= 2
            self._kept = [self._thinned(pl.concat(self._kept), 0.5)]

    def _thinned(self, frame: pl.DataFrame, rate: float) -> pl.DataFrame:
        return _copied(frame[np.flatnonzero(self._random.random(frame.height) < rate)])

    def sample(self) -> list[pl.Series]:
        """Every row, in a table that is small enough."""
        return pl.concat(self._kept, rechunk=True).get_columns()


def _copied(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that is picked out of a batch still points into it. A copy lets the batch be freed."""
    return pl.read_ipc(frame.write_ipc(None).getvalue()) if pl.String in frame.dtypes else frame
