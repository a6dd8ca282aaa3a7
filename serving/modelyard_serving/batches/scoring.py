"""From a dataset to a table of predictions. Memory holds a few thousand rows, however many there are."""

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
from modelyard.tables import TableError
from modelyard.tables.convert import BadValue
from modelyard.tables.stored import batch_rows
from modelyard.tables.wording import count, quote
from modelyard_serving.batches.plan import Plan
from modelyard_serving.batches.result import Result, check_width, describe, names_of

_ROWS_AT_ONCE = 16_384
_IMAGES_AT_ONCE = 64
# What is assumed of an output whose width the model does not state.
_FREE_WIDTH = 1000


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
                check_width(outputs.width, plan)
                names = names_of(kept, outputs.columns, warnings)
                schema = pl.Schema(zip(names, (column.dtype for column in columns), strict=True))
                result = stack.enter_context(closing(Result(destination, schema)))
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
    return describe(result, plan, destination, warnings)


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
