"""The parts of a date or a time."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.recipe import Transform, Values

Part = Literal["year", "quarter", "month", "week", "day", "day_of_year", "weekday", "weekend", "hour", "minute"]

PERIODS: dict[Part, int] = {
    "quarter": 4,
    "month": 12,
    "week": 53,
    "day": 31,
    "day_of_year": 366,
    "weekday": 7,
    "hour": 24,
    "minute": 60,
}
_READERS: dict[Part, Callable[[pl.Series], pl.Series]] = {
    "year": lambda moments: moments.dt.year(),
    "quarter": lambda moments: moments.dt.quarter(),
    "month": lambda moments: moments.dt.month(),
    "week": lambda moments: moments.dt.week(),
    "day": lambda moments: moments.dt.day(),
    "day_of_year": lambda moments: moments.dt.ordinal_day(),
    "weekday": lambda moments: moments.dt.weekday(),
    "weekend": lambda moments: moments.dt.weekday() >= 6,
    "hour": lambda moments: moments.dt.hour(),
    "minute": lambda moments: moments.dt.minute(),
}
_VALUE_READERS: dict[Part, Callable[[Any], float]] = {
    "year": lambda moment: float(moment.year),
    "quarter": lambda moment: float((moment.month + 2) // 3),
    "month": lambda moment: float(moment.month),
    "week": lambda moment: float(moment.isocalendar().week),
    "day": lambda moment: float(moment.day),
    "day_of_year": lambda moment: float(moment.timetuple().tm_yday),
    "weekday": lambda moment: float(moment.isoweekday()),
    "weekend": lambda moment: moment.isoweekday() >= 6,
    "hour": lambda moment: float(moment.hour),
    "minute": lambda moment: float(moment.minute),
}


class DatePart(Transform):
    """Weeks and weekdays follow ISO 8601. A `cyclic` part gives the sine and the cosine of its angle in its period."""

    kind: Literal["date_part"] = "date_part"
    part: Part
    cyclic: bool = False

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        values = _READERS[self.part](columns[0])
        if not self.cyclic or self.part not in PERIODS:
            return [values if self.part == "weekend" else values.cast(pl.Int64)]
        return [pl.Series(wave, nan_to_null=True) for wave in _waves(values.to_numpy(), PERIODS[self.part])]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        read = _VALUE_READERS[self.part]
        values = [None if moment is None else read(moment) for moment in columns[0]]
        if not self.cyclic or self.part not in PERIODS:
            return [values]
        return [
            [None if value is None else wave[int(value)] for value in values] for wave in _tables(PERIODS[self.part])
        ]


def _waves(values: NDArray[Any], period: int) -> list[NDArray[np.float64]]:
    angles = values.astype(np.float64) * (2 * np.pi / period)
    # Without rounding, the sine of π would be a tiny number that differs from the sine of 2π.
    return [wave(angles).round(12) for wave in (np.sin, np.cos)]


@cache
def _tables(period: int) -> list[list[float]]:
    return [wave.tolist() for wave in _waves(np.arange(period + 1), period)]
