"""A table of predictions as it is written, named and described."""

import hashlib
from pathlib import Path

import polars as pl

from modelyard.datasets.reading.contract import Reading
from modelyard.tables import Column, ColumnType, TableError
from modelyard.tables.header import column_names
from modelyard.tables.profiling.census import Census, ColumnCensus
from modelyard.tables.profiling.compute import profile_of
from modelyard.tables.stored import ParquetWriter, batch_rows
from modelyard.tables.wording import count, quote
from modelyard_serving.batches.plan import Plan

_MOST_HELD_ROWS = 16_384
# An upload's profile counts eight million values exactly, and would grow until then.
_COUNTED = 250_000


class Result:
    """A Parquet file and its census, both of which want more rows at a time than a model takes images."""

    def __init__(self, path: Path, schema: pl.Schema) -> None:
        self.schema = schema
        self.census = Census(len(schema), counted=_COUNTED)
        self._writer = ParquetWriter(path, schema)
        self._held: list[pl.DataFrame] = []
        self._held_rows = 0

    def add(self, columns: list[pl.Series]) -> None:
        self._held.append(pl.DataFrame(dict(zip(self.schema, columns, strict=True))))
        self._held_rows += len(columns[0])
        if self._held_rows >= min(_MOST_HELD_ROWS, batch_rows(len(self.schema))):
            self._flush()

    def _flush(self) -> None:
        held, self._held, self._held_rows = self._held, [], 0
        if held:
            frame = pl.concat(held, rechunk=True)
            self._writer.write(frame)
            self.census.add([column.alias("") for column in frame.get_columns()])

    def close(self) -> None:
        self._flush()
        self._writer.close()


def check_width(outputs: int, plan: Plan) -> None:
    if outputs + len(plan.keep) > plan.most_columns:
        raise TableError(
            f"The model gives {count(outputs, 'value')} for each row, and with {count(len(plan.keep), 'kept column')} "
            f"that is more than the {plan.most_columns:,} columns that a table may have."
        )


def names_of(kept: list[str], outputs: list[str], warnings: list[str]) -> list[str]:
    """The outputs keep their names, so that programs can rely on them."""
    names = column_names(outputs, [])
    taken, renamed = {*names, *kept}, {}
    for name in (name for name in kept if name in names):
        free = name
        while free in taken:
            free = f"source_{free}"
        taken.add(free)
        renamed[name] = free
    if renamed:
        first, others = next(iter(renamed)), len(renamed) - 1
        warnings.append(
            f"The dataset's own column {quote(first)} is now {quote(renamed[first])}."
            + (f" The same goes for {count(others, 'other column')}." if others else "")
        )
    return [*(renamed.get(name, name) for name in kept), *names]


def describe(result: Result, plan: Plan, path: Path, warnings: list[str]) -> Reading:
    """A kept column has all of its rows, so its description still holds."""
    names, kept = result.schema.names(), len(plan.keep)
    columns = [column.model_copy(update={"name": name}) for column, name in zip(plan.keep, names, strict=False)]
    for name, counts in zip(names[kept:], result.census.columns[kept:], strict=True):
        type = _type_of(result.schema[name], counts)
        columns.append(Column(name=name, type=type, missing=counts.missing, distinct=counts.distinct))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    profile = profile_of(result.census, columns)
    return Reading(
        kind="table", digest=digest, rows=result.census.rows, columns=columns, warnings=warnings, profile=profile
    )


def _type_of(dtype: pl.DataType, counts: ColumnCensus) -> ColumnType:
    if dtype == pl.String:
        return "text" if counts.counts is None and counts.present else "category"
    return "boolean" if dtype == pl.Boolean else "integer" if dtype.is_integer() else "number"
