"""What keel costs outside `jit`: single operations on small arrays against JAX's, and the time to import it.

Exits with status 1 unless the results agree, no operation costs more than JAX's, and the import is within its limit.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from typing import Any

import jax
import numpy as np

import keel

IMPORT_LIMIT = 0.4
OPERATIONS = [
    "x + y", "x * 2.0", "x * next(rates)", "x + row", "x > 0", "x**2", "np.exp(x)", "np.tanh(x)", "np.maximum(x, 0)",
    "np.where(mask, x, y)", "x @ y", "x.sum()", "x.sum(0)", "x.mean()", "x.max()", "np.argmax(x)", "np.cumsum(row)",
    "np.sort(row)", "x.T", "x.reshape(-1)", "x.astype('int32')", "np.zeros((8, 8))", "np.concatenate([x, y])", "x[1]",
    "x[picks]", "x.at[1].set(0.0)",
]  # fmt: skip
# JAX compiles each of these to one kernel, where keel makes a NumPy call for each primitive. They have no target.
COMPOSITES = ["np.var(x)", "np.linalg.norm(x)", "x % 2", "top.nn.softmax(x)", "top.random.normal(key, (8, 8))"]


def names(top: Any) -> dict[str, Any]:
    x, y = top.numpy.asarray(np.random.default_rng(0).normal(size=(2, 8, 8)), "float32")
    arrays = {"x": x, "y": y, "row": x[0], "mask": x > y, "picks": top.numpy.array([2, 0, 5])}
    return {**arrays, "top": top, "np": top.numpy, "key": top.random.key(0), "rates": itertools.count(0.5)}


def microseconds(expression: str, calls: int, repeats: int) -> list[float]:
    """keel's and JAX's medians. JAX works in the background, so each run of calls ends by waiting for the last."""
    spaces = [names(keel), names(jax)]
    np.testing.assert_allclose(*(eval(expression, space) for space in spaces), rtol=1e-4, atol=1e-5)
    loop = f"for _ in range({calls}): result = {expression}\nresult.block_until_ready()"
    timers = [timeit.Timer(loop, globals=space) for space in spaces]
    # In turns, so that a change in the machine's load falls on both. The first turn is not counted.
    turns = [[timer.timeit(1) / calls * 1e6 for timer in timers] for _ in range(repeats + 1)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def import_seconds(package: str, repeats: int) -> float:
    """In a new process each time, NumPy included. The first run writes the bytecode, as an installer would."""
    script = f"import time; start = time.perf_counter(); import {package}; print(time.perf_counter() - start)"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-X", f"pycache_prefix={cache}", "-c", script]
        runs = [subprocess.run(command, env=environment, capture_output=True, check=True) for _ in range(repeats + 1)]
    return statistics.median(float(run.stdout) for run in runs[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    for top in (keel, jax):
        top.config.update("jax_platforms", "cpu")

    print(f"{'8 × 8 float32, µs a call':<32}{'keel':>8}{'JAX ' + jax.__version__:>12}{'ratio':>8}")
    ratios = {}
    for expression in [*OPERATIONS, *COMPOSITES]:
        ours, theirs = microseconds(expression, options.calls, options.repeats)
        ratios[expression] = theirs / ours
        print(f"{expression:<32}{ours:8.1f}{theirs:12.1f}{theirs / ours:7.2f}×")
    ours, theirs = (import_seconds(package, options.repeats) for package in ("keel", "jax"))
    print(f"{'import, seconds':<32}{ours:8.2f}{theirs:12.2f}{theirs / ours:7.2f}×   (limit {IMPORT_LIMIT:g} s)")
    return 0 if ours < IMPORT_LIMIT and all(ratios[expression] >= 1 for expression in OPERATIONS) else 1


if __name__ == "__main__":
    sys.exit(main())
