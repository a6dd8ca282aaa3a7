"""A recording as figures, as a table and as a Chrome trace."""

import itertools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keel._core.files import PathLike, write_atomically
from keel._core.recording import MAX_SPANS, KernelFacts, Recording, Span


@dataclass(frozen=True)
class KernelProfile:
    """One kernel of one compiled function. Time, bytes and operations are totals over its `calls`."""

    function: str
    name: str
    steps: tuple[str, ...]
    """What it does, in order. `name` says the same in short."""
    lines: tuple[str, ...]
    """The "file:number" of each line whose result it stores, that of the largest matrix product first."""
    calls: int
    seconds: float
    bytes: int
    flops: int
    transcendentals: int
    threads: int

    @property
    def gflops(self) -> float:
        """GFLOP/s."""
        return _billions_a_second(self.flops, self.seconds)

    @property
    def bandwidth(self) -> float:
        """GB/s."""
        return _billions_a_second(self.bytes, self.seconds)


class Profile:
    """What `trace`, `start_trace` and `stop_trace` give. Printing it shows its table."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    @property
    def kernels(self) -> list[KernelProfile]:
        """The kernels that have run, the one that took longest in all first."""
        with self._recording.lock:
            totals = [(k, self._recording.runs[k], time) for k, time in self._recording.nanoseconds.most_common()]
        return [_summed(*total) for total in totals]

    def table(self, limit: int | None = 20) -> str:
        """A row for each of the `limit` longest kernels, or for all of them, and their totals."""
        if limit is not None and limit < 0:
            raise ValueError(f"A table cannot have {limit} rows. Give None to have them all.")
        kernels = self.kernels
        if not kernels:
            return (
                "No compiled function ran. Operations outside keel.jit are NumPy calls, which a profile does not see."
            )
        total, shown = sum(kernel.seconds for kernel in kernels), kernels[:limit]
        rows = [_HEADINGS, *(_row(kernel, total) for kernel in shown)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                cell.rjust(width) if n < _HEADINGS.index("Function") else cell.ljust(width)
                for n, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]
        summary = f"{_duration(total)} in {len(kernels):,} kernel{'s' * (len(kernels) != 1)}"
        if rest := kernels[len(shown) :]:
            summary += f", of which {len(rest):,} not shown took {_duration(sum(kernel.seconds for kernel in rest))}"
        if self._recording.dropped:
            summary += f". The trace holds the first {MAX_SPANS:,} events, and lacks {self._recording.dropped:,}"
        return "\n".join([*lines, f"{summary}."])

    def chrome_trace(self) -> dict[str, Any]:
        """The events in Chrome's Trace Event Format, in microseconds since the profile began."""
        recording, process = self._recording, os.getpid()
        with recording.lock:
            spans, threads = sorted(recording.spans, key=lambda s: (s.start, -s.stop)), recording.threads.copy()
        events = [
            {"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": name}}
            for thread, name in threads.items()
        ]
        events += [_event(span, recording.start, process) for span in spans]
        return {"traceEvents": events, "displayTimeUnit": "ns", "otherData": {"dropped_events": recording.dropped}}

    def save(self, path: PathLike) -> None:
        """Write the Chrome trace, which Perfetto and chrome://tracing open."""
        write_atomically(path, json.dumps(self.chrome_trace(), separators=(",", ":")).encode())

    def __str__(self) -> str:
        return self.table()


def _summed(facts: KernelFacts, calls: int, nanoseconds: int) -> KernelProfile:
    counts = calls * facts.bytes, calls * facts.flops, calls * facts.transcendentals
    names = facts.function, facts.name, facts.steps, facts.lines
    return KernelProfile(*names, calls, nanoseconds / 1e9, *counts, facts.threads)


def _billions_a_second(count: int, seconds: float) -> float:
    return count / seconds / 1e9 if seconds else 0.0


def _event(span: Span, origin: int, process: int) -> dict[str, Any]:
    what, start, stop, thread = span
    if isinstance(what, KernelFacts):
        category, details = "kernel", vars(what) | {"steps": list(what.steps), "lines": list(what.lines)}
        details["GFLOP/s"] = round(_billions_a_second(what.flops, (stop - start) / 1e9), 2)
        del details["name"]
    else:
        category, details = what.category, dict(what.details)
    place = {"pid": process, "tid": thread, "ts": (start - origin) / 1e3, "dur": (stop - start) / 1e3}
    return {"ph": "X", "cat": category, "name": what.name, **place, "args": details}


_HEADINGS = ("Time", "Share", "Calls", "Each", "Bytes each", "GB/s", "GFLOP/s", "Threads", "Function", "Kernel", "Line")


def _scaled(value: float, units: list[str]) -> str:
    while value >= 999.5 and len(units) > 1:
        value, units = value / 1000, units[1:]
    return f"{value:.3g} {units[0]}" if value < 999.5 else f"{value:,.0f} {units[0]}"


def _duration(seconds: float) -> str:
    return _scaled(seconds * 1e9, ["ns", "µs", "ms", "s"])


def _places(lines: tuple[str, ...]) -> str:
    """Each file's name once, with its line numbers, as in "model.py:7,12-15"."""
    files: dict[str, list[int]] = {}
    for line in lines:
        file, _, number = line.rpartition(":")
        files.setdefault(file, []).append(int(number))
    return " ".join(f"{Path(file).name}:{_ranges(sorted(numbers))}" for file, numbers in files.items()) or "-"


def _ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in itertools.groupby(enumerate(numbers), lambda x: x[1] - x[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _row(kernel: KernelProfile, total: float) -> tuple[str, ...]:
    return (
        _duration(kernel.seconds),
        f"{kernel.seconds / total if total else 0:.1%}",
        f"{kernel.calls:,}",
        _duration(kernel.seconds / kernel.calls),
        _scaled(kernel.bytes / kernel.calls, ["B", "kB", "MB", "GB"]),
        f"{kernel.bandwidth:.1f}",
        f"{kernel.gflops:.1f}" if kernel.flops else "-",
        str(kernel.threads),
        kernel.function,
        kernel.name,
        _places(kernel.lines),
    )
