"""A batch of cells read as dates and times, by shape. `moments.parse_moment` gives the same for one cell."""

from collections.abc import Callable

import numpy as np
import polars as pl

from modelyard.tables.columns.numbers import positions
from modelyard.tables.columns.shapes import Shapes
from modelyard.tables.moments import CENTURY_START, PARTS, Form, dissect
from modelyard.tables.schema import Notation
from modelyard.tables.tally import Integers, Mask
from modelyard.tables.values import is_missing_quantity

_MICROSECONDS_A_DAY = 86_400_000_000
# The day on which each month starts, counted from 1970, for January of the year 0 to January of 10000.
_MONTH_STARTS = (np.arange(120_002) - 1970 * 12).astype("datetime64[M]").astype("datetime64[D]").astype(np.int32)
_EARLIEST, _LATEST = (int(_MONTH_STARTS[month]) * _MICROSECONDS_A_DAY for month in (12, 120_000))


class Dates:
    """The masks cover the cells that are not null, whose positions are `at`."""

    def __init__(self, cells: pl.Series) -> None:
        self.cells = cells
        self.at = positions(cells.is_not_null()) if cells.has_nulls() else np.arange(len(cells))
        self._shapes = Shapes(cells.drop_nulls() if len(self.at) else pl.Series([""]))
        if not len(self.at):
            self._shapes.index, self._shapes.width = self._shapes.index[:0], None
        self.forms = [dissect(shape) for shape in self._shapes.distinct]
        self._parts = {part: self._shapes.number_at(self._spans(part)) for part in PARTS}
        year, month, day = (self._parts[part] for part in PARTS[:3])
        month += self._shapes.spread([form.named_month if form else 0 for form in self.forms]).astype(np.int32)
        self._formed = self.having(lambda form: True)
        markers = [f is None and is_missing_quantity(s) for s, f in zip(self._shapes.distinct, self.forms, strict=True)]
        self.missing: Mask = self._shapes.spread(markers) | (self._formed & ((year | month | day) == 0))
        self._open = self.having(lambda form: form.mark)
        self.day_first: Mask = self._open & (day > 12)
        self.month_first: Mask = self._open & (month > 12)
        self.doubtful: Mask = self._open & (day <= 12) & (month <= 12) & (day != month)
        self._read: dict[Notation | None, tuple[Integers, Mask]] = {}

    @property
    def outside_utc(self) -> Mask:
        offsets: Mask = (self._parts["zone_hours"] | self._parts["zone_minutes"]) != 0
        return offsets

    def having(self, test: Callable[[Form], object]) -> Mask:
        return self._shapes.spread([form is not None and bool(test(form)) for form in self.forms])

    def _spans(self, part: str) -> list[tuple[int, int]]:
        spans = []
        for shape, form in zip(self._shapes.distinct, self.forms, strict=True):
            start, end = form.spans.get(part, (0, 0)) if form else (0, 0)
            spans.append((len(shape[:start].encode()), len(shape[:end].encode())))
        return spans

    def read(self, notation: Notation | None) -> tuple[Integers, Mask]:
        """Microseconds since 1970, and which of them are real moments."""
        notation = notation if notation in ("month_first", "year_first") and self._open.any() else None
        if notation not in self._read:
            days, valid = self._days(notation)
            moments = days.astype(np.int64) * _MICROSECONDS_A_DAY
            if any(form and "hour" in form.spans for form in self.forms):
                time, on_the_clock = self._time()
                moments += time
                valid &= on_the_clock & (moments >= _EARLIEST) & (moments < _LATEST)
            self._read[notation] = moments, valid
        return self._read[notation]

    def _days(self, notation: Notation | None) -> tuple[Integers, Mask]:
        year, month, day = (self._parts[part] for part in PARTS[:3])
        short = self.having(lambda form: form.short_year)
        if self._open.any():
            turned = self._open & short & (notation == "year_first")
            year, day = np.where(turned, day, year), np.where(turned, year, day)
            swapped = ~turned & (self.month_first | (self.doubtful & (notation == "month_first")))
            month, day = np.where(swapped, day, month), np.where(swapped, month, day)
        if short.any():
            year = np.where(short, CENTURY_START + (year - CENTURY_START) % 100, year)
        months = year * 12 + month - 1
        days = _MONTH_STARTS.take(months, mode="clip") + day - 1
        in_month = (day >= 1) & (days < _MONTH_STARTS.take(months + 1, mode="clip"))
        return days, self._formed & (year >= 1) & (month >= 1) & (month <= 12) & in_month

    def _time(self) -> tuple[Integers, Mask]:
        hour, minute, second, fraction, zone_hours, zone_minutes = (self._parts[part] for part in PARTS[3:])
        if (halves := self.having(lambda form: form.afternoon is not None)).any():
            hour = np.where(halves, hour % 12 + 12 * self.having(lambda form: form.afternoon), hour)
        seconds = ((hour * 60 + minute) * 60 + second).astype(np.int64)
        if zone_hours.any() or zone_minutes.any():
            signs = self._shapes.spread([form.zone_sign if form else 0 for form in self.forms])
            seconds -= signs * (zone_hours * 60 + zone_minutes) * 60
        time = seconds * 1_000_000
        if fraction.any():
            time += fraction * self._shapes.spread([10 ** (6 - end + start) for start, end in self._spans("fraction")])
        return time, (hour < 24) & (minute < 60) & (second < 60)

    def values(self, dtype: pl.DataType, notation: Notation | None) -> pl.Series:
        moments, valid = self.read(notation)
        values = pl.Series(moments)
        if len(self.at) < len(self.cells) or not valid.all():
            values = pl.Series(dtype=pl.Int64).extend_constant(None, len(self.cells))
            if valid.any():
                values.scatter(self.at[valid], moments[valid])
        return values.cast(pl.Datetime("us")).cast(dtype)
