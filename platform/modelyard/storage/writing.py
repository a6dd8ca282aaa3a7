"""Storing content: reserve a row under the limit, write the bytes with no lock held, and then publish the row."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from modelyard.storage import holds, limits
from modelyard.storage.models import FileState, StoredFile
from modelyard.teams.models import Team

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_BLOCK = 2**20
_WRITERS = 4


@dataclass(frozen=True)
class Stored:
    key: str
    size: int
    sha256: str


def write(project_id: str, contents: Sequence[Opener], holder: str, past_limit: bool) -> list[Stored]:
    measured = [_measure(opener) for opener in contents]
    wanted = {sha256: (opener, size) for opener, (sha256, size) in zip(contents, measured, strict=True)}
    # Until the end, what was found is under a hold of this call's own, so that a failure can undo just that.
    pending = holds.scratch()
    with transaction.atomic():
        team_id = holds.lock(project_id).team_id
        found = _find(project_id, list(wanted))
        holds.add(pending, (file.pk for file in found.values()))
        sizes = {sha256: size for sha256, (_, size) in wanted.items() if sha256 not in found}
        reserved = _reserve(project_id, None if past_limit else team_id, sizes)
    try:
        _save_all([(file.key, wanted[file.sha256][0]) for file in reserved])
        with transaction.atomic():
            holds.lock(project_id)
            found |= _publish(project_id, reserved)
            holds.add(pending, (found[file.sha256].pk for file in reserved))
            if holder:
                holds.transfer(project_id, pending, holder)
            else:
                holds.add("", (found[sha256].pk for sha256, _ in measured))
                holds.release(pending)
    except BaseException:
        holds.release(pending)
        raise
    finally:
        _abandon(reserved)
    return [Stored(found[sha256].key, size, sha256) for sha256, size in measured]


def _measure(opener: Opener) -> tuple[str, int]:
    digest, size = hashlib.sha256(), 0
    with opener() as content:
        while block := content.read(_BLOCK):
            digest.update(block)
            size += len(block)
    return digest.hexdigest(), size


def _find(project_id: str, digests: Sequence[str]) -> dict[str, StoredFile]:
    stored = StoredFile.objects.filter(project=project_id, state=FileState.STORED)
    return {file.sha256: file for batch in holds.batches(digests) for file in stored.filter(sha256__in=batch)}


def _reserve(project_id: str, limited_team_id: str | None, sizes: dict[str, int]) -> list[StoredFile]:
    # With the team locked, two of its projects cannot both take its last room.
    limited = Team.objects.select_for_update(no_key=True).filter(pk=limited_team_id, storage_limit__isnull=False)
    if sizes and limited_team_id and (team := limited.first()):
        limits.check_room(team, sum(sizes.values()))
    rows = [
        StoredFile(
            project_id=project_id,
            key=f"projects/{project_id}/{sha256}-{secrets.token_hex(6)}",
            size=size,
            sha256=sha256,
            state=FileState.WRITING,
        )
        for sha256, size in sizes.items()
    ]
    return StoredFile.objects.bulk_create(rows, holds.BATCH // 6)


def _save_all(files: Sequence[tuple[str, Opener]]) -> None:
    def save(some: Sequence[tuple[str, Opener]]) -> None:
        for key, opener in some:
            with opener() as content:
                file = File(content)
                file.DEFAULT_CHUNK_SIZE = _BLOCK
                default_storage.save(key, file)

    if len(files) < 2 * _WRITERS:
        save(files)
        return
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(save, [files[start::_WRITERS] for start in range(_WRITERS)]))


def _publish(project_id: str, reserved: Sequence[StoredFile]) -> dict[str, StoredFile]:
    """Where someone else has stored the same content meanwhile, theirs is the file."""
    theirs = _find(project_id, [file.sha256 for file in reserved])
    ours = {file.sha256: file for file in reserved if file.sha256 not in theirs}
    for batch in holds.batches([file.pk for file in ours.values()]):
        if StoredFile.objects.filter(pk__in=batch, state=FileState.WRITING).update(state=FileState.STORED) < len(batch):
            raise TimeoutError("Storing a file took so long that it was taken for abandoned.")
    return ours | theirs


def _abandon(reserved: Sequence[StoredFile]) -> None:
    """Removes those that were not published."""
    for batch in holds.batches([file.pk for file in reserved]):
        if StoredFile.objects.filter(pk__in=batch, state=FileState.WRITING).update(state=FileState.RELEASED):
            holds.purge(batch)
