"""Finding the image that a cell names, however it was written: with an old path, no ending or no leading zeros."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from urllib.parse import unquote

from modelyard.media.pictures import has_image_name

_NUMBER = re.compile(r"0*([0-9]+?)(\.0+)?")


def _slashed(name: str) -> str:
    parts = unicodedata.normalize("NFC", name).strip().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if has_image_name(name) else name


def _number(stem: str) -> str:
    return match[1] if (match := _NUMBER.fullmatch(stem)) else stem


# Ways to spell a file's own name, from the strictest.
_SPELLINGS: tuple[Callable[[str], str], ...] = (str, _stem, lambda name: _number(_stem(name)))


class Finder:
    def __init__(self, names: Sequence[str], splits: Sequence[str | None]) -> None:
        self._names, self._splits, self._used_splits = names, splits, set(splits)
        self._folders = {part for name in names for part in name.casefold().split("/")[:-1]}
        self._indexes: dict[int, dict[str, list[int]]] = {}

    def find(self, written: str, home: str = "", split: str | None = None) -> list[int]:
        """The images that it may mean. `home` is the table's folder, and `split` the one that the row is known for."""
        name = _slashed(written)
        found = self._find(name, home, split)
        if not found and ("%" in name or "?" in name):
            return self._find(unquote(name.partition("?")[0]), home, split)
        return found

    def _find(self, name: str, home: str, split: str | None) -> list[int]:
        *folders, last = name.casefold().split("/")
        for level, spell in enumerate(_SPELLINGS):
            index = self._index(level)
            # The longest ending of the path that some image has. It may not stop at a folder that the upload has.
            for start in range(max(0, len(folders) - 64), len(folders) + 1):
                rows = index.get("/".join([*folders[start:], spell(last)]), [])
                if start and folders[start - 1] in self._folders:
                    rows = [row for row in rows if self._names[row].count("/") == len(folders) - start]
                if split and split in self._used_splits:
                    rows = [row for row in rows if self._splits[row] in (split, None)]
                if rows:
                    return self._narrowed(rows, name, home)
        return []

    def _narrowed(self, rows: list[int], name: str, home: str) -> list[int]:
        tests: tuple[Callable[[str], bool], ...] = (
            lambda image: image == home + name,
            lambda image: image.startswith(home),
            lambda image: f"/{image}".endswith(f"/{name}"),
        )
        for test in tests:
            if len(rows) > 1:
                rows = [row for row in rows if test(self._names[row])] or rows
        return rows

    def _index(self, level: int) -> dict[str, list[int]]:
        """Each image under every ending of its path."""
        if level not in self._indexes:
            index = self._indexes[level] = defaultdict(list)
            for row, name in enumerate(self._names):
                *folders, last = name.casefold().split("/")
                last = _SPELLINGS[level](last)
                for start in range(len(folders) + 1):
                    index["/".join([*folders[start:], last])].append(row)
        return self._indexes[level]
