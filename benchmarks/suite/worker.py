"""Measures one entry in this process: `python -m benchmarks.suite.worker ENTRY SECONDS FILE`, with ENTRY in JSON."""

import json
import resource
import signal
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from benchmarks.suite import functional, numpy_peer
from benchmarks.suite.agreement import observe
from benchmarks.suite.entries import Entry, Measurement
from benchmarks.suite.runs import Run

WARM_UP = 0.2
FEWEST_CALLS = 3
TIME_LIMIT = 900


def prepare(entry: Entry) -> Run:
    if entry.framework == "torch":
        from benchmarks.suite import torch_peer

        return torch_peer.prepare(entry.workload, entry.size, compiled=entry.variant == "compiled")
    if entry.framework == "numpy":
        return numpy_peer.prepare(entry.workload, entry.size)
    return functional.prepare(entry.workload, entry.size, entry.framework, donate=entry.variant != "no donation")


def times_of(call: Callable[[], object], seconds: float, fewest: int) -> list[float]:
    """Each time includes allocating the result and dropping it."""
    times: list[float] = []
    now = time.perf_counter()
    deadline = now + seconds
    while now < deadline or len(times) < fewest:
        start = time.perf_counter()
        call()
        now = time.perf_counter()
        times.append(now - start)
    return times


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(entry: Entry, seconds: float) -> Measurement:
    run = prepare(entry)
    if entry.size == "deep":
        first_call, samples = observe(run, steps=1)
        return Measurement(entry, None, 0, first_call, peak_memory(), samples)
    first_call, samples = observe(run)
    times_of(run.call, WARM_UP * seconds, 1)
    times = times_of(run.call, seconds, FEWEST_CALLS)
    peak = peak_memory()
    return Measurement(entry, statistics.median(times), len(times), first_call, peak, samples)


def main(entry: str, seconds: str, file: str) -> None:
    signal.alarm(TIME_LIMIT + 2 * int(float(seconds)))
    Path(file).write_text(json.dumps(asdict(measure(Entry(**json.loads(entry)), float(seconds)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
