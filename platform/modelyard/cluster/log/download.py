"""A whole log as a stream of blocks."""

import gzip
import tempfile
from contextlib import ExitStack
from typing import IO

from modelyard.cluster.log import segments
from modelyard.cluster.log.reader import Reader
from modelyard.cluster.models import LogSegment
from modelyard.storage import files
from modelyard.storage.responses import Blocks

_BLOCK = 2**20


def blocks(reader: Reader, *, compressed: bool) -> tuple[Blocks, int | None]:
    """With their size, if that is known. The stream makes no query, so what the database holds is copied aside now."""
    sealed = LogSegment.objects.filter(workload=reader.workload_id, rank=reader.rank, end__lte=reader.size)
    plan: list[str | int] = []  # A segment's key, or so many bytes of the copy.
    with ExitStack() as cleanup:
        copy, at = cleanup.enter_context(tempfile.SpooledTemporaryFile(2 * _BLOCK)), 0
        for start, end, key in [
            *sealed.order_by("end").values_list("start", "end", "key"),
            (reader.size, reader.size, ""),
        ]:
            for offset in range(at, start, _BLOCK):
                plan.append(copy.write(reader.read(offset, min(offset + _BLOCK, start))))
            plan += [key] if key else []
            at = end
        cleanup.pop_all()
    return _stream(plan or [0], copy, compressed), None if compressed else reader.size


def _stream(plan: list[str | int], copy: IO[bytes], compressed: bool) -> Blocks:
    """gzip files that are joined make a gzip file, so segments go out as they are stored."""
    with copy:
        copy.seek(0)
        for step in plan:
            if isinstance(step, int):
                yield segments.pack(copy.read(step)) if compressed else copy.read(step)
                continue
            with files.reading(step) as stored:
                packed = stored.read()
            yield packed if compressed else gzip.decompress(packed)
