"""Dates and times, which have no zone. A date is the midnight at its start."""

from datetime import datetime

import polars as pl

from modelyard.bundle.operations import numbers
from modelyard.bundle.operations.signature import Operation, evaluated

_DAY = 86_400e6
_FIRST, _LAST = pl.Series([datetime.min, datetime.max]).dt.epoch("us")
_EVERY = {
    "year": "1y", "quarter": "1q", "month": "1mo", "week": "1w", "day": "1d", "hour": "1h", "minute": "1m",
    "second": "1s",
}  # fmt: skip
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_MICROSECONDS = {"week": 7 * 86_400 * 10**6, "day": 86_400 * 10**6, "hour": 3600 * 10**6, "minute": 60 * 10**6}
_PARTS = {name: name for name in _EVERY} | {"weekday": "weekday", "dayofyear": "ordinal_day"}


def _date_add(moment: pl.Series, amount: pl.Series, unit: str) -> pl.Series:
    """Months are added whole, and stop at a shorter month's end. Beyond the years 1 to 9999 the result is missing."""
    if unit in _MONTHS:
        months = (amount * _MONTHS[unit]).clip(-200_000, 200_000).cast(pl.Int64).cast(pl.String) + "mo"
        moved = evaluated(lambda m, by: m.dt.offset_by(by), moment, months).dt.epoch("us")
    else:
        by = (amount * _MICROSECONDS.get(unit, 10**6)).clip(-1e18, 1e18).round().cast(pl.Int64)
        moved = moment.dt.epoch("us") + by
    return moved.set(~moved.is_between(_FIRST, _LAST).fill_null(True), None).cast(pl.Datetime("us"))


def _date_diff(start: pl.Series, end: pl.Series, unit: str) -> pl.Series:
    """How many of the unit's boundaries lie between them."""

    def number(moment: pl.Series) -> pl.Series:
        if unit in _MONTHS:
            return (moment.dt.year().cast(pl.Int64) * 12 + moment.dt.month() - 1) // _MONTHS[unit]
        return moment.dt.truncate(_EVERY[unit]).dt.epoch("us") // _MICROSECONDS.get(unit, 10**6)

    return number(end) - number(start)


def _days_between(end: pl.Series, start: pl.Series) -> pl.Series:
    passed = (end.dt.epoch("us") - start.dt.epoch("us")).cast(pl.Float64)
    return numbers.OPERATIONS["/"].function(passed, pl.repeat(_DAY, len(passed), eager=True))


def _part(method: str) -> Operation:
    return Operation("moment", "integer", lambda moment: getattr(moment.dt, method)())


OPERATIONS = {
    "date": Operation("moment", "date", lambda moment: moment.dt.truncate("1d")),
    "date_trunc": Operation("unit moment", "datetime", lambda moment, unit: moment.dt.truncate(_EVERY[unit])),
    "date_add": Operation("unit moment number", "datetime", _date_add),
    "date_diff": Operation("unit moment moment", "integer", _date_diff),
    "days between": Operation("moment moment", "number", _days_between),
    **{name: _part(method) for name, method in _PARTS.items()},
}
