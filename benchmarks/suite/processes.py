"""Gives each entry a process and an environment of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from benchmarks.suite.entries import Entry, Measurement

ROOT = Path(__file__).parents[2]
# Huge pages, and no returning of freed memory: much of a peer's time on large arrays is otherwise page faults.
TUNABLES = "glibc.malloc.hugetlb=1:glibc.malloc.trim_threshold=4000000000:glibc.malloc.mmap_threshold=1000000000"
TIME_LIMIT = 900


class Crash(Exception):
    pass


def environment_of(entry: Entry, inherited: Mapping[str, str]) -> dict[str, str]:
    """keel and JAX get no compilation cache, so that a first call compiles. PyTorch's first call has no target."""
    return {
        "TORCHINDUCTOR_CACHE_DIR": str(Path(sys.prefix) / "inductor"),
        **{name: value for name, value in inherited.items() if name != "GLIBC_TUNABLES"},
        **({"GLIBC_TUNABLES": TUNABLES} if entry.tuned else {}),
        "KEEL_ENABLE_COMPILATION_CACHE": "0",
        "JAX_ENABLE_COMPILATION_CACHE": "0",
        "JAX_PLATFORMS": "cpu",
    }


def measure(entry: Entry, seconds: float) -> Measurement:
    environment, limit = environment_of(entry, os.environ), TIME_LIMIT + 2 * seconds
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "measurement.json"
        command = [sys.executable, "-m", "benchmarks.suite.worker", json.dumps(asdict(entry)), str(seconds), str(file)]
        try:
            ended = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=limit)
        except subprocess.TimeoutExpired:
            raise Crash(f"{entry} did not finish in {limit:g} s.") from None
        if ended.returncode:
            raise Crash(f"{entry} ended with status {ended.returncode}:\n{ended.stderr[-3000:]}")
        return Measurement(**{**json.loads(file.read_text()), "entry": entry})
