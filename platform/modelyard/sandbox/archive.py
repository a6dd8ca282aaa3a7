"""A workload's folder as a tar file, which may be made while the workload runs."""

import contextlib
import os
import shutil
import stat
import tarfile
from pathlib import Path
from typing import IO, NamedTuple

from modelyard.sandbox import untrusted

_BUFFER = 2**20


class Entry(NamedTuple):
    inode: int
    size: int
    modified_ns: int


Listing = dict[Path, Entry]


class Changed(Exception):
    """The folder was written to while it was copied, so the copy may hold half a file, or files of two moments."""


def listing(folder: Path) -> Listing:
    return {name: _entry(status) for name, _, status in untrusted.walk(folder)}


def pack(folder: Path, expected: Listing, destination: IO[bytes]) -> None:
    """Copies the folders, files and links of an earlier `listing`, or raises Changed. No link is followed."""
    left = set(expected)
    with tarfile.open(fileobj=destination, mode="w", copybufsize=_BUFFER) as archive:  # type: ignore[call-overload]
        for name, parent, status in untrusted.walk(folder):
            if name not in left:
                continue
            left.remove(name)
            member = tarfile.TarInfo(str(name))
            member.mode, member.mtime = status.st_mode & 0o777, status.st_mtime
            if stat.S_ISDIR(status.st_mode):
                member.type = tarfile.DIRTYPE
                archive.addfile(member)
            elif stat.S_ISLNK(status.st_mode):
                member.type, member.linkname = tarfile.SYMTYPE, os.readlink(name.name, dir_fd=parent)
                archive.addfile(member)
            elif stat.S_ISREG(status.st_mode):
                _add_file(archive, member, parent, expected[name])
    if left:
        raise Changed


def _add_file(archive: tarfile.TarFile, member: tarfile.TarInfo, parent: int, expected: Entry) -> None:
    member.size = expected.size
    try:
        file = untrusted.open_file(Path(member.name).name, parent)
    except FileNotFoundError:
        raise Changed from None
    with file:
        try:
            archive.addfile(member, file)
        finally:
            if _entry(os.fstat(file.fileno())) != expected:
                raise Changed


def unpack(source: IO[bytes], folder: Path) -> None:
    """For what `pack` wrote. Links are made last, so that nothing is written through one."""
    links = []
    with tarfile.open(fileobj=source, mode="r|", bufsize=_BUFFER) as archive:
        for member in archive:
            path = folder / member.name
            if member.isdir():
                path.mkdir()
            elif member.issym():
                links.append((path, member.linkname))
            elif content := archive.extractfile(member):
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file, _BUFFER)
                path.chmod(member.mode | 0o600)
                # Scripts often resume from the newest file.
                os.utime(path, (member.mtime, member.mtime))
    for path, target in links:
        if path.parent.resolve().is_relative_to(folder.resolve()):
            with contextlib.suppress(FileExistsError):
                path.symlink_to(target)


def _entry(status: os.stat_result) -> Entry:
    if stat.S_ISDIR(status.st_mode):
        return Entry(status.st_ino, 0, 0)
    return Entry(status.st_ino, status.st_size, status.st_mtime_ns)
