"""Folders that a workload can write. A name in one may be a link to the site's secrets, or a FIFO that never ends."""

import contextlib
import errno
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO

_DEEPEST = 100


def open_file(name: str | Path, folder: int | None = None) -> IO[bytes]:
    """Raises OSError unless the last part of the name is a plain file."""
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{name} is not a plain file")
    return os.fdopen(descriptor, "rb")


def read_text(path: Path, most_bytes: int) -> str:
    """Empty unless it is a plain file."""
    try:
        with open_file(path) as file:
            return file.read(most_bytes).decode(errors="replace")
    except OSError:
        return ""


@contextlib.contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """An address of the socket that is at this path now, whatever takes its place. Raises OSError if none is."""
    if not hasattr(os, "O_PATH"):
        yield str(path)  # Not Linux, so there is no sandbox to leave.
        return
    descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        if not stat.S_ISSOCK(os.fstat(descriptor).st_mode):
            raise ConnectionRefusedError(f"{path.name} is not a socket")
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def walk(folder: Path) -> Iterator[tuple[Path, int, os.stat_result]]:
    """Each entry's relative path, a descriptor of its parent and its `lstat`, with a folder before its contents.

    It stays inside `folder` even while a workload swaps things for links. What vanishes meanwhile is left out.
    """
    return _walk(folder, None, Path())


def _walk(name: str | Path, parent: int | None, relative: Path) -> Iterator[tuple[Path, int, os.stat_result]]:
    # `os.fwalk` opens a name before it knows what it is, and would wait for ever on a FIFO.
    if len(relative.parts) > _DEEPEST:
        raise OSError(f"its folders are nested more than {_DEEPEST} deep")
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return
        raise
    try:
        for child in sorted(os.listdir(descriptor)):  # noqa: PTH208 - a descriptor is no path
            try:
                status = os.lstat(child, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            yield relative / child, descriptor, status
            if stat.S_ISDIR(status.st_mode):
                yield from _walk(child, descriptor, relative / child)
    finally:
        os.close(descriptor)


def disarm(folder: Path) -> list[Path]:
    """Leaves only folders, plain files and links to those within, and names the rest. Its writer must be dead."""
    folder.parent.chmod(0o700)
    if not _is_folder(folder):
        folder.unlink(missing_ok=True)
        folder.mkdir()
    folder.chmod(0o700)
    inside, removed = folder.resolve(), []
    for name, parent, status in walk(folder):
        if stat.S_ISDIR(status.st_mode):
            # One that cannot be listed would hide its links from this walk, but not from a reader who knows a name.
            os.chmod(name.name, 0o700, dir_fd=parent)
        elif stat.S_ISREG(status.st_mode):
            os.chmod(name.name, 0o600, dir_fd=parent)
        elif not ((target := Path(os.path.realpath(folder / name))).is_relative_to(inside) and target.is_file()):
            os.unlink(name.name, dir_fd=parent)
            removed.append(name)
    return removed


def hand_over(folder: Path, user: int, *, contents: bool = True) -> None:
    os.chown(folder, user, user)
    for name, parent, _ in walk(folder) if contents else ():
        os.chown(name.name, user, user, dir_fd=parent, follow_symlinks=False)


def remove(folder: Path) -> None:
    """Also when the workload has left folders without permissions, or nested beyond Python's recursion limit."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if _is_folder(folder):
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder.absolute()], stderr=subprocess.DEVNULL)


def _is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
