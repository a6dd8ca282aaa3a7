"""Storing a table of any size as Parquet. Memory holds a few batches, and a failure leaves no file behind."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from modelyard.tables.formats.frames import Frames
from modelyard.tables.formats.opening import open_table
from modelyard.tables.formats.source import Request, Source
from modelyard.tables.options import Limits, ReadOptions
from modelyard.tables.pipeline import run
from modelyard.tables.profiling.compute import profile_of
from modelyard.tables.results import Ingested, Progress
from modelyard.tables.stored import ParquetWriter


def ingest(
    path: Path,
    parquet_path: Path,
    options: ReadOptions,
    limits: Limits,
    *,
    filename: str = "",
    progress: Progress | None = None,
) -> Ingested:
    """Read a file of any format, write it as Parquet and profile it."""
    return _store(open_table(path, filename, Request(options, limits)), parquet_path, progress)


def ingest_frames(
    frames: Iterable[pl.DataFrame], parquet_path: Path, limits: Limits, *, progress: Progress | None = None
) -> Ingested:
    """The same for typed rows, as from a database. Text stays exactly as it is.

    `frames` and `progress` run in the caller's thread. The share stays 0 until the last frame has arrived.
    """

    def reported() -> Iterator[pl.DataFrame]:
        for frame in frames:
            yield frame
            if progress:
                progress(0.0)

    with tempfile.TemporaryDirectory(dir=parquet_path.parent) as folder:
        return _store(Frames(reported(), Path(folder), Request(ReadOptions(), limits)), parquet_path, progress)


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: ParquetWriter | None = None

    def write(self, frame: pl.DataFrame) -> None:
        self._writer = self._writer or ParquetWriter(self._path, frame.schema)
        self._writer.write(frame)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    def discard(self) -> None:
        with suppress(Exception):
            self.close()
        self._path.unlink(missing_ok=True)


def _store(source: Source, path: Path, progress: Progress | None) -> Ingested:
    file = _File(path)
    try:
        outcome = run(source, file, progress)
        file.close()
        profile = profile_of(outcome.census, outcome.columns)
        if progress:
            progress(1.0)
    except BaseException:
        file.discard()
        raise
    return Ingested(
        format=source.format,
        options=outcome.options,
        sheets=source.sheets,
        rows=outcome.census.rows,
        columns=outcome.columns,
        warnings=outcome.warnings,
        ambiguities=outcome.ambiguities,
        profile=profile,
    )
