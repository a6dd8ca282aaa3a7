"""A page of a stored table, in any column's order, in memory that does not grow with the table.

A sort would hold a whole column. Instead a sample of the column gives two values that almost surely bracket the page,
one pass counts the rows before them, and another gathers the few between.
"""

import math
import threading
from pathlib import Path
from typing import Any

import polars as pl

_SORTED_WHOLE = 200_000
_SAMPLE = 40_000
# The rank of a sampled value is off by a standard deviation of at most half the root of the sample's size.
_DEVIATIONS = 4
_COMPARED_CHARACTERS = 100
_SPAN = 20_000
_READ_TOGETHER = 8
_LARGEST_EXACT = 2**53 - 1

_VALUE, _ROW = pl.col("value"), pl.col("row")

# Each uses every core, so more at once would only take more memory.
_sorts = threading.BoundedSemaphore(2)


def page(path: Path, offset: int, limit: int, sort: str | None, descending: bool) -> tuple[pl.DataFrame, list[int]]:
    """The rows, and their positions in the table. Ties keep the table's order, and missing values come last."""
    table = pl.scan_parquet(path, glob=False)
    if sort is None:
        rows = table.slice(offset, limit).collect()
        return rows, list(range(offset, offset + rows.height))
    with _sorts:
        positions = _positions(table, offset, limit, sort, descending)
        return _gather(table, positions), positions


def _positions(table: pl.LazyFrame, offset: int, limit: int, sort: str, descending: bool) -> list[int]:
    schema = table.collect_schema()
    value = pl.nth(schema.names().index(sort))
    if schema[sort] in (pl.String, pl.Categorical, pl.Enum):
        value = value.cast(pl.String).str.head(_COMPARED_CHARACTERS)
    keys = table.select(value=value).with_row_index("row")
    present = _run(keys.select(_VALUE.count())).item()
    stop = offset + limit
    positions = _ranked(keys.drop_nulls(), present, offset, min(stop, present), descending) if offset < present else []
    if stop > present:
        missing = keys.filter(_VALUE.is_null()).slice(max(offset - present, 0), limit - len(positions))
        positions += _run(missing)["row"].to_list()
    return positions


def exactly(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With the integers that JavaScript would round as text."""
    return [{name: _exactly(value) for name, value in row.items()} for row in rows]


def _exactly(value: object) -> object:
    return str(value) if isinstance(value, int) and abs(value) > _LARGEST_EXACT else value


def _run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming")


def _ranked(keys: pl.LazyFrame, count: int, start: int, stop: int, descending: bool) -> list[int]:
    def in_order(some: pl.LazyFrame) -> pl.DataFrame:
        if some.collect_schema()["value"] == pl.String:
            # Filtered text still points into the buffers of all the rows, and would keep them. A copy does not.
            some = some.with_columns(pl.concat_str(_VALUE, pl.lit(" ")).str.strip_suffix(" "))
        return _run(some).sort("value", "row", descending=[descending, False])

    def precedes(pivot: pl.DataFrame) -> pl.Expr:
        value, row = pl.lit(pivot["value"]).first(), pl.lit(pivot["row"][0])
        return ((value < _VALUE) if descending else (value > _VALUE)) | ((value == _VALUE) & (row > _ROW))

    if count <= _SORTED_WHOLE:
        return in_order(keys)["row"][start:stop].to_list()
    sample = in_order(keys.filter(_ROW.hash() % (count // _SAMPLE) == 0))
    margin = math.ceil(_DEVIATIONS * math.sqrt(sample.height) / 2) + 1
    while True:
        low, high = start * sample.height // count - margin, stop * sample.height // count + margin
        between, before = keys, 0
        if low >= 0:
            before = _run(keys.select(precedes(sample[low]).sum())).item()
            between = between.filter(~precedes(sample[low]))
        if high < sample.height:
            between = between.filter(precedes(sample[high]))
        window = in_order(between)
        if before <= start and stop <= before + window.height:
            return window["row"][start - before : stop - before].to_list()
        margin *= 4


def _gather(table: pl.LazyFrame, positions: list[int]) -> pl.DataFrame:
    """Rows that lie close together are read as one slice, and only a few slices at a time."""
    spans: list[list[int]] = []
    for position in sorted(positions):
        if spans and position - spans[-1][0] < _SPAN:
            spans[-1].append(position)
        else:
            spans.append([position])
    slices = [
        table.slice(span[0], span[-1] - span[0] + 1).select(pl.all().gather([each - span[0] for each in span]))
        for span in spans
    ]
    frames = [table.head(0).collect()]
    for first in range(0, len(slices), _READ_TOGETHER):
        frames += pl.collect_all(slices[first : first + _READ_TOGETHER])
    places = {position: place for place, position in enumerate(sorted(positions))}
    return pl.concat(frames)[[places[position] for position in positions]]
