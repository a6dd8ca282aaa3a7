"""Writing and reading Parquet a batch at a time."""

import queue
import threading
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

_GROUP_CELLS = 2_000_000
_GROUP_ROWS = 100_000


def batch_rows(width: int) -> int:
    return max(min(_GROUP_ROWS, _GROUP_CELLS // max(width, 1)), 1000)


def stored_batches(source: Path | bytes) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    yield from scan.collect_batches(chunk_size=batch_rows(len(scan.collect_schema())))


class ParquetWriter:
    """Polars pulls batches into one file from a thread of its own, so the caller's code stays in the caller's."""

    def __init__(self, path: Path, schema: pl.Schema) -> None:
        self._waiting: queue.Queue[pl.DataFrame | None] = queue.Queue(1)
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, args=(path, schema), daemon=True)
        self._thread.start()

    def _run(self, path: Path, schema: pl.Schema) -> None:
        def batches(*_: object) -> Iterator[pl.DataFrame]:
            while (frame := self._waiting.get()) is not None:
                yield frame

        try:
            rows = register_io_source(batches, schema=schema)
            rows.sink_parquet(path, compression="zstd", compression_level=1, row_group_size=batch_rows(len(schema)))
        except BaseException as error:
            self._error = error

    def write(self, frame: pl.DataFrame | None) -> None:
        while self._thread.is_alive():
            try:
                return self._waiting.put(frame, timeout=0.2)
            except queue.Full:
                continue
        if self._error:
            # Polars may still be waiting for a batch.
            if self._waiting.empty():
                self._waiting.put(None)
            raise self._error
        return None

    def close(self) -> None:
        self.write(None)
        self._thread.join()
        if self._error:
            raise self._error
