"""Reading a log from where one left off."""

from typing import NamedTuple

from modelyard.cluster.log import text
from modelyard.cluster.log.reader import Reader
from modelyard.cluster.models import LogChunk

PAGE = 2**20

# A cursor is this plus a count of bytes. A smaller one is a chunk's id, which release 0.1 gave out.
_ORIGIN = 2**48


class Stretch(NamedTuple):
    text: str
    cursor: int
    more: bool


def read(reader: Reader, after: int, tail: int | None) -> Stretch:
    """What follows the cursor, and with `tail` nothing before the last so many lines."""
    start = max(_offset(reader, after), 0 if tail is None else reader.start_of(reader.lines - tail))
    data = reader.read(start, start + PAGE + 1)
    end = text.boundary(data, PAGE)
    return Stretch(data[:end].decode(errors="replace"), _ORIGIN + start + end, start + end < reader.size)


def _offset(reader: Reader, cursor: int) -> int:
    if cursor >= _ORIGIN or not cursor:
        return max(cursor - _ORIGIN, 0)
    seen = LogChunk.objects.filter(workload=reader.workload_id, rank=reader.rank, is_cursor=True, pk__lte=cursor)
    return seen.order_by("-pk").values_list("end", flat=True).first() or 0
