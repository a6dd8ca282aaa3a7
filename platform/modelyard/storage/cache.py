"""A node's copies of stored files, bounded by dropping the least recently used.

A key's content never changes, so a copy is never stale. Only the node writes here, and it hands out copies, never
links: whatever a workload does to its inputs, the next one gets the stored bytes.
"""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
import threading
import time
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage

_BLOCK = 2**20
_PAGE = 4096
_PARTIAL = "partial-"
_PARTIAL_LAPSES = 24 * 3600
_DIGEST_IN_KEY = re.compile(r"/([0-9a-f]{64})-\w+\Z")

_lock = threading.Lock()
# The bytes in each cache folder: counted once, and then kept up to date, so that a miss need not list the folder.
_used: dict[Path, int] = {}


def copy_into(key: str, destination: IO[bytes]) -> None:
    entry = _entry(key)
    try:
        cached = entry.open("rb")
    except FileNotFoundError:
        _fill(key, entry, destination)
        return
    # An eviction just now only unlinks the name, and this copy goes on.
    with cached:
        _touch(cached)
        shutil.copyfileobj(cached, destination, _BLOCK)


def forget(key: str) -> None:
    _entry(key).unlink(missing_ok=True)


def _entry(key: str) -> Path:
    return Path(settings.FILE_CACHE_DIR) / hashlib.sha256(key.encode()).hexdigest()


def _touch(file: IO[bytes]) -> None:
    now = time.time_ns()  # Finer than the kernel's own stamps, which would tie within a tick.
    os.utime(file.fileno(), ns=(now, now))


def _fill(key: str, entry: Path, destination: IO[bytes]) -> None:
    with default_storage.open(key) as source:
        if _on_disk(source.size) > settings.FILE_CACHE_BYTES:
            _copy_checked(key, source, [destination])
            return
        _make_room(entry.parent, _on_disk(source.size))
        descriptor, partial = tempfile.mkstemp(prefix=_PARTIAL, dir=entry.parent)
        try:
            with os.fdopen(descriptor, "wb") as copy:
                _copy_checked(key, source, [destination, copy])
                copy.flush()
                _touch(copy)
            Path(partial).replace(entry)
        finally:
            Path(partial).unlink(missing_ok=True)


def _copy_checked(key: str, source: IO[bytes], copies: list[IO[bytes]]) -> None:
    digest = hashlib.sha256()
    while block := source.read(_BLOCK):
        digest.update(block)
        for copy in copies:
            copy.write(block)
    if (expected := _DIGEST_IN_KEY.search(key)) and expected[1] != digest.hexdigest():
        raise OSError(f"the stored file {key} is damaged: its content no longer has the digest in its name")


def _on_disk(size: int) -> int:
    return -(-size // _PAGE) * _PAGE


def _make_room(folder: Path, size: int) -> None:
    with _lock:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder not in _used or _used[folder] + size > settings.FILE_CACHE_BYTES:
            _used[folder] = _evict(folder, size)
        _used[folder] += size


def _evict(folder: Path, size: int) -> int:
    """Gives the bytes that remain. It frees a tenth of the cache at least, so that listing the folder stays rare."""
    entries, limit = [], settings.FILE_CACHE_BYTES
    with os.scandir(folder) as listing:
        for entry in listing:
            with contextlib.suppress(FileNotFoundError):
                status = entry.stat()
                entries.append((status.st_mtime_ns, _on_disk(status.st_size), entry.name))
    used = sum(taken for _, taken, _ in entries)
    target = min(limit - size, limit * 0.9) if used + size > limit else used
    for touched, taken, name in sorted(entries):
        partial = name.startswith(_PARTIAL)
        if touched / 1e9 < time.time() - _PARTIAL_LAPSES if partial else used > target:
            (folder / name).unlink(missing_ok=True)
            used -= taken
    return used
