"""Runs the four parts in turn, each with a deadline, and prints each one's outcome as it ends."""

import json
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from benchmarks.gpu import nccl, primitives, report, timing
from benchmarks.gpu.entries import schedule
from benchmarks.gpu.options import parse
from benchmarks.gpu.processes import Processes
from benchmarks.gpu.targets import targets

# The most that the first three parts may take of the whole. The benchmark gets what they leave.
SELFCHECK_SHARE, PRIMITIVES_SHARE, NCCL_SHARE = 0.15, 0.35, 0.2
NO_GPU = 2
EMULATED = """EMULATED: no GPU took part. keel's CUDA source ran on the CPU, at tiny sizes, and nothing was timed."""


def main(arguments: Sequence[str] | None = None) -> int:
    options, start = parse(arguments), time.monotonic()
    seconds = 60 * options.minutes

    def say(text: str) -> None:
        print(f"[{time.monotonic() - start:3.0f} s] {text}", file=sys.stderr, flush=True)

    with Processes(options.emulate) as processes:
        limit = SELFCHECK_SHARE * seconds
        command = "-m", "keel.selfcheck", "--json", "--timeout", limit
        ending = processes.python(*command, deadline=start + 2 * limit + 10)
        if not ending.output.startswith("{"):
            print(f"The self-check {ending}", file=sys.stderr)
            return 1
        selfcheck = json.loads(ending.output)
        gpus = [each for each in selfcheck["devices"] if each["platform"] != "cpu"]
        if not gpus:
            cause = selfcheck["problem"] or "This needs an NVIDIA GPU that is visible to the process, and its driver."
            print(f"keel finds no GPU, so nothing was measured. {cause}", file=sys.stderr)
            return NO_GPU

        emulated = "emulated" in gpus[0]["kind"].lower()
        label = " (emulated)" if emulated else ""
        record: dict[str, Any] = {"gpu": gpus[0]["kind"], "emulated": emulated, "selfcheck": selfcheck}
        failed = [] if selfcheck["passed"] else ["the self-check"]
        print(f"# keel on {gpus[0]['kind']}", *([EMULATED] if emulated else []), f"## Self-check{label}", sep="\n\n")
        print("", *map(report.verdict, selfcheck["devices"]), sep="\n", flush=True)

        workloads = [name for name in options.only if name not in ("primitives", "nccl")]
        if "primitives" in options.only:
            say(f"The primitive suite starts, in {options.workers} processes.")
            is_last = not workloads and "nccl" not in options.only
            deadline = start + seconds if is_last else time.monotonic() + PRIMITIVES_SHARE * seconds
            tally = primitives.run(processes, options.workers, deadline, options.keyword)
            record["primitives"] = asdict(tally)
            failed += [] if tally.ok else ["the primitive suite"]
            print(f"\n## Primitives against the CPU{label}\n\n{report.primitives(tally)}\n", flush=True)

        if "nccl" in options.only:
            say("The collectives start.")
            stages = nccl.run(
                processes, time.monotonic() + NCCL_SHARE * seconds if workloads else start + seconds, emulated
            )
            cards = 0 if emulated else nccl.cards_with_nccl(stages)
            record["nccl"] = {"cards": cards, "stages": list(map(asdict, stages))}
            failed += ["the collectives"] if any(stage.failures for stage in stages) else []
            print(f"\n{report.collectives(stages, cards, label)}\n", flush=True)

        if workloads:
            say("The benchmark starts.")
            results = timing.run(processes, schedule(workloads), start + seconds, emulated, say)
            record["benchmark"] = results.as_json() | {"targets": [each._asdict() for each in targets(results)]}
            failed += ["the benchmark"] if results.failures else []
            print(f"\n{report.benchmark(results, label)}\n")

    print(f"FAILED{label}: {', '.join(failed)}." if failed else f"Nothing failed{label}.")
    if options.json:
        options.json.write_text(json.dumps(record | {"failed": failed}, indent=1) + "\n")
    return 1 if failed else 0


if __name__ == "__main__":
    # The processes have sessions of their own, and are ended as this one unwinds.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    sys.exit(main())
