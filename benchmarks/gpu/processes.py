"""Starts processes that find keel in the checkout, and that end by a deadline."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

ROOT = Path(__file__).parents[2]
_EMULATION = ROOT / "tests" / "engine" / "gpu" / "everywhere"
_TAIL = 1500
_REAPING = 2.0


class Ending(NamedTuple):
    """`status` is None if the deadline ended the process."""

    status: int | None
    output: str
    errors: str

    def __str__(self) -> str:
        if self.status is None:
            return "ran past its deadline"
        return f"ended with status {self.status}:\n{(self.output + self.errors)[-_TAIL:].strip()}"


class Processes:
    """A context manager. Every cache is in `scratch`, so one run leaves nothing for the next."""

    def __init__(self, emulate: bool = False) -> None:
        self.emulate = emulate
        self._paths = [ROOT / "engine", ROOT, *([_EMULATION] if emulate else [])]
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False
        # The emulated driver heeds the variable too, which may be hiding real GPUs.
        self._visible = {"CUDA_VISIBLE_DEVICES": "0"} if emulate else {}

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="keel-gpu-", ignore_cleanup_errors=True)
        self.scratch = Path(self._folder.name)
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed = True
        for process in list(self._running):
            _kill(process)
        self._folder.cleanup()

    def python(self, *arguments: object, deadline: float, **variables: str) -> Ending:
        return self.run([sys.executable, *arguments], deadline=deadline, **variables)

    def run(self, command: Sequence[object], *, deadline: float, **variables: str) -> Ending:
        """`deadline` is a reading of `time.monotonic`. Any thread may call this."""
        if self._closed or time.monotonic() >= deadline:
            return Ending(None, "", "")
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=ROOT,
                env=self._environment() | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,  # So that PyTorch's compilers end with it.
            )
            self._running.add(process)
            try:
                status = process.wait(deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                status = None
            finally:
                _kill(process)
                self._running.discard(process)
            output.seek(0)
            errors.seek(0)
            return Ending(status, output.read().decode(errors="replace"), errors.read().decode(errors="replace"))

    def _environment(self) -> dict[str, str]:
        paths = [*map(str, self._paths), *filter(None, [os.environ.get("PYTHONPATH")])]
        return os.environ | {
            **self._visible,
            "PYTHONPATH": os.pathsep.join(paths),
            "KEEL_COMPILATION_CACHE_DIR": str(self.scratch / "keel"),
            "TORCHINDUCTOR_CACHE_DIR": str(self.scratch / "inductor"),
        }


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_REAPING)
