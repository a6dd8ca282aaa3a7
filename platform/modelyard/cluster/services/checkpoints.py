"""The stored checkpoint folders. Each worker of a workload has at most one, until the workload has ended."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.db import transaction
from django.utils import timezone

from modelyard.cluster.models import ACTIVE, Attempt, Checkpoint
from modelyard.cluster.services import attempts
from modelyard.storage import files

ANY_SIZE = "any-size"
"""A file of this name at the top of worker 0's folder says that any number of workers can resume from it."""


def save(attempt: Attempt, archive: Path) -> None:
    """Raises StaleAttempt once the attempt has ended, since a later one may have saved by then."""
    project_id, scratch = attempt.workload.project_id, files.scratch()
    key = files.store_path(project_id, archive, holder=scratch, past_limit=True)
    any_size = attempt.rank == 0 and attempt.workload.workers > 1 and _holds(archive, ANY_SIZE)
    try:
        with attempts.writing(attempt.pk):
            stored = {"key": key, "size": archive.stat().st_size, "saved_at": timezone.now(), "any_size": any_size}
            row, _ = Checkpoint.objects.update_or_create(workload=attempt.workload, rank=attempt.rank, defaults=stored)
            files.release(_holder(row.pk))
            files.transfer(project_id, scratch, _holder(row.pk))
    except attempts.StaleAttempt:
        files.release(scratch)
        raise


@contextmanager
def reading(attempt: Attempt, rank: int | None = None) -> Iterator[IO[bytes] | None]:
    """The copy of the attempt's own rank, unless another is named."""
    rank = attempt.rank if rank is None else rank
    row = Checkpoint.objects.filter(workload=attempt.workload_id, rank=rank).first()
    if row is None:
        yield None
        return
    with files.reading(row.key) as stored:
        yield stored


def discard_unneeded() -> None:
    """Those of workloads that have ended or been deleted. Every node calls it, at any time."""
    for id in list(Checkpoint.objects.exclude(workload__state__in=ACTIVE).values_list("pk", flat=True)):
        with transaction.atomic():
            files.release(_holder(id))
            Checkpoint.objects.filter(pk=id).delete()


def _holds(archive: Path, name: str) -> bool:
    with tarfile.open(archive) as packed:
        return any(member.name == name for member in packed)


def _holder(checkpoint_id: int) -> str:
    return f"checkpoint:{checkpoint_id}"
