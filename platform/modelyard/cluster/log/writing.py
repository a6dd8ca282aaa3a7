"""Adding to a log, and deleting one. Work that may have been given up for lost writes through `attempts` instead."""

from typing import NamedTuple

from django.db import transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat

from modelyard.cluster.log import text
from modelyard.cluster.models import Attempt, LogChunk, LogExtent, LogSegment, Workload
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


def lock(workload_id: str) -> None:
    Workload.objects.select_for_update().values_list("pk").get(pk=workload_id)


def holder(workload_id: str) -> str:
    return f"log:{workload_id}"


@transaction.atomic
def note(workload_id: str, said: str) -> None:
    """Adds the platform's own words, on a line of their own."""
    lock(workload_id)
    is_open = LogExtent.objects.filter(pk=workload_id, is_open=True).exists()
    append(workload_id, ("\n" * is_open + text.storable(said).removesuffix("\n") + "\n").encode())


def append(workload_id: str, data: bytes) -> None:
    """The caller has the workload's lock."""
    for piece in text.pieces(data, _LARGEST_CHUNK):
        span = extend(workload_id, piece)
        start = span.start
        small = LogChunk.objects.filter(workload=workload_id, end=start, start__gt=start - SMALL_CHUNK, is_cursor=False)
        joined = Concat(F("text"), Value(piece.decode()), output_field=TextField())
        if not small.update(text=joined, end=span.end, breaks_after=span.breaks_after):
            LogChunk.objects.create(workload_id=workload_id, text=piece.decode(), **span._asdict())


def extend(workload_id: str, data: bytes) -> Span:
    """Moves the log's end past these bytes, and says where they lie. The caller has the lock."""
    extent = LogExtent.objects.filter(pk=workload_id).first() or LogExtent(pk=workload_id)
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
    for model in (LogChunk, LogSegment, LogExtent):
        model.objects.filter(workload=workload_id).delete()
    Attempt.objects.filter(workload=workload_id).update(last_lines="")
    files.release(holder(workload_id))
