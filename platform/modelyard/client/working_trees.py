"""What git knows about a folder on this machine."""

import os
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from modelyard.client.api import Json


@dataclass(frozen=True)
class WorkingTree:
    folder: Path

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        """None without git, outside a repository, and in a folder that its repository ignores."""
        tree = cls(folder)
        prefix = tree._ask("rev-parse", "--show-prefix")
        if prefix is None or (prefix and tree._ask("check-ignore", "--quiet", ".") is not None):
            return None
        return tree

    def ignored(self) -> set[str]:
        """By all of git's rules, but for files that it tracks all the same. A folder stands for its contents."""
        listed = self._ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ""
        return {path.removesuffix("/") for path in listed.split("\0")}

    def facts(self, paths: Collection[str], *, whole: bool) -> Json:
        """The commit, and whether these files differ from it. Of a `whole` folder, a missing file counts too."""
        commit = self._ask("rev-parse", "--verify", "--quiet", "HEAD")
        changed = self._ask("diff", "-z", "--name-only", "--relative", "--no-renames", "--no-ext-diff", "HEAD", "--")
        untracked = self._ask("ls-files", "-z", "--others", "--exclude-standard")
        if commit is None or changed is None or untracked is None:
            return {}
        # A repository within this one is listed as a folder.
        new = [path for path in untracked.split("\0") if path in paths or (whole and path.endswith("/"))]
        edited = [path for path in changed.split("\0") if path and (whole or path in paths)]
        branch = self._ask("symbolic-ref", "--quiet", "--short", "HEAD") or ""
        origin = self._ask("remote", "get-url", "origin") or ""
        return {"commit": commit, "dirty": bool(new or edited), "ref": branch[:255], "repository": _public(origin)}

    def _ask(self, *words: str) -> str | None:
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
        try:
            ended = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError:
            return None
        return None if ended.returncode else os.fsdecode(ended.stdout).removesuffix("\n")


def _public(address: str) -> str:
    """A token in it does not leave this machine."""
    scheme, separator, rest = address.partition("://")
    return (f"{scheme}://{rest.rpartition('@')[2]}" if separator else address)[:1000]
