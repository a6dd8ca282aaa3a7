"""What the profiler has seen so far. Compiled code and annotations add to `active`, if there is one."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

# A loop can run millions of kernels a second. Beyond this many, they are counted but not placed in time.
MAX_SPANS = 500_000

Details: TypeAlias = Mapping[str, str | int | float | list[str]]


def now() -> int:
    """Nanoseconds on the clock that timed code reads."""
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC)


@dataclass(frozen=True, eq=False)
class KernelFacts:
    """What is known of a kernel before it runs. The counts are of one run."""

    function: str
    name: str
    steps: tuple[str, ...]
    lines: tuple[str, ...]
    flops: int
    transcendentals: int
    bytes: int
    threads: int


class Label(NamedTuple):
    """Something other than a kernel that takes time."""

    category: str
    name: str
    details: Details


class Span(NamedTuple):
    what: KernelFacts | Label
    start: int
    stop: int
    thread: int


class Recording:
    def __init__(self) -> None:
        self.start = now()
        self.stop: int | None = None
        self.spans: list[Span] = []
        self.dropped = 0
        self.runs: Counter[KernelFacts] = Counter()
        self.nanoseconds: Counter[KernelFacts] = Counter()
        self.threads: dict[int, str] = {}
        self.lock = threading.RLock()

    def add(self, times: Iterable[tuple[KernelFacts | Label, int, int]]) -> None:
        """What this thread did, each with its start and stop. A recording that has stopped stays as it is."""
        thread = threading.get_native_id()
        with self.lock:
            if self.stop is not None:
                return
            self.threads[thread] = threading.current_thread().name
            for what, start, stop in times:
                if isinstance(what, KernelFacts):
                    self.runs[what] += 1
                    self.nanoseconds[what] += stop - start
                if len(self.spans) < MAX_SPANS:
                    self.spans.append(Span(what, start, stop, thread))
                else:
                    self.dropped += 1


active: Recording | None = None
