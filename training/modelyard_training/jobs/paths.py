"""The paths within a job's working folder that users may name. Free of Django."""

import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

DEEPEST = 32
LONGEST = 980  # An output's path may gain a worker's folder and a number, and must fit in 1,000.
_LONGEST_PART = 255


def checked(path: str) -> str:
    """Raises ValueError for one that leaves the folder, or that a file system or a page could not hold."""
    parts = path.split("/")
    if any(part in ("", ".", "..") for part in parts):
        raise ValueError(f'"{path[:200]}" should be a path inside the folder, such as src/train.py')
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
        raise ValueError(f"the path {path[:200]!a} holds a control character, or is not valid text")
    if len(parts) > DEEPEST or len(path.encode()) > LONGEST or any(len(p.encode()) > _LONGEST_PART for p in parts):
        raise ValueError(f'the path "{path[:100]}…" is too long')
    return path


def typed(path: str) -> str:
    """As people type one: ./data/ is data."""
    return checked(path.removeprefix("./").removesuffix("/"))


def clash(paths: Iterable[str]) -> str | None:
    """A path that comes twice, or that is also the folder of another."""
    seen: set[str] = set()
    folders: set[str] = set()
    for path in paths:
        if path in seen:
            return path
        seen.add(path)
        folders.update(map(str, PurePosixPath(path).parents))
    return min(seen & folders, default=None)
