"""What a folder's .gitignore files leave out, where the folder is no part of a repository for git to ask."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pathspec import GitIgnoreSpec

FILE_NAME = ".gitignore"
# No name holds it, so no pattern can match the end of a path by accident.
_END = "\0"


class Patterns:
    """Those of a folder and of the folders above it. The caller does not enter a folder that is ignored."""

    def __init__(self, rules: Iterable[tuple[str, bool, bool, GitIgnoreSpec]] = ()) -> None:
        self._rules = tuple(rules)

    def within(self, folder: Path, prefix: str) -> Self:
        """With those of `folder` added, whose files' paths start with `prefix`."""
        try:
            # As text, since an editor on Windows may have saved it with a mark and other line ends.
            lines = (folder / FILE_NAME).read_text("utf-8-sig", "surrogateescape").split("\n")
        except OSError:
            return self
        return type(self)([*self._rules, *filter(None, (_rule(line, prefix) for line in lines))])

    def ignore(self, path: str, is_folder: bool) -> bool:
        for prefix, ignores, only_folders, spec in reversed(self._rules):
            if (is_folder or not only_folders) and spec.match_file(f"{path.removeprefix(prefix)}/{_END}"):
                return ignores
        return False


def _rule(line: str, prefix: str) -> tuple[str, bool, bool, GitIgnoreSpec] | None:
    """pathspec also matches all that lies under a match, which git leaves to later patterns. `_END` rules that out."""
    trimmed = line.rstrip(" ")
    pattern = f"{trimmed} " if trimmed.endswith("\\") and trimmed != line else trimmed
    ignores, only_folders = not pattern.startswith("!"), pattern.endswith("/")
    pattern = pattern.removeprefix("!").removesuffix("/")
    if line.startswith("#") or not pattern:
        return None
    anchored = f"/{pattern.removeprefix('/')}" if "/" in pattern else f"**/{pattern}"
    # At the end, ** stands for at least one name.
    anchored += "/*" if anchored.endswith("/**") else ""
    try:
        return prefix, ignores, only_folders, GitIgnoreSpec.from_lines([f"{anchored}/{_END}"])
    except ValueError:
        return None  # As in git, a malformed pattern matches nothing.
