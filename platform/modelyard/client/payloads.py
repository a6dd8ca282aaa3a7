"""What an upload sends: a file, or a folder as a tar file that is never written anywhere."""

import hashlib
import os
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from modelyard.client.errors import ModelyardError

_READ = 2**20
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
        if path.is_dir():
            return _folder(path)
        if not path.is_file():
            content = path.read_bytes()  # A pipe has no size until it has been read.
            return Payload(readable(path.name), len(content), "", lambda: iter([content]))
        status = path.stat()
    except OSError as error:
        raise _unreadable(Path(error.filename or path), error) from error
    return Payload(readable(path.name), status.st_size, str(status.st_mtime_ns), lambda: _read(path, status.st_size))


def readable(name: str) -> str:
    """A file's name as valid text, whatever its bytes were."""
    return os.fsencode(name).decode(errors="replace")


def _folder(folder: Path) -> Payload:
    name, fingerprint = Path(os.path.abspath(folder)).name, hashlib.sha256()  # noqa: PTH100 - keeps a link's own name
    entries: list[tuple[str, Path, int]] = []
    size = len(_TAR_END)
    for path in _files_in(folder, ()):
        status, inner = path.stat(), f"{name}/{path.relative_to(folder).as_posix()}"
        entries.append((inner, path, status.st_size))
        size += len(_header(inner, status.st_size)) + status.st_size + len(_padding(status.st_size))
        fingerprint.update(os.fsencode(f"{inner}\0{status.st_size}\0{status.st_mtime_ns}\0"))
    if not entries:
        raise ModelyardError(f"{folder} holds no files.")

    def blocks() -> Iterator[bytes]:
        for inner, path, length in entries:
            yield _header(inner, length)
            yield from _read(path, length)
            yield _padding(length)
        yield _TAR_END

    return Payload(f"{readable(name)}.tar", size, fingerprint.hexdigest(), blocks)


def _files_in(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, except one that leads back to a folder that it is in."""
    if (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from _files_in(path, (*above, real))
        elif path.is_file():
            yield path


def _header(name: str, size: int) -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size = size
    return entry.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)


def _read(path: Path, size: int) -> Iterator[bytes]:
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
