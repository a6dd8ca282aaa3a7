"""Bringing a table, a query's rows or a bucket's files to this machine."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import polars as pl
from django.conf import settings

from modelyard import tables
from modelyard.connections.drivers.hosts import Failure
from modelyard.connections.drivers.s3 import Bucket
from modelyard.connections.drivers.sql import SqlDriver
from modelyard.connections.models import Connection
from modelyard.connections.reader import BatchReader, batch_file
from modelyard.connections.services import connections
from modelyard.core.errors import Invalid
from modelyard.datasets.reading import readers, waited
from modelyard.datasets.reading.contract import SOURCE, TABLE_FILE, Job, Progress, Reading, Unreadable
from modelyard.datasets.reading.table import limits_of, reading_of

_DOWNLOADS_AT_ONCE = 8
_FIRST_ROWS = 1000
_LARGEST_GLANCED_AT = 32 * 2**20


class NoRows(Invalid):
    def __init__(self) -> None:
        super().__init__("The query gave no rows.")


def fetch(connection: Connection, path: str, query: str | None, to: Path, job: Job, progress: Progress) -> None:
    """Writes a file or a folder at `to`, and names its reader in `job` if it needs one of its own."""
    driver = connections.driver_of(connection)
    if isinstance(driver, SqlDriver):
        _query(driver, query, path, to, job, progress)
    elif isinstance(driver, Bucket):
        download = _Download(driver, path, to, job)
        connections.run(driver, download, lambda: progress(download.share, "Downloading"))


def read_table(connection: Connection, path: str, query: str, folder: Path, progress: Progress) -> Reading:
    """Leaves TABLE_FILE in `folder`."""
    job = _job_for(path)
    fetch(connection, path, query, folder / SOURCE, job, progress)
    return _read(folder, job, progress)


def read_start(connection: Connection, path: str, query: str) -> tuple[Reading, bool]:
    """For a request that waits: a description of the first rows, and whether those are all."""
    driver, job = connections.driver_of(connection), _job_for(path)
    with tempfile.TemporaryDirectory(prefix="modelyard-") as name:
        folder = Path(name)
        if isinstance(driver, Bucket):
            connections.ask(driver, _Download(driver, path, folder / SOURCE, job, brief=True))
            return _read(folder, job, lambda share, step: None), True
        assert isinstance(driver, SqlDriver)

        def first_rows() -> pl.DataFrame:
            return next(driver.read(query or f"{driver.select_all(path)} LIMIT {_FIRST_ROWS}", _FIRST_ROWS))

        frame = connections.ask(driver, first_rows)
        if frame.is_empty():
            raise Invalid("It gives no rows just now, so the types of its columns cannot be told.")
        try:
            table = tables.ingest_frames([frame], folder / TABLE_FILE, limits_of(job))
        except tables.TableError as error:
            raise Invalid(str(error)) from error
        return reading_of(table, folder / TABLE_FILE), frame.height < _FIRST_ROWS


def _job_for(path: str) -> Job:
    return Job(filename=PurePosixPath(path).name or "The query", kind=readers.TABLE, limits=settings.DATASET_LIMITS)


def _read(folder: Path, job: Job, progress: Progress) -> Reading:
    """A query's batches are this site's own files. A bucket's are not, and may need a process of their own."""
    try:
        return readers.read(folder / SOURCE, folder, job, progress) if job.reader else waited.read(folder, job)
    except Unreadable as error:
        raise Invalid(str(error)) from error


def _query(driver: SqlDriver, query: str | None, table: str, folder: Path, job: Job, progress: Progress) -> None:
    job.reader = f"{BatchReader.__module__}.{BatchReader.__name__}"
    most = job.limits["unpacked_bytes"]

    def fetch() -> None:
        folder.mkdir()
        size = 0.0
        for number, frame in enumerate(driver.read(query or driver.select_all(table))):
            if (size := size + frame.estimated_size()) > most:
                raise Failure(f"The result is over {most / 2**20:,g} MB, the limit in MODELYARD_MAX_UNPACKED_MB.")
            frame.write_ipc(batch_file(folder, number), compression="lz4")

    connections.run(
        driver, fetch, lambda: progress(None, f"Fetched {driver.done:,} rows" if driver.done else "Running the query")
    )
    if not driver.done:
        raise NoRows


class _Download:
    def __init__(self, bucket: Bucket, path: str, to: Path, job: Job, *, brief: bool = False) -> None:
        self._bucket, self._path, self._to, self._job, self._brief = bucket, path, to, job, brief
        self._sizes: dict[str, int] = {}
        self._total = 0

    @property
    def share(self) -> float | None:
        return min(self._bucket.done / self._total, 1) if self._total else None

    def __call__(self) -> None:
        most = self._job.limits["archive_entries"]
        self._sizes = self._bucket.objects(self._path, most=most, most_bytes=settings.MAX_UPLOAD_BYTES)
        self._total = sum(self._sizes.values())
        if self._brief and self._total > _LARGEST_GLANCED_AT:
            raise Failure(f'"{self._path}" is too large to read while you wait. Run the pipeline up to this step.')
        places = {key: self._to if key == self._path else place_of(key, self._path, self._to) for key in self._sizes}
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(self._one, places, places.values()))

    def _one(self, key: str, place: Path) -> None:
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            self._bucket.download(key, self._sizes[key], place)
        except OSError as error:
            raise Failure(f'"{key}" cannot be kept as a file: {error.strerror or error}.') from error


def place_of(key: str, prefix: str, folder: Path) -> Path:
    parts = key.removeprefix(prefix).split("/")
    if ".." in parts or "\0" in key:
        raise Failure(f'"{key}" points outside its folder.')
    return folder.joinpath(*filter(None, parts))
