"""Which files of this machine are a job's code: a folder without what it ignores, or a script and what it imports."""

import ast
import json
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from modelyard.client.errors import ModelyardError
from modelyard.client.ignoring import Patterns
from modelyard.client.working_trees import WorkingTree

_NEVER = frozenset({".git", "__pycache__", ".ipynb_checkpoints", ".DS_Store"})
_MOST_NAMED = 3
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


class Limits(NamedTuple):
    files: int
    bytes: int


class CodeFile(NamedTuple):
    path: str
    source: Path
    size: int
    executable: bool


@dataclass
class Listing:
    root: Path
    limits: Limits
    files: list[CodeFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, path: str, source: Path) -> None:
        status = source.stat()
        executable = os.name == "posix" and bool(status.st_mode & 0o100)
        self.files.append(CodeFile(path, source, status.st_size, executable))
        self.size += status.st_size
        if len(self.files) > self.limits.files:
            raise self._too_large(f"more than {self.limits.files:,} files", lambda file: 1)
        if self.size > self.limits.bytes:
            raise self._too_large(f"more than {self.limits.bytes / 2**20:,g} MB", lambda file: file.size)

    def _too_large(self, amount: str, weight: Callable[[CodeFile], int]) -> ModelyardError:
        totals: dict[str, int] = {}
        for file in self.files:
            top = "".join(file.path.partition("/")[:2])
            totals[top] = totals.get(top, 0) + weight(file)
        heaviest = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_NAMED]
        return ModelyardError(
            f"{self.root} has {amount}, the most for a job's code. The largest parts are {', '.join(heaviest)}. "
            "List data in .gitignore, and upload it as a dataset."
        )


def of_folder(root: Path, limits: Limits, *, ignoring: bool = True) -> Listing:
    """A link is replaced by what it leads to, if that lies in the folder. Nothing outside the folder is ever taken."""
    listing = Listing(root, limits)
    _fill(listing, _Walk(listing, ignoring).files())
    if not listing.files:
        raise ModelyardError(f"{root} has no files" + (" that its .gitignore does not leave out." if ignoring else "."))
    for file in listing.files:
        if file.source.name == ".env":
            listing.warnings.append(
                f"{file.path} is part of the code, which the whole project can read. Secrets are safer."
            )
    return listing


def of_script(script: Path, limits: Limits) -> Listing:
    """The script or notebook, with the modules and packages beside it that it imports, and those that they import."""
    listing, root = Listing(script, limits), script.parent
    _fill(listing, iter([(script.name, script)]))
    seen = {script.name.removesuffix(".py")}
    for file in listing.files:  # It grows meanwhile.
        for name in sorted(_imports(file.source) - seen):
            seen.add(name)
            is_package = (root / name).is_dir() and any((root / name).glob("*.py"))
            if is_package or (root / f"{name}.py").is_file():
                found = list(_Walk(listing, ignoring=True, root=root, only={name, f"{name}.py"}).files())
                if not found:
                    listing.warnings.append(f"{file.path} imports {name}, which was left out.")
                _fill(listing, iter(found))
    return listing


def _fill(listing: Listing, found: Iterator[tuple[str, Path]]) -> None:
    try:
        for path, source in found:
            listing.add(path, source)
    except OSError as error:
        raise ModelyardError(f"{error.filename} cannot be read: {error.strerror}.") from error


def _python_in(file: Path) -> list[str | bytes]:
    """A notebook's cells are taken without their magics and shell commands."""
    try:
        if file.suffix != ".ipynb":
            return [file.read_bytes()] if file.suffix == ".py" else []
        cells = [cell for cell in json.loads(file.read_bytes())["cells"] if cell["cell_type"] == "code"]
        return [_MAGIC.sub(r"\1pass", "".join(cell["source"])) for cell in cells]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return []  # The site says what is wrong with it.


def _imports(file: Path) -> set[str]:
    nodes: list[ast.AST] = []
    for source in _python_in(file):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
            nodes += ast.walk(ast.parse(source))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}


class _Walk:
    def __init__(
        self, listing: Listing, ignoring: bool, root: Path | None = None, only: set[str] | None = None
    ) -> None:
        self._root, self._warnings = (root or listing.root).resolve(), listing.warnings
        self._ignoring, self._only = ignoring, only

    def files(self) -> Iterator[tuple[str, Path]]:
        return self._visit(self._root, "", Patterns(), ())

    def _visit(
        self, folder: Path, prefix: str, rules: Patterns | set[str], above: tuple[Path, ...]
    ) -> Iterator[tuple[str, Path]]:
        """`rules` are the paths that git ignores, where it can be asked."""
        if self._ignoring and (not prefix or (folder / ".git").exists()) and (tree := WorkingTree.at(folder)):
            rules = {prefix + path for path in tree.ignored()}
        elif self._ignoring and isinstance(rules, Patterns):
            rules = rules.within(folder, prefix)
        above = (*above, folder)
        for child in sorted(folder.iterdir()):
            path, is_folder = prefix + child.name, child.is_dir()
            if child.name in _NEVER or (not prefix and self._only is not None and child.name not in self._only):
                continue
            if rules.ignore(path, is_folder) if isinstance(rules, Patterns) else path in rules:
                continue
            target = Path(os.path.realpath(child))
            if problem := self._problem(child, target, rules, above):
                self._warnings.append(f"{path if path.isprintable() else ascii(path)} was left out: {problem}.")
            elif is_folder:
                yield from self._visit(target, f"{path}/", _moved(rules, self._path_of(target), path), above)
            else:
                yield path, child

    def _problem(self, child: Path, target: Path, rules: Patterns | set[str], above: tuple[Path, ...]) -> str | None:
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in child.name):
            return "its name is not valid text"
        if child.is_symlink():
            if not target.is_relative_to(self._root) or not target.exists() or target in above:
                return "it is a link that leads out of the folder, nowhere, or in a circle"
            if self._is_ignored(target, rules):
                return "it is a link to something that is left out"
        if target.is_dir():
            is_environment = (target / "pyvenv.cfg").is_file() or (target / "conda-meta").is_dir()
            return "it is a Python environment" if is_environment else None
        return None if target.is_file() else "it is not an ordinary file"

    def _is_ignored(self, target: Path, rules: Patterns | set[str]) -> bool:
        patterns, folder, prefix = Patterns(), self._root, ""
        for name in target.relative_to(self._root).parts:
            patterns = patterns.within(folder, prefix) if self._ignoring else patterns
            folder, path = folder / name, prefix + name
            if name in _NEVER or (
                patterns.ignore(path, folder.is_dir()) if isinstance(rules, Patterns) else path in rules
            ):
                return True
            prefix = f"{path}/"
        return False

    def _path_of(self, target: Path) -> str:
        return target.relative_to(self._root).as_posix()


def _moved(rules: Patterns | set[str], real: str, path: str) -> Patterns | set[str]:
    """git does not look behind a link, so what it ignores in the real folder is ignored under the link's name too."""
    if isinstance(rules, Patterns) or real == path:
        return rules
    return rules | {path + each.removeprefix(real) for each in rules if each.startswith(f"{real}/")}
