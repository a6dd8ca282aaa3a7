"""The targets, and whether the figures meet them."""

from typing import NamedTuple

from benchmarks.gpu.entries import COPY, CUBIC, MIXED, PEERS, STEPS, TRANSFORMER, WAYS, Entry, Row
from benchmarks.gpu.timing import Results

OF_COPY_BANDWIDTH, OF_PEER, OF_FLOAT32 = 0.85, 1.0, 2.0


class Target(NamedTuple):
    name: str
    wanted: float
    ratio: float | None
    verdict: str


def targets(results: Results) -> list[Target]:
    def judged(name: str, wanted: float, above: float | None, below: float | None, *rows: Row) -> Target:
        if not above or not below:
            return Target(name, wanted, None, "not measured")
        if any(next(results.disagreements(row), None) for row in rows):
            return Target(name, wanted, above / below, "void: the results disagree")
        return Target(name, wanted, above / below, "met" if above / below >= wanted else "**missed**")

    def against_peers(row: Row) -> Target:
        times = {way: results.seconds(row, way) for way in PEERS}
        best = min(filter(None, times.values()), default=None)
        target = judged(f"{row} step against the fastest peer", OF_PEER, best, results.seconds(row, "keel"), row)
        # A peer without a figure might have been the fastest.
        absent = [WAYS[way] for way in PEERS if Entry(row, way) not in results.measured]
        if target.verdict == "met" and absent:
            return target._replace(verdict=f"undecided: no figure for {', '.join(absent)}")
        return target

    found = []
    if CUBIC in results.rows:
        bandwidths = results.bandwidth(CUBIC, "keel"), results.bandwidth(COPY, "cupy")
        found.append(judged("Fused element-wise bandwidth against a copy's", OF_COPY_BANDWIDTH, *bandwidths, CUBIC))
    found += [against_peers(row) for row in STEPS if row in results.rows]
    if MIXED in results.rows:
        times = results.seconds(TRANSFORMER, "keel"), results.seconds(MIXED, "keel")
        found.append(judged("`transformer` in mixed precision against float32", OF_FLOAT32, *times, TRANSFORMER, MIXED))
    return found
