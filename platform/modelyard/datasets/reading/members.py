"""The files in a folder or a tar archive, for when one of them is a table."""

import tarfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from modelyard.datasets.reading.contract import Unreadable
from modelyard.media import compression
from modelyard.tables.formats.content import HARMLESS_BYTES

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


class Member(NamedTuple):
    size: int
    open: Callable[[], IO[bytes]]


def has_members(source: Path) -> bool:
    if source.is_dir():
        return True
    start = compression.start_of(source)
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start


@contextmanager
def opened(source: Path, limits: Mapping[str, int]) -> Iterator[dict[str, Member]]:
    """The files by name. Hidden files, links and what file managers leave behind are not among them."""
    if source.is_dir():
        paths = {path.relative_to(source).as_posix(): path for path in source.rglob("*") if path.is_file()}
        files = {name: Member(path.stat().st_size, partial(_open, path)) for name, path in paths.items()}
        yield _wanted(files)
        return
    try:
        with tarfile.open(source, errors="replace") as archive:
            entries = [entry for entry in _checked(archive, source.stat().st_size, limits) if entry.isfile()]
            yield _wanted({entry.name: Member(entry.size, partial(_extract, archive, entry)) for entry in entries})
    except (tarfile.TarError, *compression.DAMAGE) as error:
        if compression.is_the_machines(error):
            raise
        raise Unreadable(f"The archive is damaged or incomplete ({error}).") from error


def _checked(archive: tarfile.TarFile, packed: int, limits: Mapping[str, int]) -> Iterator[tarfile.TarInfo]:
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
        if size > max(HARMLESS_BYTES, packed * limits["expansion"]):
            raise Unreadable(
                f"The archive unpacks to over {limits['expansion']:,} times its size, which is the limit. "
                "A site's admin can raise MODELYARD_MAX_EXPANSION."
            )
        yield entry


def _wanted(files: dict[str, Member]) -> dict[str, Member]:
    return {name: files[name] for name in sorted(files) if _is_wanted(name)}


def _is_wanted(name: str) -> bool:
    return not any(part.startswith(".") or part.lower() in _LITTER for part in PurePosixPath(name).parts)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _extract(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    content = archive.extractfile(entry)
    assert content is not None
    return content
