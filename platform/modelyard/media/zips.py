"""Taking the files out of a zip. Every name and size is checked before the first byte is written."""

import bz2
import copy
import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from modelyard.media import compression, names
from modelyard.media.entries import Entry, Workroom
from modelyard.media.limits import Limits, MediaError
from modelyard.tables.wording import quote

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED, _UTF8 = 0x1, 0x800
_UNICODE_PATH = 0x7075
_TAIL = 2**16 + 200
_DAMAGE = (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error, OverflowError, *compression.DAMAGE)


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08"))


def opened(path: Path, limits: Limits) -> zipfile.ZipFile:
    _check_count(path, limits)
    try:
        return zipfile.ZipFile(path)
    except _DAMAGE as error:
        raise MediaError(f"The zip is damaged or was cut short ({error}). Make or copy it again.") from error


def listing(path: Path, room: Workroom) -> list[str]:
    with opened(path, room.budget.limits) as archive:
        return [name for _, name in _wanted(archive, room)]


def unpack(path: Path, room: Workroom) -> list[Entry]:
    with opened(path, room.budget.limits) as archive:
        wanted = _wanted(archive, room)
        entries: list[Entry] = []
        for member, name in wanted:
            room.progress("unpacking", len(entries), len(wanted))
            try:
                entries.append(room.keep(name, _content(archive, member)))
            except _DAMAGE as error:
                if compression.is_the_machines(error):
                    raise
                entries.append(Entry(name, room.keep(name, []).path, 0, damage="It is damaged inside the zip."))
        return entries


def _wanted(archive: zipfile.ZipFile, room: Workroom) -> list[tuple[zipfile.ZipInfo, str]]:
    wanted = []
    for member, written in zip(archive.infolist(), _names(archive.infolist()), strict=True):
        name = names.checked(written)
        if not name or written.endswith(("/", "\\")) or names.is_litter(name):
            room.budget.claim(0)
            continue
        _check(member, name)
        room.budget.claim(member.file_size)
        wanted.append((member, names.tidy(name)))
    return wanted


def _check_count(path: Path, limits: Limits) -> None:
    """`zipfile` builds its whole directory in memory, whatever count the file states. So the records are counted."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        start = file.seek(max(0, size - _TAIL))
        tail = file.read()
        end = tail.rfind(b"PK\x05\x06")
        if end < 0:
            return
        length = int.from_bytes(tail[end + 12 : end + 16], "little")
        if end >= 76 and tail[end - 76 : end - 72] == b"PK\x06\x06":
            end -= 76
            length = int.from_bytes(tail[end + 40 : end + 48], "little")
        length = min(length, start + end)
        file.seek(start + end - length)
        records = 0
        for chunk in compression.chunks(file, length):
            records += chunk.count(b"PK\x01\x02")
            limits.check_entries(records)


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    stated = [member.orig_filename if member.flag_bits & _UTF8 else _unicode_path(member) for member in members]
    raw = [member.orig_filename.encode("cp437") for member, name in zip(members, stated, strict=True) if name is None]
    guessed = iter(names.decode(raw, "cp437"))
    return [next(guessed) if name is None else name for name in stated]


def _unicode_path(member: zipfile.ZipInfo) -> str | None:
    """The UTF-8 name that WinRAR and others add beside the one in the system's encoding."""
    extra = member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(member.orig_filename.encode("cp437"))):
            return extra[9 : 4 + size].decode(errors="replace") or None
        extra = extra[4 + size :]
    return None


def _check(member: zipfile.ZipInfo, name: str) -> None:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise MediaError(f"The entry {quote(name, 200)} is a link, so nothing was read. Zip the file that it leads to.")
    if member.flag_bits & _ENCRYPTED:
        raise MediaError("The zip is protected by a password. Make it again without one.")
    if member.compress_type not in _METHODS:
        method = zipfile.compressor_names.get(member.compress_type, member.compress_type)  # type: ignore[attr-defined]
        raise MediaError(f"The zip is compressed with {method}, which cannot be read. Use Deflate, or send the folder.")


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """`zipfile` bounds only what Deflate makes of one read. LZMA is read in small steps, and bzip2 apart from it."""
    if member.compress_type != zipfile.ZIP_BZIP2:
        step = 4096 if member.compress_type == zipfile.ZIP_LZMA else compression.CHUNK
        with archive.open(member) as file:
            yield from compression.chunks(file, member.file_size, step)
        return
    raw = copy.copy(member)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
    del raw.CRC
    with archive.open(raw) as packed, bz2.BZ2File(packed) as unpacked:
        yield from compression.chunks(unpacked, member.file_size)
