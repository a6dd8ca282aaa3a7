"""Checking many images side by side."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from modelyard.media import pictures
from modelyard.media.entries import Entry, Workroom
from modelyard.media.pictures import Facts, Previews, Unreadable

T = TypeVar("T")
R = TypeVar("R")

# Takes an image's digest and its previews.
Keeper = Callable[[str, Previews], None]

_MOST_THREADS = 16


def threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_THREADS)


def in_threads(function: Callable[[T], R], items: Sequence[T], batch: int = 16) -> Iterator[R]:
    """In order, and little ahead of the consumer, so that a refusal or a cancellation is quick."""
    pending: deque[Future[list[R]]] = deque()
    stopped = threading.Event()

    def run(start: int) -> list[R]:
        return [function(item) for item in items[start : start + batch] if not stopped.is_set()]

    with ThreadPoolExecutor(threads()) as pool:
        try:
            for start in range(0, len(items), batch):
                pending.append(pool.submit(run, start))
                if len(pending) > 2 * threads():
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            stopped.set()


def examine(
    images: Sequence[Entry], room: Workroom, known: Mapping[str, Facts], previews: Keeper | None
) -> tuple[list[Entry], list[Facts | str]]:
    """The entries with their digests, and each one's facts or why it is unreadable. `known` ones are not decoded."""
    limits = room.budget.limits
    pictures.allow(limits.pixels)

    def check(entry: Entry) -> Entry:
        entry = entry.hashed()
        if entry.sha256 not in known:
            pictures.check_size(entry, limits)
        return entry

    def decode(entry: Entry) -> tuple[Facts | str, Previews | None]:
        try:
            return pictures.examine(entry, previews=previews is not None)
        except Unreadable as error:
            return str(error), None

    hashed = []
    for entry in in_threads(check, images):
        hashed.append(entry)
        room.progress("checking", len(hashed), len(images))
    found: dict[str, Facts | str] = dict(known)
    fresh = list({entry.sha256: entry for entry in hashed if entry.sha256 not in known and entry.size}.values())
    for done, (entry, (facts, made)) in enumerate(zip(fresh, in_threads(decode, fresh), strict=True), 1):
        found[entry.sha256] = facts
        if previews and made:
            previews(entry.sha256, made)
        room.progress("reading", done, len(fresh))
    return hashed, [found[entry.sha256] if entry.size else decode(entry)[0] for entry in hashed]
