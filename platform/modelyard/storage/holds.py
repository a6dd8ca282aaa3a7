"""Who keeps a file, and what happens when nobody does.

Every change to a project's holds is made under its lock, so a file cannot gain a hold while it is being released.
Its bytes are deleted after the commit. That is safe because a key is never used twice: the same content, stored again
a moment later, gets another.
"""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from modelyard.core.errors import Conflict
from modelyard.projects.models import Project
from modelyard.storage import cache
from modelyard.storage.models import FileState, Hold, StoredFile

T = TypeVar("T")

BATCH = 900
ABANDONED_AFTER = timedelta(days=1)
_SCRATCH = "scratch:"


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def lock(project_id: str) -> Project:
    return Project.objects.select_for_update(no_key=True).get(pk=project_id)


def scratch() -> str:
    """A new holder for work in progress. `transfer` or `release` it; after a crash, it lapses within a day."""
    return f"{_SCRATCH}{int(time.time()):012d}:{secrets.token_hex(8)}"


def add(holder: str, file_ids: Iterable[int]) -> None:
    """The caller has the project's lock."""
    Hold.objects.bulk_create([Hold(holder=holder, file_id=id) for id in file_ids], BATCH // 2, ignore_conflicts=True)


@transaction.atomic
def hold(project_id: str, holder: str, keys: Iterable[str]) -> None:
    """Keeps files that the project already stores, until `release(holder)`."""
    lock(project_id)
    stored = StoredFile.objects.filter(project=project_id, state=FileState.STORED)
    for batch in batches(list(set(keys))):
        ids = list(stored.filter(key__in=batch).values_list("pk", flat=True))
        if len(ids) < len(batch):
            raise Conflict("A file that this needs has been deleted meanwhile. Upload it again.")
        add(holder, ids)


@transaction.atomic
def transfer(project_id: str, old: str, new: str) -> None:
    """Gives `new` all that `old` holds, in two queries however many files there are."""
    lock(project_id)
    Hold.objects.filter(holder=old, file__in=Hold.objects.filter(holder=new).values("file")).delete()
    Hold.objects.filter(holder=old).update(holder=new)


@transaction.atomic
def release(holder: str, keys: Iterable[str] | None = None) -> None:
    """Ends the holder's holds, or those on `keys`. Files that nothing else holds are deleted after the commit."""
    if not holder:
        raise ValueError("Unnamed holds are ended one at a time, by `discard`.")
    holds = Hold.objects.filter(holder=holder)
    for project_id in sorted(set(holds.values_list("file__project", flat=True).distinct())):
        lock(project_id)
    for some in [holds] if keys is None else [holds.filter(file__key__in=batch) for batch in batches(list(keys))]:
        ids = list(some.values_list("file", flat=True))
        some.delete()
        _drop_unheld(ids)


@transaction.atomic
def discard(*keys: str) -> None:
    """Undoes, for each key, one `store` that named no holder."""
    for key in keys:
        if file := StoredFile.objects.filter(key=key).first():
            lock(file.project_id)
            Hold.objects.filter(pk__in=list(file.holds.filter(holder="").values_list("pk", flat=True)[:1])).delete()
            _drop_unheld([file.pk])


def _drop_unheld(ids: Sequence[int]) -> None:
    for batch in batches(ids):
        unheld = StoredFile.objects.filter(pk__in=batch).exclude(
            pk__in=Hold.objects.filter(file__in=batch).values("file")
        )
        unheld.update(state=FileState.RELEASED)
    transaction.on_commit(lambda: purge(ids), robust=True)


def purge(ids: Sequence[int]) -> None:
    """Deletes the bytes, and then the rows, of those of these files that have been released."""
    for batch in batches(ids):
        released = dict(StoredFile.objects.filter(pk__in=batch, state=FileState.RELEASED).values_list("pk", "key"))
        for key in released.values():
            default_storage.delete(key)
            cache.forget(key)
        StoredFile.objects.filter(pk__in=list(released)).delete()


def sweep() -> None:
    """Finishes what a crash interrupted. Any number of processes may run it at once."""
    lapsed = timezone.now() - ABANDONED_AFTER
    old = Hold.objects.filter(holder__startswith=_SCRATCH, holder__lt=f"{_SCRATCH}{int(lapsed.timestamp()):012d}")
    for holder in list(old.values_list("holder", flat=True).distinct()):
        release(holder)
    unsettled = StoredFile.objects.exclude(state=FileState.STORED)
    unsettled.filter(state=FileState.WRITING, created_at__lt=lapsed).update(state=FileState.RELEASED)
    purge(list(unsettled.filter(state=FileState.RELEASED).values_list("pk", flat=True)))
