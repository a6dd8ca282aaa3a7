"""Runs the entries one after another, checks them against each other and prints the report."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from benchmarks.suite import machine, report
from benchmarks.suite.agreement import differences
from benchmarks.suite.entries import Entry, Measurement, entries_of
from benchmarks.suite.figures import compare, contenders
from benchmarks.suite.options import parse
from benchmarks.suite.processes import Crash, Processes
from benchmarks.suite.workloads import WORKLOADS


def schedule(options: argparse.Namespace, taken: Sequence[Measurement]) -> Iterator[Entry]:
    """A workload's rounds follow each other, so that a change in the machine's load falls on keel and its peers.

    `taken` grows as the entries are measured.
    """
    sizes = ["stated", "odd"] if options.sizes == "both" else [options.sizes]
    if "stated" in sizes and not options.no_scaling:
        sizes.append("deep")
    for name in options.only:
        for size in sizes:
            if size in WORKLOADS[name].sizes:
                yield from entries_of(name, size, options.frameworks)
                first_round = [each for each in taken if (each.entry.workload, each.entry.size) == (name, size)]
                yield from contenders(first_round) * (options.rounds - 1)


def disagreements(measurements: Sequence[Measurement]) -> Iterator[str]:
    """Each result is held against the first peer's, or keel's own first where no peer ran."""
    references: dict[tuple[str, str], Measurement] = {}
    for each in sorted(measurements, key=lambda each: each.entry.framework == "keel"):
        reference = references.setdefault((each.entry.workload, each.entry.size), each)
        for difference in differences(each.samples, reference.samples):
            yield f"{each.entry} disagrees with {reference.entry.label}: {difference}."


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    hardware, versions = machine.hardware(), machine.versions(options.frameworks)
    measurements: list[Measurement] = []
    failures = []
    with Processes() as processes:
        for entry in schedule(options, measurements):
            try:
                measurements.append(taken := processes.measure(entry, options.seconds))
                outcome = f"{report.duration(taken.median)}, first call {report.duration(taken.first_call)}"
            except Crash as crash:
                failures.append(str(crash))
                outcome = "crashed"
            print(f"{entry}: {outcome}", file=sys.stderr)
    failures.extend(disagreements(measurements))

    print(f"{hardware}.\n{', '.join(f'{name} {version}' for name, version in versions.items())}.")
    print(f"float32; {options.rounds} × {options.seconds:g} s an entry. A ratio above 1 is in keel's favour.\n")
    print(report.tables(compare(measurements)))
    if failures:
        print("\n## Failures", *failures, sep="\n\n")
    else:
        several = len({each.entry.framework for each in measurements}) > 1
        print("\nThe results agree." if several else "\nThere was no second framework to check the results against.")
    if options.json:
        raw = [{name: value for name, value in asdict(each).items() if name != "samples"} for each in measurements]
        settings = {"hardware": hardware, "versions": versions, "seconds": options.seconds, "rounds": options.rounds}
        options.json.write_text(json.dumps({**settings, "measurements": raw, "failures": failures}, indent=1) + "\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
