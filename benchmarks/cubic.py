"""x³ + x² + x over a large float32 array: keel's `jit` against NumPy, in one run.

Exits with status 1 unless the results agree, the function is one kernel, and keel is at least four times as fast.
"""

import argparse
import platform
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import keel

TARGET = 4.0


def cubic(x: Any) -> Any:
    return x * x * x + x * x + x


def seconds(function: Callable[[], object]) -> float:
    """The time of one call, which includes allocating its result and dropping it."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="rows and columns of the array")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()

    data = np.random.default_rng(0).standard_normal((options.size, options.size), np.float32)
    x = keel.numpy.asarray(data)
    jitted = keel.jit(cubic)
    first_call = seconds(lambda: jitted(x))
    kernels = jitted.lower(x).compile().kernel_count
    agree = np.array_equal(jitted(x), cubic(data))

    # In turns, so that a change in the machine's load falls on both.
    pairs = [(seconds(lambda: cubic(data)), seconds(lambda: jitted(x))) for _ in range(options.repeats)]
    theirs, ours = (statistics.median(times) for times in zip(*pairs, strict=True))

    print(f"{options.size:,} × {options.size:,} float32 on {platform.machine()}, median of {options.repeats} calls")
    print(f"NumPy {np.__version__:<8}{theirs * 1e3:8.1f} ms")
    print(f"keel          {ours * 1e3:8.1f} ms   (first call {first_call * 1e3:.0f} ms)")
    print(f"ratio         {theirs / ours:8.1f}×    (target {TARGET:g}×)")
    print(f"kernels       {kernels:8}")
    print(f"results       {'equal' if agree else 'DIFFER':>8}")
    return 0 if agree and kernels == 1 and theirs / ours >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
