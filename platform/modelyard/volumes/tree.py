"""Reading a folder that users' code fills, perhaps at this very moment.

Each name is opened relative to its parent's descriptor and is never followed, so a link cannot lead out of the folder
however late it appears.
"""

import contextlib
import errno
import heapq
import os
import stat
import time
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.sandbox import untrusted

BLOCK = 2**20
MOST_EXAMINED = 200_000
MOST_PACKED = 500_000
# In all the paths of one listing or zip, which are held in the agent's memory.
MOST_CHARACTERS = 2**26

_DEEPEST = 100
_SHARED_IN_A_SANDBOX = "/run/modelyard/shared"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_TYPES = {stat.S_IFDIR: "folder", stat.S_IFREG: "file", stat.S_IFLNK: "link"}
_LAST_MOMENT = 4_102_444_800  # 2100. A file may claim any time, and neither a zip nor a datetime holds them all.
_FIRST_MOMENT = 315_619_200  # 1980.

Parts = tuple[str, ...]
Walk = Iterator[tuple[Parts, int, os.DirEntry[str]]]


class _TooMany(OSError):
    """If a folder grows past the limits while it is packed, the download breaks off."""


def listing(root: Path, path: str, *, search: str, hidden: bool, offset: int, limit: int) -> dict[str, Any]:
    """What is at `path`, and a page of what it holds, folders first. A search also looks in the folders below."""
    parts, wanted = _parts(path), search.casefold()
    with _parent(root, parts) as (parent, name):
        entry = _describe(parts, parent, name)
        if entry["type"] != "folder":
            return {"entry": entry, "items": [], "count": 0, "partial": False}
        with _opened(name, parent) as folder:
            found, partial = [], False
            try:
                for below, _, each in _at_most(MOST_EXAMINED, _walk(folder, (), hidden=hidden, deep=bool(search))):
                    if wanted in _text(each.name).casefold():
                        found.append((not each.is_dir(follow_symlinks=False), _text("/".join(below)).casefold(), below))
            except _TooMany:
                partial = True
    items = []
    for *_, below in heapq.nsmallest(offset + limit, found)[offset:]:
        with contextlib.suppress(NotFound, Conflict), _parent(root, (*parts, *below)) as (parent, name):
            items.append(_describe((*parts, *below), parent, name))
    return {"entry": entry, "items": items, "count": len(found), "partial": partial}


def open_file(root: Path, path: str) -> IO[bytes]:
    with _parent(root, parts := _parts(path)) as (parent, name):
        match _describe(parts, parent, name)["type"]:
            case "file":
                return untrusted.open_file(name, parent)
            case "folder":
                raise Invalid(f'"{path or "/"}" is a folder. It can be downloaded as a zip.')
            case "link":
                raise Invalid(f'"{path}" is a link, which is not followed. Ask for what it leads to.')
            case _:
                raise Invalid(f'"{path}" is not an ordinary file.')


