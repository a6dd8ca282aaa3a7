"""Measures one entry in this process: `python -m benchmarks.gpu.worker WORKLOAD PRECISION WAY real|emulated FILE`."""

import importlib
import json
import statistics
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.gpu.entries import Entry, Measurement, Row
from benchmarks.gpu.runs import Queued, Unavailable, prepare
from benchmarks.suite.agreement import observe
from benchmarks.suite.worker import times_of

SECONDS = 0.5
FEWEST_BURSTS = 3
# Calls are queued in bursts, as a training loop queues them, so that one wait is shared among several.
BURST_SECONDS, SHORTEST_BURST, LONGEST_BURST = 0.02, 3, 20


def time_of(run: Queued, seconds: float) -> float:
    def burst(calls: int) -> None:
        for _ in range(calls - 1):
            run.start()
        run.wait(run.start())

    burst(SHORTEST_BURST)
    start = time.perf_counter()
    burst(1)
    calls = min(max(round(BURST_SECONDS / (time.perf_counter() - start)), SHORTEST_BURST), LONGEST_BURST)
    return statistics.median(times_of(lambda: burst(calls), seconds, FEWEST_BURSTS)) / calls


def measure(entry: Entry, emulated: bool) -> Measurement:
    run = prepare(entry, "tiny" if emulated else "card", emulated)
    _, samples = observe(run.observed)
    # Under emulation the timing loop runs too, to show that it works, but its reading means nothing.
    seconds = time_of(run, 0 if emulated else SECONDS)
    version = getattr(importlib.import_module(entry.package), "__version__", "")
    return Measurement(None if emulated else seconds, 2 * run.input_bytes, samples, str(version))


def main(workload: str, precision: str, way: str, mode: str, file: str) -> None:
    try:
        answer = asdict(measure(Entry(Row(workload, precision), way), mode == "emulated"))
    except Unavailable as cause:
        answer = {"unavailable": str(cause)}
    draft = Path(f"{file}.draft")
    draft.write_text(json.dumps(answer))
    draft.replace(file)


if __name__ == "__main__":
    main(*sys.argv[1:])
