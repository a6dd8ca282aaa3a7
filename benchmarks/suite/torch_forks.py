"""Imports PyTorch once, which takes seconds, and forks a process for each entry.

A line of input is a worker's arguments and a file for its output, in JSON. A line of output is its exit status.
Nothing is computed before the fork, so each child starts its own thread pools.
"""

import importlib
import json
import multiprocessing
import os
import sys
from pathlib import Path

from benchmarks.suite import worker

PRELOADED = ["benchmarks.suite.torch_peer", "torch._dynamo", "torch._inductor.compile_fx"]


def work(arguments: list[str], log: str) -> None:
    with Path(log).open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    worker.main(*arguments)


def main() -> None:
    for module in PRELOADED:
        importlib.import_module(module)
    # Inductor tests the C++ compiler's vector support once in a process, by importing PyTorch in yet another.
    importlib.import_module("torch._inductor.cpu_vec_isa").pick_vec_isa()
    for line in sys.stdin:
        child = multiprocessing.get_context("fork").Process(target=work, args=json.loads(line))
        child.start()
        child.join()
        print(child.exitcode, flush=True)


if __name__ == "__main__":
    main()