@contextlib.contextmanager
def open_folder(root: Path, path: str) -> Iterator[int]:
    with _parent(root, parts := _parts(path)) as (parent, name):
        if _describe(parts, parent, name)["type"] != "folder":
            raise Invalid(f'"{path}" is not a folder.')
        descriptor = os.open(name, _FOLDER, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def blocks(file: IO[bytes], size: int) -> Iterator[bytes]:
    """At most `size` bytes, or a file that is being added to might never end."""
    while size and (block := file.read(min(size, BLOCK))):
        size -= len(block)
        yield block


def require_packable(folder: int, left_out: Collection[str]) -> None:
    try:
        for _ in _at_most(MOST_PACKED, _walk(folder, (), hidden=True, deep=True, left_out=left_out)):
            pass
    except _TooMany:
        raise Invalid(
            f"One zip cannot hold over {MOST_PACKED:,} names, or paths of such length. Download a folder further down."
        ) from None


def pack(folder: int, sink: IO[bytes], left_out: Collection[str]) -> None:
    """Writes a zip. Whatever cannot go in, such as a link, is named in a last file."""
    missing: list[str] = []
    with zipfile.ZipFile(sink, "w") as archive:
        seen = _walk(folder, (), hidden=True, deep=True, left_out=left_out, closed=missing)
        for parts, parent, each in _at_most(MOST_PACKED, seen):
            name = _text("/".join(parts))
            if each.is_dir(follow_symlinks=False):
                archive.mkdir(name, 0o755)
                continue
            try:
                if not each.is_file(follow_symlinks=False):
                    # A home's link to the shared folder holds nothing that anyone would miss.
                    if each.is_symlink() and os.readlink(each.name, dir_fd=parent) == _SHARED_IN_A_SANDBOX:
                        continue
                    raise OSError
                file = untrusted.open_file(each.name, parent)
            except OSError:
                missing.append(name)
                continue
            with file:
                status = os.fstat(file.fileno())
                member = zipfile.ZipInfo(name, time.gmtime(_moment(status))[:6])
                member.external_attr = (0o100755 if status.st_mode & 0o100 else 0o100644) << 16
                member.file_size = status.st_size
                with archive.open(member, "w") as packed:
                    packed.writelines(blocks(file, status.st_size))
        if missing:
            heading = "These are links, or are not ordinary files, or could not be read:"
            archive.writestr("LEFT OUT OF THIS ZIP.txt", "\n".join([heading, "", *missing, ""]))


def size_on_disk(root: Path) -> int:
    total, linked = 0, set()
    with _opened(root, None) as folder:
        for _, _, each in _walk(folder, (), hidden=True, deep=True):
            with contextlib.suppress(OSError):
                status = each.stat(follow_symlinks=False)
                if stat.S_ISREG(status.st_mode) and status.st_ino not in linked:
                    total += min(status.st_size, max(status.st_blocks, 1) * 512)
                    linked.update([status.st_ino] * (status.st_nlink > 1))
    return total


def _parts(path: str) -> Parts:
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    if ".." in parts:
        raise Invalid('A path starts at the top of the folder, and cannot hold "..".')
    return parts


@contextlib.contextmanager
def _parent(root: Path, parts: Parts) -> Iterator[tuple[int, str]]:
    """A descriptor of the folder that holds the path's last name, and that name. It words the errors within."""
    path = _text("/".join(parts))
    if not root.is_dir():
        raise Conflict(f"The folder is missing from {root.parent}. A site admin can put it back there.")
    descriptor, name = os.open(root.parent, os.O_RDONLY | os.O_DIRECTORY), root.name
    try:
        for part in parts:
            above, descriptor = descriptor, os.open(name, _FOLDER, dir_fd=descriptor)
            os.close(above)
            name = _stored_name(descriptor, part)
        yield descriptor, name
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENAMETOOLONG):
            raise NotFound(f'There is no file or folder "{path}".') from error
        if error.errno in (errno.ENOTDIR, errno.ELOOP):
            raise NotFound(f'There is no "{path}": a part of that path is a file, or a link.') from error
        raise Conflict(f'"{path or "/"}" cannot be read: {error.strerror or "it is not an ordinary file"}.') from error
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _opened(name: str | Path, parent: int | None) -> Iterator[int]:
    descriptor = os.open(name, _FOLDER, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _stored_name(folder: int, name: str) -> str:
    """A name that is not UTF-8 is known by the text that it is listed as."""
    if "\ufffd" not in name:
        return name
    with os.scandir(folder) as entries:
        return next((each.name for each in entries if _text(each.name) == name), name)


def _walk(
    folder: int,
    above: Parts,
    *,
    hidden: bool,
    deep: bool,
    left_out: Collection[str] = (),
    closed: list[str] | None = None,
) -> Walk:
    """Folders that cannot be entered are added to `closed`."""
    with os.scandir(folder) as entries:
        for each in entries:
            parts = (*above, each.name)
            if (each.name.startswith(".") and not hidden) or (not above and each.name in left_out):
                continue
            yield parts, folder, each
            if not (deep and each.is_dir(follow_symlinks=False)):
                continue
            with contextlib.ExitStack() as stack:
                try:
                    inner = stack.enter_context(_opened(each.name, folder)) if len(parts) < _DEEPEST else None
                except OSError:
                    inner = None
                if inner is not None:
                    yield from _walk(inner, parts, hidden=hidden, deep=True, closed=closed)
                elif closed is not None:
                    closed.append(_text("/".join(parts)) + "/")


def _at_most(names: int, walk: Walk) -> Walk:
    characters = 0
    for count, step in enumerate(walk, 1):
        characters += sum(map(len, step[0]))
        if count > names or characters > MOST_CHARACTERS:
            raise _TooMany
        yield step


def _describe(parts: Parts, parent: int, name: str) -> dict[str, Any]:
    status = os.lstat(name, dir_fd=parent)
    kind = _TYPES.get(stat.S_IFMT(status.st_mode), "other")
    return {
        "path": _text("/".join(parts)),
        "name": _text(parts[-1]) if parts else "",
        "type": kind,
        "size": status.st_size if kind == "file" else None,
        "modified_at": _moment(status),
        "target": _text(os.readlink(name, dir_fd=parent)) if kind == "link" else None,
    }


def _moment(status: os.stat_result) -> float:
    return min(max(status.st_mtime, _FIRST_MOMENT), _LAST_MOMENT)


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
