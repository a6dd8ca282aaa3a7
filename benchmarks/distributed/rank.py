"""What `mpiexec` starts: FRAMEWORK STEPS ROUND [STRATEGY]. Without a strategy, the ranks train apart."""

import importlib
import os
import sys

from benchmarks.distributed import task

if __name__ == "__main__":
    framework, steps, turn, *strategy = sys.argv[1:]
    task.take_a_core(int(turn))
    ranks = int(os.environ["PMI_SIZE"]) if strategy else 1
    importlib.import_module(f"benchmarks.distributed.{framework}_rank").train(*strategy or [""], ranks, int(steps))
