"""Choosing the reader for a source, and running it."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from modelyard.datasets.reading.contract import Glance, Job, Progress, Reader, Reading, Unreadable
from modelyard.tables import TableError

TABLE = "table"
# Each kind's reader, asked in this order. The table's takes whatever is left, and explains what it cannot read.
READERS = {
    "images": "modelyard.images.reader.ImageReader",
    "arrays": "modelyard.images.reader.ImageReader",
    TABLE: "modelyard.datasets.reading.table.TableReader",
}

_SNIFFED = 4096
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_PACKED = (b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b", b"PAR1", b"BZh", b"\x28\xb5\x2f\xfd", b"\xd0\xcf\x11\xe0")


def is_plain_text(start: bytes) -> bool:
    """Such a file holds no more than its size shows, and no native library has to unpack it."""
    return start.startswith(_UTF_16_MARKS) or not (start.startswith(_PACKED) or b"\0" in start[:_SNIFFED])


def is_text_file(source: Path) -> bool:
    if not source.is_file():
        return False
    with source.open("rb") as file:
        return is_plain_text(file.read(_SNIFFED))


def preview(source: Path, job: Job) -> Glance:
    with _explained(job):
        kind = kind_of(source, job)
        return Glance(kind=kind, preview=_reader(kind, job).preview(source, job))


def read(source: Path, outputs: Path, job: Job, progress: Progress = lambda share, step: None) -> Reading:
    with _explained(job):
        return _reader(kind_of(source, job), job).read(source, outputs, job, progress)


def kind_of(source: Path, job: Job) -> str:
    if job.kind or job.reader or is_text_file(source):
        return job.kind or TABLE
    return next(kind for kind in READERS if _reader(kind, job).recognises(source, job))


def _reader(kind: str, job: Job) -> Reader:
    if kind not in READERS:
        raise Unreadable(f'There is no kind of dataset called "{kind}". The kinds are: {", ".join(READERS)}.')
    reader: Reader = pkgutil.resolve_name(job.reader or READERS[kind])()
    return reader


@contextmanager
def _explained(job: Job) -> Iterator[None]:
    try:
        yield
    except (TableError, Unreadable) as error:
        raise Unreadable(f"{job.filename}: {error}") from error
