"""The outcome as Markdown, short enough to read in a terminal. The JSON file has the rest."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.gpu.entries import COPY, CUBIC, PEERS, SOFTMAX, WAYS, Entry
from benchmarks.gpu.nccl import Stage
from benchmarks.gpu.primitives import Tally
from benchmarks.gpu.targets import targets
from benchmarks.gpu.timing import Results
from benchmarks.suite.report import ABSENT, duration, table

_MOST_LISTED = 12


def verdict(device: Mapping[str, Any]) -> str:
    outcome = "passed" if device["passed"] else "FAILED"
    return f"- {device['platform']}:{device['id']} ({device['kind']}) {outcome}. {device['reason']}"


def primitives(tally: Tally) -> str:
    counts = f"{tally.passed:,} passed, {len(tally.failures):,} failed, {tally.skipped:,} skipped"
    if tally.unfinished:
        counts += f", {tally.unfinished:,} not reached"
    lines = [f"{counts}, of {tally.total:,}."]
    lines += [f"- {each.name}: {textwrap.shorten(each.message, 200)}" for each in tally.failures[:_MOST_LISTED]]
    if len(tally.failures) > _MOST_LISTED:
        lines.append(f"- And {len(tally.failures) - _MOST_LISTED:,} more. `--json FILE` keeps them all.")
    return "\n".join([*lines, *filter(None, [tally.problem])])


def _cards(count: int, kind: str = "") -> str:
    return f"{count} {kind}card{'s' * (count != 1)}"


def _stage(stage: Stage) -> str:
    if stage.skipped:
        return f"- {stage.title}: skipped, since {stage.skipped}."
    route = f", through the host, since {stage.through_host}" if stage.through_host else ""
    route += f", with NCCL {stage.version}" if stage.version else ""
    outcome = f"{len(stage.passed)} passed, {len(stage.failures)} failed"
    return "\n  - ".join([f"- {stage.title} on {_cards(stage.cards)}{route}: {outcome}.", *stage.failures])


def collectives(stages: Sequence[Stage], cards: int, label: str) -> str:
    """`cards` counts real ones alone."""
    rows = [
        [
            stage.title,
            f"`{each['collective']}`",
            f"{each['bytes']:,}",
            "ran" if each["seconds"] is None else duration(each["seconds"]),
            f"{each['bus_bandwidth'] / 1e9:,.3g} GB/s" if each["bus_bandwidth"] else ABSENT,
        ]
        for stage in stages
        for each in stage.times
    ]
    parts = [
        f"## Collectives against the CPU{label}",
        "\n".join(map(_stage, stages)),
        f"NCCL passed on {_cards(cards, 'real ')}.{' A group of one moves nothing between cards.' * (cards == 1)}",
        table(f"Median time of a `pmap` call{label}", ["Run", "Collective", "Bytes", "Time", "Bus bandwidth"], rows),
    ]
    return "\n\n".join(filter(None, parts))


def _cell(results: Results, entry: Entry) -> str:
    if found := results.measured.get(entry):
        return "ran" if found.seconds is None else duration(found.seconds)
    return "crashed" if entry in results.crashed else "out of time" if entry in results.late else ABSENT


def benchmark(results: Results, label: str) -> str:
    """`label` ends each title, and says if the GPU is emulated."""
    ways = ("keel", *PEERS)
    rows = [[str(row), *(_cell(results, Entry(row, way)) for way in ways)] for row in results.rows if row != COPY]
    versions = {WAYS[entry.package]: found.version for entry, found in results.measured.items() if found.version}
    notes = [", ".join(f"{name} {version}" for name, version in versions.items()) + "."] if versions else []
    notes += [f"{WAYS[package]} was skipped: {cause}." for package, cause in results.skipped.items()]
    for name, row, way in [("A copy", COPY, "cupy"), ("`cubic`", CUBIC, "keel"), ("`softmax`", SOFTMAX, "keel")]:
        if bandwidth := results.bandwidth(row, way):
            notes.append(f"{name} in {WAYS[way]} reads and writes {bandwidth / 1e9:,.0f} GB/s.")
    verdicts = [
        # Rounded down, so that a miss never looks like the target.
        [name, f"{wanted:g}×", f"{math.floor(100 * ratio) / 100:.2f}×" if ratio else ABSENT, verdict]
        for name, wanted, ratio, verdict in targets(results)
    ]
    parts = [
        table(f"Median time of a call{label}", ["Workload", *(WAYS[way] for way in ways)], rows),
        "\n".join(notes),
        table(f"Targets{label}", ["Target", "At least", "Measured", "Verdict"], verdicts),
    ]
    if results.failures:
        parts += [f"## Failures of the benchmark{label}", *results.failures[:_MOST_LISTED]]
    return "\n\n".join(filter(None, parts))
