"""A connection as the source of an import. The node fetches, and the import's own process reads what arrived."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.conf import settings

from modelyard.connections.drivers.hosts import Failure
from modelyard.connections.drivers.s3 import Bucket
from modelyard.connections.drivers.sql import SqlDriver
from modelyard.connections.models import Connection
from modelyard.connections.reader import BatchReader, batch_file
from modelyard.connections.services import connections
from modelyard.core.errors import Conflict
from modelyard.datasets.models import Import
from modelyard.datasets.reading.contract import Job, Progress
from modelyard.datasets.sources import Source

_DOWNLOADS_AT_ONCE = 8


class ConnectionSource(Source):
    def stage(self, task: Import, destination: Path, job: Job, progress: Progress) -> None:
        connection = Connection.objects.filter(project=task.project_id, pk=task.params["connection_id"]).first()
        if connection is None:
            raise Conflict("The connection was deleted before the import began.")
        driver, path = connections.driver_of(connection), task.params["path"]
        if isinstance(driver, SqlDriver):
            _query(driver, task.params["query"], path, destination, job, progress)
        elif isinstance(driver, Bucket):
            _download(driver, path, destination, job, progress)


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
        if not driver.done:
            raise Failure("The query gave no rows.")

    connections.run(
        driver, fetch, lambda: progress(None, f"Fetched {driver.done:,} rows" if driver.done else "Running the query")
    )


def _download(bucket: Bucket, path: str, destination: Path, job: Job, progress: Progress) -> None:
    total = 0

    def fetch() -> None:
        nonlocal total
        sizes = bucket.objects(path, most=job.limits["archive_entries"], most_bytes=settings.MAX_UPLOAD_BYTES)
        places = {key: destination if key == path else place_of(key, path, destination) for key in sizes}
        total = sum(sizes.values())

        def one(key: str) -> None:
            try:
                places[key].parent.mkdir(parents=True, exist_ok=True)
                bucket.download(key, sizes[key], places[key])
            except OSError as error:
                raise Failure(f'"{key}" cannot be kept as a file: {error.strerror or error}.') from error

        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(one, sizes))

    connections.run(bucket, fetch, lambda: progress(min(bucket.done / total, 1) if total else None, "Downloading"))


def place_of(key: str, prefix: str, folder: Path) -> Path:
    parts = key.removeprefix(prefix).split("/")
    if ".." in parts or "\0" in key:
        raise Failure(f'"{key}" points outside its folder.')
    return folder.joinpath(*filter(None, parts))
