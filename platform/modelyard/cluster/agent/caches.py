"""Code, results and environments that outlast a workload. Readers trust their writers, so each has one owner."""

import contextlib
import os
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from modelyard.sandbox import untrusted

_BLOCK = 512
_DROPPED = "dropped-"


class Caches:
    """Bounded by dropping whole caches that are not in use, the least recently used first."""

    def __init__(self, root: Path, most_bytes: int) -> None:
        self._root, self.most_bytes = root, most_bytes
        self._users: Counter[str] = Counter()
        self._sizes: dict[str, int] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def lent(self, owner: str) -> Iterator[Path]:
        folder = self._root / owner
        with self._lock:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
            os.utime(folder)
            self._users[owner] += 1
        try:
            yield folder
        finally:
            with self._lock:
                self._users[owner] -= 1
                self._sizes.pop(owner, None)

    def measure_again(self, owner: str) -> None:
        """For one that has grown, and will stay lent for long."""
        self._sizes.pop(owner, None)

    def trim(self) -> None:
        """Only one thread may call it."""
        folders = sorted(self._root.glob("*"), key=lambda folder: folder.stat().st_mtime)
        sizes = {folder: self._size(folder) for folder in folders}
        # One that is too large by itself goes first, so that it does not push out all the others.
        for folder in sorted(folders, key=lambda folder: sizes[folder] <= self.most_bytes):
            if folder.name.startswith(_DROPPED) or sum(sizes.values()) > self.most_bytes:
                with self._lock:
                    if self._users[folder.name]:
                        continue
                    dropped = folder.rename(self._root / f"{_DROPPED}{uuid.uuid4().hex}")
                    self._sizes.pop(folder.name, None)
                untrusted.remove(dropped)
                sizes[folder] = 0

    def _size(self, folder: Path) -> int:
        if (size := self._sizes.get(folder.name)) is None:
            try:
                size = sum(max(status.st_blocks, 1) * _BLOCK for _, _, status in untrusted.walk(folder))
            except OSError:
                size = self.most_bytes + 1
            self._sizes[folder.name] = size
        return size
