"""Searches a log for a bounded time, and says where to go on."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from modelyard.cluster.log import text
from modelyard.cluster.log.patterns import LONGEST, Hit, Pattern
from modelyard.cluster.log.reader import Reader
from modelyard.core import database_slots
from modelyard.core.errors import Throttled

SECONDS = 0.5
WINDOW = 4 * 2**20

# The clock is looked at between windows, so an intricate pattern gets small ones.
_STEPS_IN_A_WINDOW = 2**27
_OVERLAP = 4 * LONGEST
_PATIENCE = 10.0
_turns = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class Found:
    matches: list[Hit]
    """Their lines are counted from 1."""

    cursor: int | None
    size: int


def search(reader: Reader, pattern: Pattern, *, cursor: int | None, limit: int, backwards: bool) -> Found:
    with _turn():
        deadline = time.monotonic() + SECONDS
        size, goal = min(WINDOW, _STEPS_IN_A_WINDOW // pattern.states), 0 if backwards else reader.size
        at = reader.size - goal if cursor is None else min(cursor, reader.size)
        matches: list[Hit] = []
        while at != goal:
            start, data, at = (_window_before if backwards else _window_after)(reader, at, size)
            lines = data.removesuffix(b"\n").decode(errors="ignore")
            if hits := list(pattern.hits(lines, limit=limit - len(matches), backwards=backwards)):
                first = reader.line_at(start)
                matches += [hit._replace(line=first + hit.line + 1) for hit in hits]
                # The rest of the last line that matched is passed over, even where it goes on beyond the window.
                beyond = reader.start_of(matches[-1].line - backwards)
                at = beyond if len(matches) == limit else (min if backwards else max)(at, beyond)
            if len(matches) == limit or time.monotonic() > deadline:
                break
        return Found(matches, None if at == goal else at, reader.size)


def _window_after(reader: Reader, at: int, size: int) -> tuple[int, bytes, int]:
    """Its start, its whole lines, and where the next one starts. A longer line is taken in pieces that overlap."""
    data = reader.read(at, at + size)
    if at + len(data) == reader.size:
        return at, data, reader.size
    if end := data.rfind(b"\n") + 1:
        return at, data[:end], at + end
    return at, data, at + text.boundary(data, len(data) - _OVERLAP)


def _window_before(reader: Reader, at: int, size: int) -> tuple[int, bytes, int]:
    start = max(0, at - size)
    data = reader.read(start, at)
    if not start:
        return 0, data, 0
    if skipped := data.find(b"\n", 0, -1) + 1:
        return start + skipped, data[skipped:], start + skipped
    return start, data, start + _OVERLAP


@contextmanager
def _turn() -> Iterator[None]:
    """However many people search, the web app keeps the rest of its cores, and its connections to the database."""
    if not _turns.acquire(blocking=False):
        with database_slots.given_up():
            if not _turns.acquire(timeout=_PATIENCE):
                raise Throttled("The site is busy with other searches. Try again in a moment.")
    try:
        yield
    finally:
        _turns.release()
