"""Gives each entry a process and an environment of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from benchmarks.suite.entries import Entry, Measurement

ROOT = Path(__file__).parents[2]
# Huge pages, and no returning of freed memory: much of a peer's time on large arrays is otherwise page faults.
TUNABLES = "glibc.malloc.hugetlb=1:glibc.malloc.trim_threshold=4000000000:glibc.malloc.mmap_threshold=1000000000"


class Crash(Exception):
    pass


def environment_of(entry: Entry, inherited: Mapping[str, str]) -> dict[str, str]:
    """keel and JAX get no compilation cache, so that a first call compiles. PyTorch's first call has no target."""
    return {
        "TORCHINDUCTOR_CACHE_DIR": str(Path(sys.prefix) / "inductor"),
        # Inductor's pool of compilers would still be starting, on the same CPUs, while the calls are timed.
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        **{name: value for name, value in inherited.items() if name != "GLIBC_TUNABLES"},
        **({"GLIBC_TUNABLES": TUNABLES} if entry.tuned else {}),
        "KEEL_ENABLE_COMPILATION_CACHE": "0",
        "JAX_ENABLE_COMPILATION_CACHE": "0",
        "KEEL_PLATFORMS": "cpu",
        "JAX_PLATFORMS": "cpu",
    }


class Processes(ExitStack):
    """PyTorch's processes are forks, so their first-call times and peak memory compare with nothing else."""

    def __init__(self) -> None:
        super().__init__()
        self._parents: dict[bool, subprocess.Popen[str]] = {}

    def measure(self, entry: Entry, seconds: float) -> Measurement:
        with tempfile.TemporaryDirectory() as folder:
            file, log = Path(folder) / "measurement.json", Path(folder) / "log"
            log.touch()
            start = self._fork if entry.framework == "torch" else self._spawn
            status = start(entry, [json.dumps(asdict(entry)), str(seconds), str(file)], log)
            if status == -signal.SIGALRM:
                raise Crash(f"{entry} ran past its time limit.")
            if status:
                raise Crash(f"{entry} ended with status {status}:\n{log.read_text(errors='replace')[-3000:]}")
            return Measurement(**{**json.loads(file.read_text()), "entry": entry})

    def _spawn(self, entry: Entry, arguments: list[str], log: Path) -> int:
        command = [sys.executable, "-m", "benchmarks.suite.worker", *arguments]
        with log.open("w") as file:
            return subprocess.call(command, cwd=ROOT, env=environment_of(entry, os.environ), stdout=file, stderr=file)

    def _fork(self, entry: Entry, arguments: list[str], log: Path) -> int:
        # glibc reads its tunables as a program starts, so tuned and plain entries have different parents.
        if entry.tuned not in self._parents:
            command, pipe = [sys.executable, "-m", "benchmarks.suite.torch_forks"], subprocess.PIPE
            environment = environment_of(entry, os.environ)
            started = subprocess.Popen(command, cwd=ROOT, env=environment, stdin=pipe, stdout=pipe, text=True)
            self._parents[entry.tuned] = self.enter_context(started)
        parent = self._parents[entry.tuned]
        assert parent.stdin and parent.stdout
        print(json.dumps([arguments, str(log)]), file=parent.stdin, flush=True)
        if status := parent.stdout.readline():
            return int(status)
        del self._parents[entry.tuned]
        raise Crash(f"{entry} did not run: the process that imports PyTorch ended with status {parent.wait()}.")
