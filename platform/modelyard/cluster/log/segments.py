"""Moves a log's text out of the database, into gzip files among its project's stored files."""

import gzip
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache

from django.db import transaction
from django.db.models import F, Sum

from modelyard.cluster.log import writing
from modelyard.cluster.log.writing import Span
from modelyard.cluster.models import ALL_RANKS, LogChunk, LogSegment, Workload
from modelyard.storage import files

SMALLEST = 2**20
"""Less than this is not worth a file, until the process has ended."""

LARGEST = 4 * 2**20
"""Showing any line takes one segment to be unpacked."""


def pack(data: bytes) -> bytes:
    # The process waits while its output is packed, and higher levels take twice as long to save a fifth.
    return gzip.compress(data, compresslevel=1, mtime=0)


@lru_cache(maxsize=8)
def unpacked(key: str) -> bytes:
    """Whoever scrolls, follows or pages through a search comes back to the same segment."""
    with files.reading(key) as stored:
        return gzip.decompress(stored.read())


@contextmanager
def prepared(workload: Workload, data: bytes) -> Iterator[Callable[[Mapping[int, Span]], None]]:
    """Stores the text, and gives the step that makes it a span of each rank's log, for a transaction under the lock."""
    scratch = files.scratch()
    # Past the team's limit too: a log is most needed when something has gone wrong.
    key = files.store(workload.project_id, io.BytesIO(pack(data)), holder=scratch, past_limit=True)

    def record(spans: Mapping[int, Span]) -> None:
        for rank, span in spans.items():
            LogSegment.objects.create(workload=workload, rank=rank, key=key, **span._asdict())
        files.transfer(workload.project_id, scratch, writing.holder(workload.pk))

    try:
        yield record
    except BaseException:
        files.release(scratch)
        raise


class _Overtaken(Exception):
    """Another of the workload's workers has sealed these chunks."""


def seal(workload: Workload, rank: int = ALL_RANKS) -> None:
    """Turns the chunks into segments. Readers and other writers may go on meanwhile."""
    for run in _runs(workload, rank):
        chunks = LogChunk.objects.filter(workload=workload, rank=rank, end__gt=run.start, end__lte=run.end)
        data = "".join(chunks.order_by("end").values_list("text", flat=True)).encode()
        if len(data) != run.end - run.start:
            return
        try:
            with prepared(workload, data) as record, transaction.atomic():
                writing.lock(workload.pk)
                if chunks.aggregate(size=Sum(F("end") - F("start")))["size"] != len(data):
                    raise _Overtaken
                chunks.delete()
                record({rank: run})
        except _Overtaken:
            return


def _runs(workload: Workload, rank: int) -> list[Span]:
    """The spans of chunks that adjoin, without a last chunk that may still grow."""
    chunks = LogChunk.objects.filter(workload=workload, rank=rank, is_cursor=False).order_by("end")
    spans = [Span(*row) for row in chunks.values_list(*Span._fields)]
    if spans and spans[-1].end - spans[-1].start < writing.SMALL_CHUNK:
        spans.pop()
    runs: list[Span] = []
    for span in spans:
        if runs and runs[-1].end == span.start and span.end - runs[-1].start <= LARGEST:
            runs[-1] = runs[-1]._replace(end=span.end, breaks_after=span.breaks_after)
        else:
            runs.append(span)
    return runs
