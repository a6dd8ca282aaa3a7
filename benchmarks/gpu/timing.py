"""Gives the entries the GPU one at a time, and checks their results against each other."""

import importlib.util
import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.gpu.entries import PEERS, WAYS, Entry, Measurement, Row
from benchmarks.gpu.processes import Processes
from benchmarks.suite.agreement import TOLERANCES, differences

ENTRY_LIMIT = 75.0
_WORTH_STARTING = 5.0
# With 8 to 11 bits in a product's operands, Adam's steps soon part ways. The first loss and gradient still compare.
_ROUNDED = {"first loss": 2e-2, "gradient": 2e-1}


@dataclass
class Results:
    measured: dict[Entry, Measurement] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """The packages that take no part, and why."""
    late: list[Entry] = field(default_factory=list)
    crashed: dict[Entry, str] = field(default_factory=dict)

    def seconds(self, row: Row, way: str) -> float | None:
        found = self.measured.get(Entry(row, way))
        return found.seconds if found else None

    def bandwidth(self, row: Row, way: str) -> float | None:
        found = self.measured.get(Entry(row, way))
        return found.bytes_moved / found.seconds if found and found.seconds else None

    def disagreements(self, row: Row) -> Iterator[str]:
        """Each result is held against the first peer's."""
        ran = [way for way in (*PEERS, "keel") if Entry(row, way) in self.measured]
        tolerances = TOLERANCES if row.precision == "float32" else _ROUNDED
        samples = {
            way: {name: values for name, values in found.items() if name.partition(":")[0] in tolerances}
            for way in ran
            for found in [self.measured[Entry(row, way)].samples]
        }
        for way in ran[1:]:
            if found := differences(samples[way], samples[ran[0]], tolerances):
                more = f" So are {len(found) - 1} more results." if found[1:] else ""
                yield f"{Entry(row, way)} disagrees with {WAYS[ran[0]]}: {found[0]}.{more}"

    @property
    def rows(self) -> list[Row]:
        return list(dict.fromkeys(entry.row for entry in [*self.measured, *self.crashed, *self.late]))

    @property
    def failures(self) -> list[str]:
        """A peer that runs out of time leaves a target undecided, but is no failure."""
        found = [f"{entry} {ending}" for entry, ending in self.crashed.items()]
        return found + [sentence for row in self.rows for sentence in self.disagreements(row)]

    def as_json(self) -> dict[str, Any]:
        measured = [
            {**entry.row._asdict(), "way": entry.way, "seconds": found.seconds, "version": found.version}
            for entry, found in self.measured.items()
        ]
        late = [str(entry) for entry in self.late]
        return {"measured": measured, "skipped": self.skipped, "out_of_time": late, "failures": self.failures}


def run(
    processes: Processes, entries: Iterable[Entry], deadline: float, emulated: bool, say: Callable[[str], None]
) -> Results:
    results = Results()
    for number, entry in enumerate(entries):
        if entry.way in PEERS and importlib.util.find_spec(entry.package) is None:
            results.skipped[entry.package] = "it is not installed"
        if entry.package in results.skipped:
            continue
        if deadline - time.monotonic() < _WORTH_STARTING:
            results.late.append(entry)
            continue
        file, limit = processes.scratch / f"{number}.json", min(deadline, time.monotonic() + ENTRY_LIMIT)
        arguments = *entry.row, entry.way, "emulated" if emulated else "real", file
        # Left empty, JAX takes the GPU if it has the plugin for one.
        platform = "cpu" if emulated else ""
        ending = processes.python("-m", "benchmarks.gpu.worker", *arguments, deadline=limit, JAX_PLATFORMS=platform)
        if file.exists():
            answer = json.loads(file.read_text())
            if "unavailable" in answer:
                results.skipped[entry.package] = answer["unavailable"]
            else:
                results.measured[entry] = Measurement(**answer)
        elif ending.status is None and (entry.way in PEERS or limit == deadline):
            results.late.append(entry)
        else:
            results.crashed[entry] = str(ending)
        say(f"{entry}: {'done' if entry in results.measured else 'no result'}")
    return results
