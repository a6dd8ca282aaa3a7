"""Reads the batches of a query, in the import's own process. Free of Django."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from modelyard import tables
from modelyard.datasets.reading.contract import TABLE_FILE, Job, Progress, Reading
from modelyard.datasets.reading.table import TableReader, limits_of, reading_of


def batch_file(folder: Path, number: int) -> Path:
    return folder / f"{number:09}.arrow"


class BatchReader(TableReader):
    def read(self, source: Path, outputs: Path, job: Job, progress: Progress) -> Reading:
        files = sorted(source.iterdir())
        # A TINYINT(1) of MySQL's may hold only 0 and 1 in one batch, and other numbers in the next.
        numbers = {name for file in files for name, dtype in pl.read_ipc_schema(file).items() if dtype.is_integer()}

        def frames() -> Iterator[pl.DataFrame]:
            for done, file in enumerate(files):
                progress(done / len(files), "Reading the rows")
                columns = pl.read_ipc(file.read_bytes()).get_columns()
                yield pl.DataFrame(
                    [c.cast(pl.Int64) if c.dtype == pl.Boolean and c.name in numbers else c for c in columns]
                )

        parquet = outputs / TABLE_FILE
        return reading_of(tables.ingest_frames(frames(), parquet, limits_of(job)), parquet)
