"""Machine code kept on disk from one process to the next.

An entry is a checksum and then object files, each after its length. The checksum covers the key too, so an entry that
is cut short, damaged or misnamed is just compiled again. Trouble with the disk is never an error.
"""

import contextlib
import functools
import hashlib
import logging
import os
import re
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from keel._core.config import config

_OURS = re.compile(r"[0-9a-f]{64}\.(code|[0-9a-f]+\.unfinished)")
_CHECKSUM_BYTES, _LENGTH_BYTES = 32, 8

# This file grows by a byte for each unit that any process stores, so only one that finds it too long lists the folder.
_TALLY = "keel.tally"
_UNIT = 4096


def cached(facts: Sequence[str], build: Callable[[], list[bytes]]) -> list[bytes]:
    """What `build` returns, or returned before for the same facts, which must determine it."""
    key = hashlib.sha256(b"\0".join([_compiler(), *map(str.encode, facts)])).digest()
    with _folder() as folder:
        if folder is None:
            return build()
        with contextlib.suppress(OSError):
            if (objects := _read(folder, key)) is not None:
                return objects
        start = time.monotonic()
        objects = build()
        if time.monotonic() - start >= config.persistent_cache_min_compile_time_secs:
            with contextlib.suppress(OSError):
                _write(folder, key, objects)
        return objects


@functools.cache
def _compiler() -> bytes:
    """Stands for keel's version, and unlike that also changes in a checkout."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        with contextlib.suppress(OSError):
            digest.update(path.read_bytes())
    return digest.digest()


def _default_path() -> str:
    import platformdirs  # Slow to import.

    return str(platformdirs.user_cache_path("keel") / "compiled")


def _is_private(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@functools.cache
def _warn_once(path: str) -> None:
    logging.getLogger("keel").warning(
        "The compilation cache in %s is not used, because another user could put machine code there. "
        "Make the folder yours with mode 700, or set compilation_cache_dir to another.",
        path,
    )


@contextlib.contextmanager
def _folder() -> Iterator[int | None]:
    """An open folder, so that the one which was checked is the one which is used."""
    try:
        path = Path(config.compilation_cache_dir or _default_path()).expanduser()
        path.mkdir(0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except (OSError, RuntimeError):  # The second is for a user who has no home.
        descriptor = None
    try:
        if descriptor is not None and not _is_private(descriptor):
            _warn_once(str(path))
            yield None
        else:
            yield descriptor
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _opener(folder: int) -> Callable[[str, int], int]:
    return lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o600, dir_fd=folder)


def _checksum(key: bytes, body: bytes) -> bytes:
    return hashlib.sha256(key + body).digest()


def _read(folder: int, key: bytes) -> list[bytes] | None:
    with open(f"{key.hex()}.code", "rb", opener=_opener(folder)) as file:
        checksum, body = file.read(_CHECKSUM_BYTES), file.read()
        if not _is_private(file.fileno()) or checksum != _checksum(key, body):
            return None
        with contextlib.suppress(OSError):  # A cache that is read-only still serves.
            os.utime(file.fileno())
    objects = []
    while body:
        end = _LENGTH_BYTES + int.from_bytes(body[:_LENGTH_BYTES])
        objects.append(body[_LENGTH_BYTES:end])
        body = body[end:]
    return objects


def _units(size: int) -> int:
    return -(-size // _UNIT)


def _write(folder: int, key: bytes, objects: Sequence[bytes]) -> None:
    body = b"".join(len(code).to_bytes(_LENGTH_BYTES) + code for code in objects)
    entry, limit = _checksum(key, body) + body, config.compilation_cache_max_size
    if len(entry) < config.persistent_cache_min_entry_size_bytes or 0 <= limit < _units(len(entry)) * _UNIT:
        return
    # The checksum does the work of an fsync, which would take longer than compiling a small program.
    temporary = f"{key.hex()}.{os.urandom(8).hex()}.unfinished"
    try:
        with open(temporary, "xb", opener=_opener(folder)) as file:
            file.write(entry)
        os.replace(temporary, f"{key.hex()}.code", src_dir_fd=folder, dst_dir_fd=folder)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary, dir_fd=folder)
        raise
    with open(_TALLY, "ab", buffering=0, opener=_opener(folder)) as tally:
        is_new = not tally.tell()
        tally.write(bytes(_units(len(entry))))
        if limit >= 0 and (is_new or tally.tell() * _UNIT > limit):
            tally.truncate(_evict(folder, limit // _UNIT))


def _evict(folder: int, limit: int) -> int:
    """If over `limit` units, drop the entries that were used longest ago until a quarter is free. Returns the rest."""
    entries = []
    for name in filter(_OURS.fullmatch, os.listdir(folder)):
        with contextlib.suppress(FileNotFoundError):
            status = os.stat(name, dir_fd=folder)
            entries.append((status.st_mtime_ns, name, _units(status.st_size)))
    held = sum(units for _, _, units in entries)
    goal = held if held <= limit else limit * 3 // 4
    for _, name, units in sorted(entries):
        if held > goal:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)
            held -= units
    return held
