"""From a dataset to a table of predictions. Memory holds a few thousand rows, however many there are."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import polars as pl

from modelyard.bundle import columnar
from modelyard.bundle.code.child import CodeError, Interrupted
from modelyard.bundle.opening import Servable
from modelyard.bundle.recipe import BadRow
from modelyard.bundle.signature import signature_of
from modelyard.datasets.reading.contract import Progress, Reading
from modelyard.tables import Column, ColumnType, TableError
from modelyard.tables.convert import BadValue
from modelyard.tables.header import column_names
from modelyard.tables.profiling.census import Census, ColumnCensus
from modelyard.tables.profiling.compute import profile_of
from modelyard.tables.stored import ParquetWriter, batch_rows
from modelyard.tables.wording import count, quote
from modelyard_serving.batches.plan import Plan

_ROWS_AT_ONCE = 16_384
_IMAGES_AT_ONCE = 64
# What is assumed of an output whose width the model does not state.
_FREE_WIDTH = 1000
# An upload's profile counts eight million values exactly, and would grow until then.
_COUNTED = 250_000


def score(bundle: Servable, source: Path, plan: Plan, destination: Path, progress: Progress) -> Reading:
    """Writes a row for each of the source's, in its order. Raises TableError, which names the row at fault."""
    kept = [column.name for column in plan.keep]
    warnings: list[str] = []
    done = incomplete = 0
    with ExitStack() as stack:
        result = None
        for rows in _parts(source, plan, bundle):
            outputs = _predict(bundle, rows, plan, done)
            # One by one, since Polars takes a name such as "*" for a pattern.
            columns = [*map(rows.get_column, kept), *outputs.get_columns()]
            if result is None:
                _check_width(outputs.width, plan)
                names = _names(kept, outputs.columns, warnings)
                schema = pl.Schema(zip(names, (column.dtype for column in columns), strict=True))
                result = stack.enter_context(closing(_Result(destination, schema)))
            elif outputs.schema != pl.Schema(list(result.schema.items())[len(kept) :]):
                raise TableError(f"The model's outputs change their shape at row {done + 1:,}, so they fit no table.")
            result.add(columns)
            if bundle.manifest.tensors:
                incomplete += _incomplete(rows, plan)
            done += rows.height
            progress(done / plan.rows, "Predicting")
    if result is None:
        raise TableError("The dataset has no rows.")
    if incomplete:
        warnings.append(f"In {count(incomplete, 'row')}, the model was given NaN or empty text for a missing value.")
    return _describe(result, plan, destination, warnings)


class _Result:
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
        if self._held_rows >= min(_ROWS_AT_ONCE, batch_rows(len(self.schema))):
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


def _parts(source: Path, plan: Plan, bundle: Servable) -> Iterator[pl.DataFrame]:
    wanted, manifest = {*plan.read, *(column.name for column in plan.keep)}, bundle.manifest
    if any(field.type == "image" for field in manifest.inputs):
        size = _IMAGES_AT_ONCE
    else:
        outputs = sum(spec.row_size or _FREE_WIDTH for spec in signature_of(manifest).outputs)
        size = min(_ROWS_AT_ONCE, batch_rows(len(wanted) + outputs))
    if source.is_dir():
        from modelyard.media import ImageSet, cells

        yield from cells.table_of(ImageSet.open(source)).frame.iter_slices(size)
        return
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    names = scan.collect_schema().names()
    scan = scan.select(pl.nth([place for place, name in enumerate(names) if name in wanted]))
    # A query for each of the file's groups of rows, so that nothing is read ahead of a slow model.
    group = batch_rows(len(names))
    for start in range(0, plan.rows, group):
        yield from scan.slice(start, group).collect().iter_slices(size)


def _incomplete(rows: pl.DataFrame, plan: Plan) -> int:
    gaps = [column.is_null().to_numpy() for column in map(rows.get_column, plan.read) if column.has_nulls()]
    return int(np.logical_or.reduce(gaps).sum()) if gaps else 0


def _predict(bundle: Servable, rows: pl.DataFrame, plan: Plan, before: int) -> pl.DataFrame:
    try:
        return columnar.predict(bundle, rows, plan.inputs)
    except (TableError, CodeError) as error:
        if isinstance(error, BadRow):
            index, reason = error.index, error.reason
        elif isinstance(error.__cause__, BadValue):
            index, reason = error.__cause__.index, str(error.__cause__)
        elif rows.height == 1:
            index, reason = 0, str(error)
        elif isinstance(error, Interrupted):
            # To find the row would cost a hang, or a load, for each halving.
            raise TableError(f"Among rows {before + 1:,} to {before + rows.height:,}: {error}") from error
        else:
            # A runtime does not say which row it could not take, so each half is tried alone.
            half = rows.height // 2
            _predict(bundle, rows.head(half), plan, before)
            _predict(bundle, rows.slice(half), plan, before + half)
            raise
        file = f" ({quote(rows['path'][index], 200)})" if {"image", "path"} <= set(rows.columns) else ""
        raise TableError(f"Row {before + index + 1:,}{file}: {reason}") from error


def _check_width(outputs: int, plan: Plan) -> None:
    if outputs + len(plan.keep) > plan.most_columns:
        raise TableError(
            f"The model gives {count(outputs, 'value')} for each row, and with {count(len(plan.keep), 'kept column')} "
            f"that is more than the {plan.most_columns:,} columns that a table may have."
        )


def _names(kept: list[str], outputs: list[str], warnings: list[str]) -> list[str]:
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


def _describe(result: _Result, plan: Plan, path: Path, warnings: list[str]) -> Reading:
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
