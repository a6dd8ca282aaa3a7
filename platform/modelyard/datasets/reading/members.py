"""The files in a folder or a tar archive, for when one of them is a table."""

import gzip
import tarfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from modelyard.datasets.reading.contract import Unreadable

Members = dict[str, Callable[[], IO[bytes]]]

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


def has_members(source: Path) -> bool:
    if source.is_dir():
        return True
    with source.open("rb") as file:
        start = file.read(512)
        if start.startswith(b"\x1f\x8b"):
            file.seek(0)
            try:
                start = gzip.GzipFile(fileobj=file).read(512)
            except (OSError, EOFError, zlib.error):
                return False
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start


@contextmanager
def opened(source: Path, limits: Mapping[str, int]) -> Iterator[Members]:
    """What opens each file, by name. Hidden files, links and what file managers leave behind are not among them."""
    if source.is_dir():
        paths = {path.relative_to(source).as_posix(): path for path in source.rglob("*") if path.is_file()}
        yield {name: partial(_open, path) for name, path in sorted(paths.items()) if _is_wanted(name)}
        return
    try:
        with tarfile.open(source, errors="replace") as archive:
            entries = {entry.name: entry for entry in _checked(archive, limits) if entry.isfile()}
            yield {name: partial(_extract, archive, entries[name]) for name in sorted(entries) if _is_wanted(name)}
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Unreadable(f"The archive is damaged or incomplete ({error}).") from error


def _checked(archive: tarfile.TarFile, limits: Mapping[str, int]) -> Iterator[tarfile.TarInfo]:
    """Each entry is judged by its header, before its bytes are unpacked on the way to the next."""
    size = 0
    for count, entry in enumerate(archive, 1):
        size += entry.size
        if entry.name.startswith("/") or ".." in PurePosixPath(entry.name.replace("\\", "/")).parts:
            raise Unreadable(f'The archive has an entry that points outside its folder: "{entry.name[:200]}".')
        if count > limits["archive_entries"]:
            raise Unreadable(
                f"The archive has over {limits['archive_entries']:,} entries, which is the limit. "
                "A site's admin can raise MODELYARD_MAX_ARCHIVE_ENTRIES."
            )
        if size > limits["unpacked_bytes"]:
            raise Unreadable(
                f"The archive unpacks to over {limits['unpacked_bytes'] / 2**20:,g} MB, which is the limit. "
                "A site's admin can raise MODELYARD_MAX_UNPACKED_MB."
            )
        yield entry


def _is_wanted(name: str) -> bool:
    return not any(part.startswith(".") or part.lower() in _LITTER for part in PurePosixPath(name).parts)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _extract(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    content = archive.extractfile(entry)
    assert content is not None
    return content
