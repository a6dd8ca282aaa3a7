"""The files of an upload, wherever they came from."""

import hashlib
import itertools
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from modelyard.media import names
from modelyard.media.limits import Budget, MediaError
from modelyard.tables.wording import count, quote, quote_all

# A stage ("unpacking", "checking" or "reading"), how many files are done, and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, slots=True)
class Entry:
    """`name` is the user's, and is never used as a path. An entry with `damage` could not be taken out whole.

    One that is `known` is an image that was examined before, and its `path` need not exist.
    """

    name: str
    path: Path
    size: int
    sha256: str = ""
    damage: str = ""
    known: bool = False

    def hashed(self) -> "Entry":
        if self.sha256:
            return self
        try:
            with self.path.open("rb") as file:
                return replace(self, sha256=hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise MediaError(f"{quote(self.name, 200)} cannot be read: {error.strerror}.") from error

    def start(self, size: int) -> bytes:
        try:
            with self.path.open("rb") as file:
                return file.read(size)
        except OSError as error:
            raise MediaError(f"{quote(self.name, 200)} cannot be read: {error.strerror}.") from error


@dataclass
class Workroom:
    """What the steps of one reading share. Files are written only in `scratch`, under numbers."""

    scratch: Path
    budget: Budget
    progress: Progress = lambda stage, done, total: None
    # By digest, the files that an upload may name in place of sending them again.
    stored: Mapping[str, Entry] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def new_path(self) -> Path:
        return self.scratch / str(next(self._numbers))

    def keep(self, name: str, chunks: Iterable[bytes]) -> Entry:
        path, digest = self.new_path(), hashlib.sha256()
        with path.open("xb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
            return Entry(name, path, file.tell(), digest.hexdigest())


def in_order(entries: Iterable[Entry], warnings: list[str]) -> list[Entry]:
    """Sorted, so that the same files give the same dataset however they were packed. Of namesakes the last counts."""
    by_name: dict[str, Entry] = {}
    repeated = []
    for entry in entries:
        if entry.name in by_name:
            repeated.append(entry.name)
        by_name[entry.name] = entry
    if repeated:
        warnings.append(
            f"{count(len(repeated), 'name')} came twice, and the later file was kept: {quote_all(repeated)}."
        )
    return sorted(by_name.values(), key=lambda entry: names.natural(entry.name))


def unwrapped(entries: list[Entry]) -> tuple[list[str], list[Entry]]:
    """The folders that hold everything, and the entries without them."""
    wrappers = []
    for level in zip(*{tuple(entry.name.split("/")[:-1]) for entry in entries}, strict=False):
        if len(set(level)) > 1:
            break
        wrappers.append(level[0])
    length = sum(len(folder) + 1 for folder in wrappers)
    return wrappers, [replace(entry, name=entry.name[length:]) for entry in entries]


def of_files(paths: Iterable[Path], budget: Budget) -> list[Entry]:
    """Files that were chosen one by one."""
    found = []
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            raise MediaError(f"{path} cannot be read: {error.strerror}.") from error
        if not stat.S_ISREG(status.st_mode):
            raise MediaError(f"{path} is not an ordinary file.")
        budget.claim(status.st_size, packed=False)
        name = names.decode([os.fsencode(path.name)], "cp1252")[0]
        found.append(Entry(names.tidy(name), path, status.st_size))
    return found


def of_folder(folder: Path, budget: Budget) -> list[Entry]:
    """Named as in an archive of the folder, its own name first. Links are followed, unless they lead back up."""
    root = folder.resolve()
    try:
        found = list(_walk(root, os.fsencode(root.name.lstrip(".") or "folder"), (root,), budget))
    except OSError as error:
        raise MediaError(f"{quote(str(error.filename), 200)} cannot be read: {error.strerror}.") from error
    decoded = names.decode([name for name, _, _ in found], "cp1252")
    return [Entry(names.tidy(names.checked(name)), *rest[1:]) for name, rest in zip(decoded, found, strict=True)]


def _walk(folder: Path, prefix: bytes, above: tuple[Path, ...], budget: Budget) -> Iterator[tuple[bytes, Path, int]]:
    for path in folder.iterdir():
        if names.is_litter(path.name):
            continue
        name, status = prefix + b"/" + os.fsencode(path.name), path.stat()
        if stat.S_ISREG(status.st_mode):
            budget.claim(status.st_size, packed=False)
            yield name, path, status.st_size
        elif not stat.S_ISDIR(status.st_mode):
            raise MediaError(f"{quote(os.fsdecode(name), 200)} is a device, a pipe or a socket. Move it away.")
        elif (real := path.resolve()) not in above:
            budget.claim(0)
            names.checked(name.decode("ascii", "replace").replace("\\", "_"))
            yield from _walk(path, name, (*above, real), budget)
