"""Samples a second of the suite's `cnn` on one-core ranks, 64 a rank: `keel.fit` beside PyTorch's DDP.

Exits with status 1 if data-parallel keel misses the target, or if the frameworks' losses disagree.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.distributed import task
from benchmarks.suite.machine import hardware

TARGET = 1.7
# Hydra listens on every interface, so it gets a network of its own.
APART = ["unshare", "--user", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
# glibc otherwise returns PyTorch's large buffers to the system at each step, and takes page faults for them.
TUNED = {"MALLOC_TRIM_THRESHOLD_": str(2**32), "MALLOC_MMAP_THRESHOLD_": str(2**25), "GLOO_SOCKET_IFNAME": "lo"}


class Entry(NamedTuple):
    framework: str
    ranks: int
    strategy: str = ""


class Result(NamedTuple):
    rate: float
    loss: float


ENTRIES = {
    "keel, one rank": Entry("keel", 1),
    "keel, data parallel": Entry("keel", 2, "data_parallel"),
    "keel, parameter server": Entry("keel", 2, "parameter_server"),
    "keel, two that exchange nothing": Entry("keel", 2),
    "PyTorch, one rank": Entry("torch", 1),
    "PyTorch DDP": Entry("torch", 2, "ddp"),
}


def measure(entry: Entry, steps: int, turn: int) -> Result:
    command = [*APART, str(Path(sys.executable).with_name("mpiexec")), "-n", str(entry.ranks), sys.executable]
    command += ["-m", "benchmarks.distributed.rank", entry.framework, str(steps), str(turn)]
    command += [entry.strategy] if entry.strategy else []
    variables = os.environ | {"OMP_NUM_THREADS": "1", "KEEL_PLATFORMS": "cpu"}
    variables |= TUNED if entry.framework == "torch" else {}
    printed = subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True, check=True, timeout=900).stdout
    ranks = [json.loads(line) for line in printed.splitlines()]
    return Result(entry.ranks * task.BATCH * steps / max(rank["seconds"] for rank in ranks), ranks[0]["loss"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs two cores.")
    rounds = [{entry: measure(entry, options.steps, n) for entry in ENTRIES.values()} for n in range(options.rounds)]

    def gains(entry: Entry) -> list[float]:
        """Within each round, since a shared machine's speed drifts."""
        return [each[entry].rate / each[Entry(entry.framework, 1)].rate for each in rounds]

    print(f"{hardware()}; medians of {options.rounds} rounds of {options.steps} steps\n")
    print("| | Samples a second | Over one rank | Lowest and highest | Mean loss |\n|---|---|---|---|---|")
    for name, entry in ENTRIES.items():
        rate, gain = statistics.median(each[entry].rate for each in rounds), gains(entry)
        spread, loss = f"{min(gain):.2f}–{max(gain):.2f}", rounds[0][entry].loss
        print(f"| {name} | {rate:,.0f} | {statistics.median(gain):.2f}× | {spread} | {loss:.4f} |")

    together = [result.loss for entry, result in rounds[0].items() if entry.strategy]
    agree = math.isclose(min(together), max(together), rel_tol=1e-3)
    met = statistics.median(gains(ENTRIES["keel, data parallel"])) >= TARGET
    print(f"\nThe target of {TARGET}× is {'met' if met else 'missed'}. The losses {'agree' if agree else 'DISAGREE'}.")
    return 0 if met and agree else 1


if __name__ == "__main__":
    sys.exit(main())
