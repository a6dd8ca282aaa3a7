"""What a snapshot's files say about how to run it."""

import codecs
import posixpath
import re
from pathlib import PurePosixPath

from django.db.models import Q

from modelyard.core.errors import Invalid
from modelyard.storage import files
from modelyard_training.jobs.models import Snapshot, SnapshotFile

REQUIREMENTS = "requirements.txt"
_RUNNABLE = (".py", ".ipynb", ".sh")
_USUAL = ("main.py", "train.py", "__main__.py")
_MOST_NAMED = 8
_LARGEST_REQUIREMENTS = 2**20
_INCLUDE = re.compile(r"\s*(?:-r\s*|--requirement[=\s]\s*)(\S+)\s*(?:#.*)?")


def entries(snapshot: Snapshot) -> list[str]:
    """The files that could be run, the likeliest first."""
    endings = Q.create([("path__iendswith", ending) for ending in _RUNNABLE], connector=Q.OR)
    found = snapshot.files.filter(endings).values_list("path", flat=True)
    wanted = (path for path in found if PurePosixPath(path).name not in ("__init__.py", "setup.py", "conftest.py"))
    return sorted(wanted, key=lambda path: (PurePosixPath(path).name not in _USUAL, path.count("/"), path))


def default_entry(snapshot: Snapshot, runnable: list[str]) -> str | None:
    """It never guesses between two."""
    if snapshot.file_count == 1:
        return snapshot.files.values_list("path", flat=True).first()
    usual = [path for path in runnable if path in _USUAL]
    at_the_top = [path for path in runnable if "/" not in path]
    return next((some[0] for some in (runnable, usual, at_the_top) if len(some) == 1), None)


def entry(snapshot: Snapshot, path: str | None) -> SnapshotFile:
    if path and (file := snapshot.files.filter(path=path).first()):
        return file
    runnable = entries(snapshot)
    if not path and (default := default_entry(snapshot, runnable)):
        return snapshot.files.get(path=default)
    if not runnable:
        raise Invalid(f'"{snapshot.name}" has no .py, .ipynb or .sh file to run. Does its .gitignore leave it out?')
    problem = f'"{snapshot.name}" has no file "{path}".' if path else f'Say which file of "{snapshot.name}" to run.'
    more = f" and {len(runnable) - _MOST_NAMED:,} more" if len(runnable) > _MOST_NAMED else ""
    raise Invalid(f"{problem} It has {', '.join(runnable[:_MOST_NAMED])}{more}.")


def file_of_module(snapshot: Snapshot, module: str) -> str:
    """Empty if the module is not among the files, and so has to be installed."""
    stem = module.replace(".", "/")
    found = snapshot.files.filter(path__in=[f"{stem}.py", f"{stem}/__main__.py"])
    return found.values_list("path", flat=True).last() or ""


def read(file: SnapshotFile) -> bytes:
    with files.reading(file.key) as stored:
        return stored.read()


def requirements(snapshot: Snapshot) -> list[str]:
    """The lines of its requirements.txt, with those of the files that `-r` names."""
    return _lines(snapshot, REQUIREMENTS, set()) if snapshot.files.filter(path=REQUIREMENTS).exists() else []


def _lines(snapshot: Snapshot, path: str, seen: set[str]) -> list[str]:
    if path in seen:
        return []
    seen.add(path)
    file = snapshot.files.filter(path=path).first()
    if file is None:
        raise Invalid(f'{REQUIREMENTS} includes "{path}", which is not among the files.')
    if file.size > _LARGEST_REQUIREMENTS or len(seen) > 20:
        raise Invalid(f"{REQUIREMENTS} is over 1 MB, or includes more than 20 files.")
    content = read(file)
    # PowerShell writes `pip freeze > requirements.txt` in UTF-16.
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    lines = []
    for line in content.decode(encoding, errors="replace").replace("\0", "\ufffd").splitlines():
        if included := _INCLUDE.fullmatch(line):
            lines += _lines(snapshot, posixpath.normpath(posixpath.join(posixpath.dirname(path), included[1])), seen)
        else:
            lines.append(line)
    return lines
