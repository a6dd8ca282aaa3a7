"""Adding to a log, and deleting one. Work that may have been given up for lost writes through `attempts` instead."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat

from modelyard.cluster.log import text
from modelyard.cluster.models import (
    ALL_RANKS,
    Attempt,
    Extent,
    LogChunk,
    LogExtent,
    LogSegment,
    WorkerLogExtent,
    Workload,
)
from modelyard.storage import files

SMALL_CHUNK = 4096
"""A chunk under this size takes in what follows it, so that a job that prints a line a second makes few rows."""

_LARGEST_CHUNK = 64 * 1024


class Span(NamedTuple):
    """The fields of a `LogSpan`."""

    start: int
    end: int
    breaks_before: int
    breaks_after: int


def lock(workload_id: str) -> int:
    """Gives the number of workers that the workload asks for."""
    return Workload.objects.select_for_update().values_list("workers", flat=True).get(pk=workload_id)


def holder(workload_id: str) -> str:
    return f"log:{workload_id}"


def ranks_of(attempt: Attempt) -> tuple[int, ...]:
    """The logs that get this worker's output."""
    return (ALL_RANKS, attempt.rank) if attempt.workload.workers > 1 else (ALL_RANKS,)


def extent_of(workload_id: str, rank: int) -> Extent:
    if rank == ALL_RANKS:
        return LogExtent.objects.filter(pk=workload_id).first() or LogExtent(pk=workload_id)
    found = WorkerLogExtent.objects.filter(workload=workload_id, rank=rank).first()
    return found or WorkerLogExtent(workload_id=workload_id, rank=rank)


@transaction.atomic
def note(workload_id: str, said: str, rank: int | None = None) -> None:
    """Adds the platform's own words, on a line of their own. Without a rank, they concern every worker."""
    workers, line = lock(workload_id), text.storable(said).removesuffix("\n") + "\n"
    concerned = () if workers == 1 else range(workers) if rank is None else [rank]
    for each in (ALL_RANKS, *concerned):
        append(workload_id, ("\n" * extent_of(workload_id, each).is_open + line).encode(), [each])


def append(workload_id: str, data: bytes, ranks: Sequence[int]) -> None:
    """The caller has the workload's lock."""
    for piece, rank in product(text.pieces(data, _LARGEST_CHUNK), ranks):
        span = extend(workload_id, piece, rank)
        chunks = LogChunk.objects.filter(workload=workload_id, rank=rank, is_cursor=False)
        small = chunks.filter(end=span.start, start__gt=span.start - SMALL_CHUNK)
        joined = Concat(F("text"), Value(piece.decode()), output_field=TextField())
        if not small.update(text=joined, end=span.end, breaks_after=span.breaks_after):
            LogChunk.objects.create(workload_id=workload_id, rank=rank, text=piece.decode(), **span._asdict())


def extend(workload_id: str, data: bytes, rank: int) -> Span:
    """Moves a log's end past these bytes, and says where they lie. The caller has the lock."""
    extent = extent_of(workload_id, rank)
    start, breaks_before = extent.size, extent.breaks
    extent.size += len(data)
    extent.breaks += data.count(b"\n")
    extent.is_open = not data.endswith(b"\n")
    extent.save()
    return Span(start, extent.size, breaks_before, extent.breaks)


@transaction.atomic
def delete(workload_id: str) -> None:
    """Of a workload that has ended. The lines that its failures quote go with it."""
    lock(workload_id)
    for model in (LogChunk, LogSegment, LogExtent, WorkerLogExtent):
        model.objects.filter(workload=workload_id).delete()
    Attempt.objects.filter(workload=workload_id).update(last_lines="")
    files.release(holder(workload_id))
