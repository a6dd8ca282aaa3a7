"""From a census to a profile."""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from modelyard.tables.profiling.census import Census, ColumnCensus
from modelyard.tables.profiling.correlations import correlate
from modelyard.tables.profiling.findings import findings
from modelyard.tables.profiling.model import ColumnProfile, Histogram, Profile, TopValue
from modelyard.tables.schema import Column
from modelyard.tables.stored import stored_batches
from modelyard.tables.values import spell

_BARS = 20
_TOP = 10
_LONGEST_VALUE = 100
# Beyond this many columns each gets fewer bars and shorter lists, so that the profile stays small.
_WIDE = 200


def profile(parquet_path: Path, columns: Sequence[Column]) -> Profile:
    """The profile of a stored table. `ingest` gives the same without reading the table again."""
    census = Census(len(columns))
    for frame in stored_batches(parquet_path):
        census.add([frame.get_column(column.name).alias("") for column in columns])
    return profile_of(census, columns)


def profile_of(census: Census, columns: Sequence[Column]) -> Profile:
    if not census.rows:
        empty = [ColumnProfile(name=column.name, type=column.type, missing=0, distinct=0) for column in columns]
        return Profile(rows=0, duplicate_rows=0, columns=empty)
    sample = census.sample()
    sampled = len(sample[0]) < census.rows
    scale = 2 if len(columns) > _WIDE else 1
    summaries = [_summary(*parts, scale) for parts in zip(columns, census.columns, sample, strict=True)]
    result = Profile(
        rows=census.rows,
        duplicate_rows=census.rows - census.distinct_rows.count(),
        duplicates_approximate=census.distinct_rows.approximate,
        sampled_rows=len(sample[0]) if sampled else None,
        columns=summaries,
        correlations=correlate(summaries, sample, sampled=sampled),
    )
    result.warnings = findings(result)
    return result


def _summary(column: Column, census: ColumnCensus, sample: pl.Series, scale: int) -> ColumnProfile:
    summary = ColumnProfile(name=column.name, type=column.type, missing=census.missing, distinct=census.distinct)
    if census.approximate:
        summary.approximate.append("distinct")
    counts, weight = census.counts, 1.0
    if counts is None:
        present = sample.drop_nulls()
        if present.is_empty():
            return summary
        counts, weight = present.alias("value").value_counts(), census.present / len(present)
    values, times = counts.get_column("value"), counts.get_column("count").to_numpy().astype(np.int64)

    # Sorting by value first makes the order of equal counts the same on every run.
    order = values.arg_sort().to_numpy()
    top = order[np.argsort(-times[order], kind="stable")[: _TOP // scale]]
    if weight > 1:
        top = top[times[top] >= 5]  # A value seen once or twice in a sample says nothing about its count.
    summary.top = [
        TopValue(value=spell(value)[: _LONGEST_VALUE // scale], count=round(seen * weight))
        for value, seen in zip(values.gather(top).to_list(), times[top].tolist(), strict=True)
    ]
    estimates = ["top"]
    if census.min is not None:
        numbers, times = values.to_physical().to_numpy()[order].astype(np.float64), times[order]
        summary.min, summary.max = _shown(census.min, sample.dtype), _shown(census.max, sample.dtype)
        summary.histogram = _histogram(numbers, times * weight, census, sample.dtype, _BARS // scale)
        estimates.append("histogram")
        if sample.dtype.is_numeric():
            total = int(times.sum())
            middle = numbers[np.searchsorted(times.cumsum(), [(total + 1) // 2, total // 2 + 1])]
            summary.median = _finite(float((middle / 2).sum()))
            summary.mean, summary.std = _finite(census.mean), _finite(census.std)
            estimates.append("median")
    if weight > 1:
        summary.approximate += estimates
    return summary


def _histogram(numbers: Any, weights: Any, census: ColumnCensus, dtype: pl.DataType, bars: int) -> Histogram:
    low, high = census.min, census.max
    if dtype.is_float() and not _are_whole(np.append(numbers, [low, high])):
        shares = np.linspace(0, 1, bars + 1 if high > low else 2)
        edges = np.maximum.accumulate(low * (1 - shares) + high * shares)
    else:
        # Each bar covers as many whole numbers or days as the next, so that none is taller by accident.
        low, high = int(low), int(high)
        step = (high - low) // bars + 1
        edges = np.array([float(low + step * bar) for bar in range((high - low) // step + 2)])
    bar = np.clip(np.searchsorted(edges, numbers, side="right") - 1, 0, len(edges) - 2)
    counts = np.bincount(bar, weights, len(edges) - 1).round().astype(int).tolist()
    if dtype.is_temporal():
        return Histogram(edges=[str(_shown(edge, dtype)) for edge in edges.tolist()], counts=counts)
    return Histogram(edges=edges.tolist(), counts=counts)


def _are_whole(numbers: Any) -> bool:
    return bool(((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53)).all())


def _shown(number: float, dtype: pl.DataType) -> float | str:
    try:
        if dtype == pl.Date:
            return (date(1970, 1, 1) + timedelta(days=number)).isoformat()
        if dtype == pl.Datetime:
            return (datetime(1970, 1, 1) + timedelta(microseconds=number)).isoformat()
    except OverflowError:
        return (date.max if number > 0 else date.min).isoformat()
    return float(number)


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None
