"""From measurements to medians, best peers and ratios. A ratio above 1 is in keel's favour."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmarks.suite.entries import Entry, Measurement
from benchmarks.suite.workloads import ODD_TARGET, WORKLOADS

_WITHIN = 1.6


@dataclass(frozen=True)
class Figures:
    """An entry's best round. Whatever else the machine does only adds time, to keel and to its peers alike."""

    entry: Entry
    time: float | None
    first_call: float
    peak_memory: float


@dataclass(frozen=True)
class Comparison:
    """Every entry of one workload at one size."""

    workload: str
    size: str
    figures: list[Figures]

    def plain(self, framework: str) -> Figures | None:
        """The framework's usual way, with the allocator as it comes."""
        wanted = Entry(self.workload, self.size, framework)
        return next((each for each in self.figures if each.entry == wanted), None)

    def best(self, *frameworks: str) -> Figures | None:
        timed = {each.time: each for each in self.figures if each.entry.framework in frameworks and each.time}
        return timed[min(timed)] if timed else None

    @property
    def best_peer(self) -> Figures | None:
        return self.best("jax", "torch", "numpy")

    @property
    def ratio(self) -> float | None:
        ours, theirs = self.plain("keel"), self.best_peer
        return theirs.time / ours.time if ours and ours.time and theirs and theirs.time else None

    @property
    def target(self) -> float:
        return WORKLOADS[self.workload].target if self.size == "stated" else ODD_TARGET


def contenders(first_round: Sequence[Measurement]) -> list[Entry]:
    """keel, plain JAX, and every peer that a quieter moment might make the best. Compiling alone is timed once."""
    best = min(
        (each.median for each in first_round if each.median and each.entry.framework != "keel"), default=math.inf
    )
    return [
        each.entry
        for each in first_round
        if each.median and (each.median <= _WITHIN * best or each.entry.label in ("keel", "JAX"))
    ]


def compare(measurements: Iterable[Measurement]) -> list[Comparison]:
    rounds = defaultdict(list)
    for measurement in measurements:
        rounds[measurement.entry].append(measurement)
    grouped = defaultdict(list)
    for entry, taken in rounds.items():
        times = [each.median for each in taken if each.median is not None]
        first_call = min(each.first_call for each in taken)
        peak_memory = statistics.median(each.peak_memory for each in taken)
        figures = Figures(entry, min(times, default=None), first_call, peak_memory)
        grouped[entry.workload, entry.size].append(figures)
    return [Comparison(workload, size, figures) for (workload, size), figures in grouped.items()]


def geometric_mean(comparisons: Iterable[Comparison], size: str) -> tuple[float, int] | None:
    """Of the ratios at one size, with their number."""
    ratios = [each.ratio for each in comparisons if each.size == size and each.ratio]
    return (statistics.geometric_mean(ratios), len(ratios)) if ratios else None
