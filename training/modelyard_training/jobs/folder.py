"""Reading a folder that a user's code has filled, without being led out of it."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from modelyard_training.jobs import paths

# Each entry is opened relative to its parent's descriptor, so swapping a part of its path for a link gains nothing.
# Opening a named pipe would otherwise wait for a writer.
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


class Found(NamedTuple):
    path: str
    size: int
    content: IO[bytes]
    """Open until the next entry is asked for."""


class Skipped(NamedTuple):
    path: str
    reason: str


def walk(folder: Path, passes_over: Callable[[str], bool] = lambda path: False) -> Iterator[Found | Skipped]:
    """The ordinary files under `folder`, by name, and whatever else lies there."""
    if os.path.lexists(folder):
        yield from _visit(str(folder), None, (), passes_over)


def _visit(
    name: str, parent: int | None, parts: tuple[str, ...], passes_over: Callable[[str], bool]
) -> Iterator[Found | Skipped]:
    path = "/".join(parts) or "."
    if parts and passes_over(path):
        return
    if not path.isprintable():
        yield Skipped(ascii(path)[1:-1], "its name is not printable text")
        return
    if len(parts) > paths.DEEPEST or len(path.encode()) > paths.LONGEST:
        yield Skipped(path[:100], "its path is too long")
        return
    try:
        kind = stat.S_IFMT(os.lstat(name, dir_fd=parent).st_mode)
        if kind not in (stat.S_IFDIR, stat.S_IFREG):
            yield Skipped(path, "it is a link" if kind == stat.S_IFLNK else "it is not an ordinary file")
            return
        descriptor = os.open(name, _FLAGS, dir_fd=parent)
    except OSError as error:
        yield Skipped(path, f"it cannot be read ({error.strerror})")
        return
    try:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            for child in sorted(os.listdir(descriptor)):  # noqa: PTH208 - a descriptor is no path
                yield from _visit(child, descriptor, (*parts, child), passes_over)
        elif stat.S_ISREG(status.st_mode) and parts:
            with os.fdopen(descriptor, "rb", closefd=False) as content:
                yield Found(path, status.st_size, content)
    finally:
        os.close(descriptor)
