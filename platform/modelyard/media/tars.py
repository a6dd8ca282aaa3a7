"""Taking the files out of a tar. All headers are checked before anything is written."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from modelyard.media import compression, names
from modelyard.media.entries import Entry, Workroom
from modelyard.media.limits import MediaError
from modelyard.tables.wording import quote

# An empty entry with this extended header stands for a file that the reader has already.
STORED = "MODELYARD.sha256"

_HEADER_BYTES = 2**20
_DAMAGE = (tarfile.TarError, RecursionError, UnicodeError, OverflowError, IndexError, *compression.DAMAGE)


def is_tar(start: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(start[: tarfile.BLOCKSIZE], "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


class _Watched:
    """A file that bounds what `tarfile` reads as one entry's headers, which it holds in memory at any size."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self.seek, self.tell, self._file = file.seek, file.tell, file
        self.allowed: float = _HEADER_BYTES
        self.last = b""

    def read(self, size: int) -> bytes:
        self.allowed -= size
        if size < 0 or self.allowed < 0:
            raise tarfile.ReadError("an entry's header is too long")
        self.last = self._file.read(size)
        return self.last


def listing(path: Path, room: Workroom) -> list[str]:
    with _surveyed(path, room) as (_, wanted):
        return [name for _, name in wanted]


def unpack(path: Path, room: Workroom) -> list[Entry]:
    with _surveyed(path, room) as (archive, wanted):
        entries: list[Entry] = []
        for member, name in wanted:
            room.progress("unpacking", len(entries), len(wanted))
            entries.append(_take(archive, member, name, room))
        return entries


@contextmanager
def _surveyed(path: Path, room: Workroom) -> Iterator[tuple[tarfile.TarFile, list[tuple[tarfile.TarInfo, str]]]]:
    try:
        with compression.opened(path) as file:
            watched = _Watched(file)
            with tarfile.TarFile(fileobj=cast(IO[bytes], watched), encoding="utf-8") as archive:
                members = _survey(archive, watched, room)
                watched.allowed = float("inf")
                raw = [member.name.encode(errors="surrogateescape") for member in members]
                named = zip(members, map(names.checked, names.decode(raw, "cp1252")), strict=True)
                wanted = [(member, names.tidy(name)) for member, name in named if name and not names.is_litter(name)]
                yield archive, wanted
    except _DAMAGE as error:
        if compression.is_the_machines(error):
            raise
        raise MediaError(f"The tar is damaged or was cut short ({error}). Make or copy it again.") from error


def _survey(archive: tarfile.TarFile, watched: _Watched, room: Workroom) -> list[tarfile.TarInfo]:
    members: list[tarfile.TarInfo] = []
    while (member := archive.next()) is not None:
        watched.allowed = _HEADER_BYTES
        if member.name.isascii():
            names.checked(member.name)
        if not (member.isreg() or member.isdir()):
            what = "a link" if member.issym() or member.islnk() else "a device or a pipe"
            raise MediaError(
                f"The entry {quote(member.name, 200)} is {what}, so nothing was read. Make the tar again with "
                "ordinary files alone; --dereference and --hard-dereference copy what links lead to."
            )
        if member.size < 0:
            raise tarfile.ReadError("an entry's size is negative")
        room.budget.claim(member.size)
        room.progress("unpacking", 0, len(members))
        if member.isreg():
            member.pax_headers = {key: value for key, value in member.pax_headers.items() if key == STORED}
            members.append(member)
    # `tarfile` takes a damaged or missing header for the end, which would drop the rest silently.
    if watched.last != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("it has no proper end")
    if watched.read(_HEADER_BYTES // 2).strip(b"\0"):
        raise tarfile.ReadError("more follows its end")
    return members


def _take(archive: tarfile.TarFile, member: tarfile.TarInfo, name: str, room: Workroom) -> Entry:
    if (sha256 := member.pax_headers.get(STORED)) is None:
        with cast(IO[bytes], archive.extractfile(member)) as content:
            return room.keep(name, compression.chunks(content, member.size))
    if sha256 not in room.stored:
        raise MediaError(f"{quote(name, 200)} was not sent, and the latest version lacks it. Upload the files again.")
    room.budget.claim(room.stored[sha256].size, entries=0, packed=False)
    return replace(room.stored[sha256], name=name)
