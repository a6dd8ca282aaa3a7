"""A run's files. The run holds each in storage, so they outlast whatever else they belong to."""

from collections.abc import Iterable
from typing import IO, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from modelyard.core.errors import Conflict
from modelyard.storage import files, holds
from modelyard_training.tracking.models import Artifact, TrackedRun
from modelyard_training.tracking.services import checks, logging


class Entry(NamedTuple):
    path: str
    size: int | None
    """None for a folder."""


def store(run: TrackedRun, path: str, content: IO[bytes]) -> Artifact:
    """Replaces the file at that path. Call it outside a transaction."""
    _require_place(run, checks.path(path))
    size, pending = content.seek(0, 2), files.scratch()
    try:
        key = files.store(run.project_id, content, holder=pending)
        with transaction.atomic():
            link(run, [(path, key, size)])
            _require_place(run, path)
            return run.artifacts.get(path=path)
    finally:
        files.release(pending)


@transaction.atomic
def link(run: TrackedRun, stored: Iterable[tuple[str, str, int]]) -> None:
    """Adds files that the project already stores, each as its path, key and size. They replace those at their paths."""
    rows = {path: Artifact(run=run, path=path, key=key, size=size) for path, key, size in stored}
    files.hold(run.project_id, run.holder, (row.key for row in rows.values()))
    logging.touch(run)
    replaced = _remove(run, list(rows))
    Artifact.objects.bulk_create(rows.values())
    _release_unused(run, replaced)


@transaction.atomic
def unlink(run: TrackedRun, paths: Iterable[str]) -> None:
    holds.lock(run.project_id)
    _release_unused(run, _remove(run, list(paths)))


def delete(run: TrackedRun, path: str) -> None:
    unlink(run, at(run, path).values_list("path", flat=True))


def at(run: TrackedRun, path: str) -> QuerySet[Artifact]:
    """The file at a path, or all that are in the folder there."""
    return run.artifacts.filter(path=path) | under(run, path)


def under(run: TrackedRun, folder: str) -> QuerySet[Artifact]:
    """The files in a folder at any depth, or with "" all of them."""
    if not folder:
        return run.artifacts.all()
    # Not `startswith`, which ignores case on SQLite.
    return run.artifacts.alias(start=Left("path", len(folder) + 1)).filter(start=f"{folder}/")


def entries(run: TrackedRun, folder: str) -> list[Entry]:
    """What lies directly in a folder, by path."""
    prefix = f"{folder}/" if folder else ""
    found = set()
    for path, size in under(run, folder).values_list("path", "size"):
        name, deeper, _ = path.removeprefix(prefix).partition("/")
        found.add(Entry(prefix + name, None if deeper else size))
    return sorted(found, key=lambda entry: entry.path)


def _remove(run: TrackedRun, paths: list[str]) -> set[str]:
    keys: set[str] = set()
    for some in holds.batches(paths):
        rows = run.artifacts.filter(path__in=some)
        keys.update(rows.values_list("key", flat=True))
        rows.delete()
    return keys


def _release_unused(run: TrackedRun, keys: set[str]) -> None:
    for some in holds.batches(list(keys)):
        for rows in (run.artifacts, run.images):
            keys.difference_update(rows.filter(key__in=some).values_list("key", flat=True))
    if keys:
        files.release(run.holder, keys)


def _require_place(run: TrackedRun, path: str) -> None:
    """A name that was both a file's and a folder's could not be downloaded."""
    parts = path.split("/")
    above = Q(path__in=["/".join(parts[:depth]) for depth in range(1, len(parts))])
    if file := run.artifacts.filter(above).first():
        raise Conflict(f"{checks.quoted(file.path)} is a file of this run, so {checks.quoted(path)} cannot be in it.")
    if under(run, path).exists():
        raise Conflict(f"{checks.quoted(path)} is a folder of this run. Delete it, or give the file another name.")
