"""This machine's copies of datasets' files, by digest, so that a new version brings only what changed."""

import contextlib
import hashlib
import math
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs

from modelyard.client.api import Api
from modelyard.client.errors import ModelyardError

_DIGEST = re.compile("[0-9a-f]{64}")
_BATCH, _AT_ONCE = 500, 3


class FileCache:
    """It is bounded by dropping the least recently used, though never a file of the version that is being loaded."""

    def __init__(self, api: Api, route: str) -> None:
        self._api, self._route = api, route
        self._folder = (
            Path(os.environ.get("MODELYARD_CACHE_DIR") or platformdirs.user_cache_dir("modelyard")) / "images"
        )

    def find(self, sha256: str, size: int) -> Path:
        """Fetches the file again if another process has dropped it."""
        path = self._path(sha256)
        if not path.exists():
            self._fetch([(sha256, size)])
        return path

    def fill(self, sizes: Mapping[str, int]) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            missing = [(sha256, size) for sha256, size in sizes.items() if not self._refresh(sha256, size)]
            if missing:
                self._make_room(sizes)
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                list(
                    pool.map(self._fetch, (missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)))
                )
        except OSError as error:
            problem = f"The cache in {self._folder} cannot be written: {error.strerror}."
            raise ModelyardError(f"{problem} MODELYARD_CACHE_DIR moves it.") from error

    def _path(self, sha256: str) -> Path:
        if not _DIGEST.fullmatch(sha256):
            raise ModelyardError("The site named a file by something that is no digest.")
        return self._folder / sha256

    def _refresh(self, sha256: str, size: int) -> bool:
        try:
            os.utime(self._path(sha256))
            return self._path(sha256).stat().st_size == size
        except FileNotFoundError:
            return False

    def _make_room(self, wanted: Mapping[str, int]) -> None:
        others = []
        for path in self._folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if path.name not in wanted:
                    others.append(((status := path.stat()).st_mtime_ns, status.st_size, path))
        excess = sum(wanted.values()) + sum(size for _, size, _ in others) - _limit()
        for _, size, path in sorted(others):
            if excess > 0:
                path.unlink(missing_ok=True)
                excess -= size

    def _fetch(self, batch: list[tuple[str, int]]) -> None:
        with self._api.stream(self._route, body={"digests": [sha256 for sha256, _ in batch]}) as response:
            blocks, held = response.iter_bytes(), memoryview(b"")
            for sha256, size in batch:
                held = self._keep(sha256, size, held, blocks)

    def _keep(self, sha256: str, size: int, held: memoryview, blocks: Iterator[bytes]) -> memoryview:
        """Takes one file from the stream, and gives what is left of the last block."""
        partial, digest = self._folder / f"{secrets.token_hex(8)}.part", hashlib.sha256()
        try:
            with partial.open("xb") as file:
                while size and (held := held or memoryview(next(blocks, b""))):
                    piece, held = held[:size], held[size:]
                    digest.update(piece)
                    size -= file.write(piece)
            if digest.hexdigest() != sha256:
                raise ModelyardError(f"The file {sha256[:12]} arrived damaged. Try again.")
            partial.replace(self._path(sha256))
        finally:
            partial.unlink(missing_ok=True)
        return held


def _limit() -> float:
    text = os.environ.get("MODELYARD_CACHE_GB") or "20"
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 2**30
    raise ModelyardError(f'MODELYARD_CACHE_GB must be a number, not "{text}".')
