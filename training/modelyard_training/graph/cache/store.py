"""A folder of files that several runs share without locks.

A file appears whole, by a rename, and is checked against its SHA-256 whenever it is read. So whatever a crash, a
full disk or another run's trimming does to the folder, a reader gets the right bytes or `Lost`.
"""

import contextlib
import hashlib
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

_DIGEST = re.compile("[0-9a-f]{64}")
_BLOCK = 2**20
_PAGE = 4096


class Lost(Exception):
    """What was stored is gone, or is not what was written."""


class Store:
    """Blobs are named for their content, so each is written once. Entries are named by their writers."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._written = 0
        self.trouble: OSError | None = None

    def put(self, content: bytes | memoryview) -> str:
        """Gives the digest even if the content cannot be kept."""
        digest = hashlib.sha256(content).hexdigest()
        if not self.touch(digest):
            self._write(self._path("blob", digest), len(content), [content])
        return digest

    def put_file(self, path: Path) -> str:
        with path.open("rb") as file:
            digest, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
            if not self.touch(digest):
                file.seek(0)
                self._write(self._path("blob", digest), size, _blocks(file))
        return digest

    def get(self, digest: str) -> bytes:
        with self._reading(self._path("blob", digest)) as file:
            content = file.read()
            _expect(digest, hashlib.sha256(content).hexdigest())
        return content

    def get_file(self, digest: str, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._reading(self._path("blob", digest)) as file, destination.open("wb") as copy:
                seen = hashlib.sha256()
                for block in _blocks(file):
                    seen.update(block)
                    copy.write(block)
                _expect(digest, seen.hexdigest())
        except Lost:
            destination.unlink(missing_ok=True)
            raise

    def touch(self, digest: str) -> bool:
        """Whether the blob is there. It then counts as just used."""
        return _touch(self._path("blob", digest))

    def put_entry(self, key: str, content: bytes) -> None:
        seal = hashlib.sha256(key.encode() + content).hexdigest().encode()
        self._write(self._path("entry", key), len(seal) + len(content), [seal, content])

    def get_entry(self, key: str) -> bytes | None:
        if not _touch(path := self._path("entry", key)):
            return None
        with self._reading(path) as file:
            seal, content = file.read(64), file.read()
            _expect(seal.decode("latin-1"), hashlib.sha256(key.encode() + content).hexdigest())
        return content

    def trim(self) -> None:
        """Drops the least recently used files until the rest fit, if this store has written any since it last did."""
        if not self._written:
            return
        self._written, files = 0, []
        with contextlib.suppress(OSError), os.scandir(self._folder) as listing:
            for found in listing:
                with contextlib.suppress(OSError):
                    status = found.stat(follow_symlinks=False)
                    files.append((status.st_mtime_ns, _on_disk(status.st_size), found.path))
        used = sum(size for _, size, _ in files)
        for _, size, path in sorted(files):
            if used <= self._most_bytes:
                break
            _remove(Path(path))
            used -= size

    def _path(self, kind: str, name: str) -> Path:
        if not _DIGEST.fullmatch(name):
            raise Lost(f"{name!r} is not a digest")
        return self._folder / f"{name}.{kind}"

    def _write(self, path: Path, size: int, parts: Iterable[bytes | memoryview]) -> None:
        if size > self._most_bytes:
            return
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with partial.open("xb") as file:
                file.writelines(parts)
            _touch(partial)
            partial.replace(path)
        except OSError as error:
            self.trouble = error
        finally:
            _remove(partial)
        self._written += _on_disk(size)
        if self._written > self._most_bytes / 10:
            self.trim()

    @contextlib.contextmanager
    def _reading(self, path: Path) -> Iterator[IO[bytes]]:
        """A bad file is removed, since `put` would take it for a good one."""
        try:
            with path.open("rb") as file:
                yield file
        except (OSError, Lost) as error:
            _remove(path)
            raise Lost(str(error)) from error


def _expect(digest: str, seen: str) -> None:
    if digest != seen:
        raise Lost("the content does not have its digest")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK), b"")


def _touch(path: Path) -> bool:
    now = time.time_ns()  # Finer than the kernel's own stamps, which would tie within a tick.
    try:
        os.utime(path, ns=(now, now))
    except OSError:
        return False
    return True


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _on_disk(size: int) -> int:
    return -(-size // _PAGE) * _PAGE
