"""The parts of a date or a time."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import polars as pl

from modelyard.bundle.recipe import Transform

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


class DatePart(Transform):
    """Weeks and weekdays follow ISO 8601. A `cyclic` part gives the sine and the cosine of its angle in its period."""

    kind: Literal["date_part"] = "date_part"
    part: Part
    cyclic: bool = False

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        values = _READERS[self.part](columns[0])
        if not self.cyclic or self.part not in PERIODS:
            return [values if self.part == "weekend" else values.cast(pl.Int64)]
        angles = values.to_numpy().astype(np.float64) * (2 * np.pi / PERIODS[self.part])
        # Without rounding, the sine of π would be a tiny number that differs from the sine of 2π.
        return [pl.Series(wave(angles).round(12), nan_to_null=True) for wave in (np.sin, np.cos)]
