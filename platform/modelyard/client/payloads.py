"""What an upload sends: a file, or a folder as a tar file that is never written anywhere."""

import hashlib
import os
import tarfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from modelyard.client.errors import ModelyardError

_READ = 2**20
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".json", ".jsonl")
_TAR_END = bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class Payload:
    filename: str
    size: int
    fingerprint: str
    """The same for as long as the files' names, sizes and times are."""
    blocks: Callable[[], Iterator[bytes]]

    def chunks(self, size: int) -> Iterator[bytes]:
        held = bytearray()
        for block in self.blocks():
            held += block
            while len(held) >= size:
                yield bytes(held[:size])
                del held[:size]
        if held:
            yield bytes(held)


def payload_of(path: Path) -> Payload:
    try:
        if not path.is_file():
            content = path.read_bytes()  # A pipe has no size until it has been read.
            return Payload(readable(path.name), len(content), "", lambda: iter([content]))
        status = path.stat()
    except OSError as error:
        raise _unreadable(Path(error.filename or path), error) from error
    return Payload(readable(path.name), status.st_size, str(status.st_mtime_ns), lambda: read(path, status.st_size))


def may_hold_images(path: Path) -> bool:
    """False for what is surely a table, so that reading one loads no library for images."""
    return path.is_dir() or (path.is_file() and path.suffix.lower() not in _TABLES)


def readable(name: str) -> str:
    """A file's name as valid text, whatever its bytes were."""
    return os.fsencode(name).decode(errors="replace")


def tar_of(name: str, members: Iterable[tuple[str, Path, dict[str, str]]]) -> Payload:
    """Each member is a name, a file, and extended headers. One that has such headers is sent without its content."""
    entries: list[tuple[bytes, Path, int]] = []
    size, fingerprint = len(_TAR_END), hashlib.sha256()
    for inner, path, headers in members:
        try:
            status = path.stat()
        except OSError as error:
            raise _unreadable(path, error) from error
        member = tarfile.TarInfo(inner)
        member.size, member.pax_headers = 0 if headers else status.st_size, headers
        header = member.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")
        entries.append((header, path, member.size))
        size += len(header) + member.size + len(_padding(member.size))
        fingerprint.update(header + str(status.st_mtime_ns).encode())

    def blocks() -> Iterator[bytes]:
        for header, path, length in entries:
            yield header
            if length:
                yield from read(path, length)
                yield _padding(length)
        yield _TAR_END

    return Payload(f"{name}.tar", size, fingerprint.hexdigest(), blocks)


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)


def read(path: Path, size: int) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while size and (block := file.read(min(size, _READ))):
                size -= len(block)
                yield block
            changed = size or file.read(1)
    except OSError as error:
        raise _unreadable(path, error) from error
    if changed:
        raise ModelyardError(f"{path} changed while it was being uploaded. Try again once it is complete.")


def _unreadable(path: Path, error: OSError) -> ModelyardError:
    return ModelyardError(f"{path} cannot be read: {error.strerror}.")
