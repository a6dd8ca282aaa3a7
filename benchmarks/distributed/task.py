"""What every rank trains, and how it reports."""

import json
import os
import sys

import numpy as np

from benchmarks.suite import inputs
from benchmarks.suite.workloads import WORKLOADS

SIZE = WORKLOADS["cnn"].sizes["stated"]
BATCH: int = SIZE["batch"]
"""For each rank."""
WARM_UP = 20
"""Steps before the clock starts."""


def problem(ranks: int, steps: int) -> inputs.Problem:
    """The suite's `cnn`, with new images for every step. The weights are drawn first, so every run has the same."""
    return inputs.cnn(np.random.default_rng(0), **{**SIZE, "batch": BATCH * ranks * (WARM_UP + steps)})


def take_a_core(turn: int = 0) -> None:
    """Call it before any library starts a thread. A lone rank takes the two cores in turn, since one may be slower."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[(int(os.environ["PMI_RANK"]) + turn) % 2]])


def report(seconds: float, loss: float) -> None:
    """In one write, since the ranks share an output."""
    sys.stdout.write(json.dumps({"seconds": seconds, "loss": loss}) + "\n")
    sys.stdout.flush()
