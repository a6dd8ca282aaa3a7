"""Previewing a file, and storing its table as Parquet."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from modelyard.tables.options import Limits, ReadOptions
from modelyard.tables.profiling import profile
from modelyard.tables.read import read_table
from modelyard.tables.results import Ingested, Preview, Progress
from modelyard.tables.schema import Table
from modelyard.tables.write import to_rows, write_csv


def preview(
    path: Path, options: ReadOptions, limits: Limits, *, filename: str = "", truncated: bool = False
) -> Preview:
    data = path.read_bytes()
    table = read_table(data[: data.rfind(b"\n")] if truncated else data, max_unpacked_bytes=limits.unpacked_bytes)
    rows = to_rows(table.frame.head(50))
    return Preview(
        format="csv", options=options, columns=table.columns, rows=rows, warnings=table.warnings, complete=not truncated
    )


def ingest(
    path: Path,
    parquet_path: Path,
    options: ReadOptions,
    limits: Limits,
    *,
    filename: str = "",
    progress: Progress | None = None,
) -> Ingested:
    table = read_table(path, max_unpacked_bytes=limits.unpacked_bytes)
    return _store(table, parquet_path).model_copy(update={"format": "csv", "options": options})


def ingest_frames(
    frames: Iterable[pl.DataFrame], parquet_path: Path, limits: Limits, *, progress: Progress | None = None
) -> Ingested:
    return _store(read_table(write_csv(pl.concat(frames, how="vertical_relaxed")).encode()), parquet_path)


def _store(table: Table, path: Path) -> Ingested:
    table.frame.write_parquet(path, row_group_size=50_000)
    summary = profile(path, table.columns)
    return Ingested(rows=table.rows, columns=table.columns, warnings=table.warnings, profile=summary)
