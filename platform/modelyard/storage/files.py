"""A project's stored files, through Django's storage API.

A project stores each content once, and keeps it while anything holds it. Content is never shared between projects,
so nobody can learn what another project has. A file is complete before its key is given out.

Store outside transactions: writing is slow, and a rollback would forget the bytes. To tie files to a row, store them
under `scratch()`, and `transfer` them to the row's own holder in the transaction that creates it.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, cast

from django.core.files.storage import default_storage

from modelyard.storage import cache, writing
from modelyard.storage.holds import batches, discard, hold, release, scratch, transfer
from modelyard.storage.models import FileState, StoredFile
from modelyard.storage.writing import Stored

__all__ = [
    "Stored",
    "discard",
    "fetch",
    "fetch_joined",
    "find",
    "hold",
    "on_disk",
    "reading",
    "release",
    "scratch",
    "store",
    "store_many",
    "store_path",
    "transfer",
]


def store(project_id: str, content: IO[bytes], *, holder: str = "", past_limit: bool = False) -> str:
    """Gives the key. The file stays until `release(holder)` or, with no holder, until `discard(key)`.

    Raises `StorageFull` at the team's limit, unless `past_limit` says that losing this file would be worse.
    """

    def rewound() -> nullcontext[IO[bytes]]:
        content.seek(0)
        return nullcontext(content)

    return writing.write(project_id, [rewound], holder, past_limit)[0].key


def store_path(project_id: str, path: Path, *, holder: str = "", past_limit: bool = False) -> str:
    return store_many(project_id, [path], holder=holder, past_limit=past_limit)[0].key


def store_many(project_id: str, paths: Sequence[Path], *, holder: str = "", past_limit: bool = False) -> list[Stored]:
    """Stores all of them or none, and answers in their order. Only content that the project lacks is written."""
    return writing.write(project_id, [partial(_opened, path) for path in paths], holder, past_limit)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def find(project_id: str, digests: Iterable[str]) -> dict[str, Stored]:
    """The project's files that have these SHA-256 digests, by digest."""
    stored = StoredFile.objects.filter(project=project_id, state=FileState.STORED).values_list("key", "size", "sha256")
    return {row[2]: Stored(*row) for batch in batches(list(digests)) for row in stored.filter(sha256__in=batch)}


@contextmanager
def reading(key: str) -> Iterator[IO[bytes]]:
    """The file itself, without Django's wrapper, which native readers such as Polars' cannot seek in."""
    with default_storage.open(key) as stored:
        yield cast(IO[bytes], stored.file)


@contextmanager
def on_disk(key: str) -> Iterator[Path]:
    """A path to read the file from, for the site's own code: the stored file itself where storage is a folder."""
    try:
        path = Path(default_storage.path(key))
    except NotImplementedError:
        path = None
    if path is not None:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
        fetch(key, Path(folder) / "file")
        yield Path(folder) / "file"


def fetch(key: str, destination: Path) -> None:
    """Copies a stored file to a node's disk, read-only, through the node's cache. It makes no query."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as copy:
        cache.copy_into(key, copy)
    destination.chmod(0o400)


def fetch_joined(keys: Iterable[str], destination: Path) -> None:
    """Copies the parts of an upload into one read-only file. They are read once, so they bypass the cache."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as copy:
        for key in keys:
            with reading(key) as part:
                shutil.copyfileobj(part, copy, 2**20)
    destination.chmod(0o400)
