"""A database's rows as Polars frames, with no value changed."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

_DIGITS = 38
_DTYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    float: pl.Float64(),
    str: pl.String(),
    bytes: pl.Binary(),
    date: pl.Date(),
    time: pl.Time(),
    timedelta: pl.Duration("us"),
}


def unique_names(names: Sequence[str]) -> list[str]:
    """A join often gives two columns one name."""
    unique: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        stem = candidate = name if name.strip() and name != "?column?" else f"column_{position}"
        number = 1
        while candidate in unique or (number > 1 and candidate in names):
            number += 1
            candidate = f"{stem}_{number}"
        unique[candidate] = None
    return list(unique)


def frame_of(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pl.DataFrame([_series(values).alias(name) for name, values in zip(names, columns, strict=True)])


def _series(values: Sequence[Any]) -> pl.Series:
    present = [value for value in values if value is not None]
    if not present:
        return pl.Series(values=values, dtype=pl.Null)
    kind, *others = set(map(type, present))
    if not others:
        if kind is int:
            return pl.Series(values=values, dtype=pl.Int64 if max(present) < 2**63 else pl.UInt64)
        if kind is datetime:
            return pl.Series(values=values, dtype=pl.Datetime("us", "UTC" if present[0].tzinfo else None))
        if kind is Decimal and (decimals := _decimals(values, present)) is not None:
            return decimals
        if kind in _DTYPES:
            return pl.Series(values=values, dtype=_DTYPES[kind])
    # Such as a date of "infinity" or "0000-00-00" among real ones. As text, each is still what the database holds.
    return pl.Series(values=[None if value is None else str(value) for value in values], dtype=pl.String)


def _decimals(values: Sequence[Decimal | None], present: list[Decimal]) -> pl.Series | None:
    if all(value.is_finite() for value in present):
        scale = max(0, *(-int(value.as_tuple().exponent) for value in present))
        if scale + max(1, *(value.adjusted() + 1 for value in present)) <= _DIGITS:
            texts = [None if value is None else format(value, "f") for value in values]
            return pl.Series(values=texts, dtype=pl.String).cast(pl.Decimal(_DIGITS, scale))
    if any(value.is_finite() and value == value.to_integral_value() and abs(value) > 2**53 for value in present):
        return None
    return pl.Series(values=[None if value is None else float(value) for value in values], dtype=pl.Float64)
