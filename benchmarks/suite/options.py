"""The command line."""

import argparse
import importlib.util
import math
from collections.abc import Sequence
from pathlib import Path

from benchmarks.suite.entries import FRAMEWORKS
from benchmarks.suite.workloads import WORKLOADS

DESCRIPTION = """keel against JAX, PyTorch and NumPy, each in a process of its own. Exits with status 1 if results
disagree or a process crashes. A missed target is marked in the tables."""


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=DESCRIPTION)
    add = parser.add_argument
    add("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), metavar="NAME", help=", ".join(WORKLOADS))
    add("--sizes", choices=["stated", "odd", "both"], default="both")
    add("--frameworks", default=",".join(FRAMEWORKS), metavar="LIST", help="default: %(default)s")
    add("--seconds", type=float, default=1.0, help="time spent measuring each entry after its warm-up (default: 1)")
    add("--rounds", type=int, default=3, help="turns that keel and the best peers take; the best counts (default: 3)")
    add("--no-scaling", action="store_true", help="leave out the first calls of the deeper networks")
    add("--json", type=Path, metavar="FILE", help="write every process's figures here")
    options = parser.parse_args(arguments)

    options.frameworks = options.frameworks.split(",")
    for name in options.frameworks:
        if name not in FRAMEWORKS:
            parser.error(f"there is no framework {name!r}; choose from {', '.join(FRAMEWORKS)}")
        if importlib.util.find_spec(name) is None:
            parser.error(f"{name} is not installed; run `make bench`, or leave it out of --frameworks")
    if not 0 < options.seconds < math.inf:
        parser.error(f"--seconds must be a positive number, not {options.seconds:g}")
    if options.rounds < 1:
        parser.error(f"--rounds must be at least 1, not {options.rounds}")
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"--json needs a file in a folder that exists, not {options.json}")
    return options
