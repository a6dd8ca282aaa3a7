"""The command line."""

import argparse
import importlib.util
import math
import os
from collections.abc import Sequence
from pathlib import Path

PARTS = ("primitives", "nccl", "cubic", "softmax", "mlp", "transformer")
_NEEDED = ("llvmlite", "ml_dtypes", "numpy", "opt_einsum", "pytest", "scipy")
_DESCRIPTION = """Runs keel's self-check, its primitive suite and a benchmark against JAX and PyTorch on the first
visible GPU, and NCCL's collectives on all of them. Exits with status 1 if a result is wrong or a process crashes, and 2
if there is no GPU. A missed target is marked in the tables."""


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=_DESCRIPTION)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    add("-k", dest="keyword", default="", metavar="EXPRESSION", help="select among the primitives, as pytest's -k does")
    add("--minutes", type=float, default=7.75, help="the deadline of the whole run (default: %(default)s)")
    add("--workers", type=int, default=min(cores, 16), help="processes for the primitives (default: %(default)s)")
    add("--emulate", action="store_true", help="try this command on the tests' emulated GPU; nothing is timed")
    add("--json", type=Path, metavar="FILE", help="write every figure and every failure here")
    options = parser.parse_args(arguments)

    if missing := [name for name in _NEEDED if importlib.util.find_spec(name) is None]:
        parser.error(f"these packages are not installed: {', '.join(missing)}")
    if not 0 < options.minutes < math.inf:
        parser.error(f"--minutes must be a positive number, not {options.minutes:g}")
    if options.workers < 1:
        parser.error(f"--workers must be at least 1, not {options.workers}")
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"--json needs a file in a folder that exists, not {options.json}")
    return options
