"""A project's stored files, through Django's storage API.

Each file gets a new key and is complete before any row names it, so a crash cannot leave a row with half a file.
"""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from django.core.files import File
from django.core.files.storage import default_storage


def store(project_id: str, content: IO[bytes]) -> str:
    return default_storage.save(f"projects/{project_id}/{uuid.uuid4().hex}", File(content))


def store_path(project_id: str, path: Path) -> str:
    with path.open("rb") as content:
        return store(project_id, content)


@contextmanager
def reading(key: str) -> Iterator[IO[bytes]]:
    """The file itself, without Django's wrapper, which native readers such as Polars' cannot seek in."""
    with default_storage.open(key) as stored:
        yield cast(IO[bytes], stored.file)


def fetch(key: str, destination: Path) -> None:
    """Copies a stored file to a node's disk, read-only."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with reading(key) as source, destination.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    destination.chmod(0o400)


def discard(*keys: str) -> None:
    for key in keys:
        default_storage.delete(key)
