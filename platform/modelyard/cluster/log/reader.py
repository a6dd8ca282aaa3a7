"""Reads a log anywhere, by byte or by line, at a cost that does not depend on its size."""

from collections import deque
from typing import NamedTuple

from modelyard.cluster.log import segments, writing
from modelyard.cluster.models import ALL_RANKS, LogChunk, LogSegment, WorkerLogExtent, Workload
from modelyard.core.errors import Invalid, NotFound, Unavailable

_CHUNK_BYTES_AT_ONCE = 2**20
_STRIDE = 16 * 1024


class _Piece(NamedTuple):
    start: int
    breaks_before: int
    data: bytes


class Reader:
    """The log as it was when the reader was made. Lines are counted from 0 here.

    Text moves from chunks to segments at any time, and never back. So it is always looked for in that order.
    """

    def __init__(self, workload_id: str, rank: int = ALL_RANKS) -> None:
        self.workload_id, self.rank = workload_id, rank
        extent = writing.extent_of(workload_id, rank)
        self.size, self._breaks = extent.size, extent.breaks
        self.lines = extent.breaks + extent.is_open
        self.bytes_loaded = 0
        self._chunks = LogChunk.objects.filter(workload=workload_id, rank=rank)
        self._segments = LogSegment.objects.filter(workload=workload_id, rank=rank)
        self._held: deque[_Piece] = deque(maxlen=3)

    def read(self, start: int, end: int) -> bytes:
        parts, end = [], min(end, self.size)
        while start < end:
            piece = self._piece_at(start)
            parts.append(piece.data[start - piece.start : end - piece.start])
            start += len(parts[-1])
        return b"".join(parts)

    def line_at(self, offset: int) -> int:
        piece = self._piece_at(offset)
        return piece.breaks_before + piece.data.count(b"\n", 0, offset - piece.start)

    def start_of(self, line: int) -> int:
        """The log's size, for a line that it does not have."""
        if line <= 0:
            return 0
        if line > self._breaks:
            return self.size
        for spans in (self._chunks, self._segments):
            later = spans.filter(breaks_after__gte=line).order_by("breaks_after", "end")
            found = later.values_list("start", "breaks_before").first()
            if found and found[1] < line:
                piece = self._piece_at(found[0])
                return piece.start + _after_break(piece.data, line - piece.breaks_before)
        raise _deleted()

    def _piece_at(self, offset: int) -> _Piece:
        for piece in self._held:
            if 0 <= offset - piece.start < len(piece.data):
                return piece
        piece = self._from_chunks(offset) or self._from_segment(offset)
        self._held.append(piece)
        self.bytes_loaded += len(piece.data)
        return piece

    def _from_chunks(self, offset: int) -> _Piece | None:
        near = self._chunks.filter(end__gt=offset, end__lte=offset + _CHUNK_BYTES_AT_ONCE).order_by("end")
        rows = list(near.values_list("start", "end", "breaks_before", "text"))
        if not rows or rows[0][0] > offset:
            return None
        texts, reached = [], rows[0][0]
        for start, end, _, text in rows:
            if start != reached:
                break
            texts.append(text)
            reached = end
        return _Piece(rows[0][0], rows[0][2], "".join(texts).encode())

    def _from_segment(self, offset: int) -> _Piece:
        segment = self._segments.filter(end__gt=offset).order_by("end").first()
        if segment is None or segment.start > offset:
            raise _deleted()
        try:
            return _Piece(segment.start, segment.breaks_before, segments.unpacked(segment.key))
        except Exception as error:
            # Each kind of storage has errors of its own, and a damaged file gives others.
            raise Unavailable(
                f"Lines {segment.breaks_before + 1:,} to {segment.breaks_after + 1:,} of this log cannot be read from "
                f"the site's storage ({type(error).__name__})."
            ) from error


def workers_with_logs(workload: Workload) -> int:
    """How many workers have a log of their own. Text from before those were kept is only in the one that all share."""
    if workload.workers == 1:
        return 0
    # In this order, since both are first written at once.
    is_empty = not writing.extent_of(workload.pk, ALL_RANKS).size
    return workload.workers if is_empty or WorkerLogExtent.objects.filter(workload=workload).exists() else 0


def open_log(workload: Workload, rank: int | None) -> Reader:
    """One worker's, or without a rank that of all."""
    if rank is not None and rank >= workload.workers:
        has = "only worker 0" if workload.workers == 1 else f"workers 0 to {workload.workers - 1}"
        raise Invalid(f"There is no worker {rank}: {workload.name} has {has}.")
    if rank is None or workload.workers == 1:
        return Reader(workload.pk)
    if not workers_with_logs(workload):
        raise Invalid("This log is from a release that kept all workers' output together. Read it without a rank.")
    return Reader(workload.pk, rank)


def _after_break(data: bytes, count: int) -> int:
    """The place after the line feed with this number, from 1."""
    at = 0
    while at < len(data) and (within := data.count(b"\n", at, at + _STRIDE)) < count:
        at, count = at + _STRIDE, count - within
    for _ in range(count):
        at = data.index(b"\n", at) + 1
    return at


def _deleted() -> NotFound:
    return NotFound("This log was deleted while it was being read.")
