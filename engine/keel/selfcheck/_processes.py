"""Gives each device a process of its own, so that one which crashes or hangs says nothing about the others."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

TIMEOUT = 120.0
_REAPING = 2.0
_SOURCE_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Verdict:
    """`id` counts the visible devices of the platform, and `kind` is the model."""

    platform: str
    id: int
    kind: str
    passed: bool
    reason: str
    seconds: float

    def __str__(self) -> str:
        name = self.platform if self.platform == "cpu" else f"{self.platform}:{self.id} ({self.kind})"
        return f"{name} {'passed' if self.passed else 'FAILED'}. {self.reason}"


@dataclass(frozen=True)
class Report:
    """`problem` says why the GPUs could not be listed. It is empty on a machine that simply has none."""

    devices: list[Verdict]
    problem: str

    @property
    def passed(self) -> bool:
        return not self.problem and all(verdict.passed for verdict in self.devices)

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}

    def __str__(self) -> str:
        lines = [str(verdict) for verdict in self.devices]
        if all(verdict.platform == "cpu" for verdict in self.devices):
            lines.append(f"No GPU was checked. {self.problem}" if self.problem else "No GPU is visible.")
        return "\n".join(lines)


def check(timeout: float = TIMEOUT) -> Report:
    """Checks the CPU and every visible GPU, all at once. This process touches no GPU itself."""
    with ThreadPoolExecutor(max_workers=256) as pool:
        running = [pool.submit(_verdict, "cpu", 0, "cpu", timeout)]
        listing, fault = _ask("list", timeout)
        kinds = listing.get("kinds", [])
        running += [pool.submit(_verdict, "gpu", id, kind, timeout) for id, kind in enumerate(kinds)]
        problem = f"The process that lists the GPUs {fault}" if fault else listing["problem"]
        return Report([each.result() for each in running], problem)


def _verdict(platform: str, id: int, kind: str, timeout: float) -> Verdict:
    start = time.monotonic()
    # A process that uses a later GPU also starts CUDA on the first that it sees, which may be the broken one.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    alone = {"CUDA_VISIBLE_DEVICES": visible.split(",")[id].strip() if visible else str(id)}
    state, fault = _ask(platform, timeout, **(alone if platform == "gpu" else {}))
    failures = state.get("failures", [])
    if fault:
        failures.append(f"{state['running']}: the process {fault}" if state.get("running") else f"The process {fault}")
    reason = " ".join(failures) or f"All {state['programs']} programs agree with NumPy on the CPU."
    return Verdict(platform, id, kind, not failures, reason, round(time.monotonic() - start, 2))


def _ask(question: str, timeout: float, **variables: str) -> tuple[dict[str, Any], str]:
    """The last state that a worker wrote, and how it ended if that was badly."""
    paths = [str(_SOURCE_ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    # The compiler is among the things checked, so nothing comes from its cache.
    environment = os.environ | variables | {"KEEL_ENABLE_COMPILATION_CACHE": "0"}
    if "site-packages" not in _SOURCE_ROOT.parts:
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    with tempfile.TemporaryDirectory(prefix="keel-selfcheck-") as folder:
        file, log = Path(folder) / "state.json", Path(folder) / "log"
        command = [sys.executable, "-P", "-m", "keel.selfcheck._worker", str(file), str(timeout), question]
        with log.open("wb") as output:
            process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            fault = _ending(process.wait(timeout), log)
        except subprocess.TimeoutExpired:
            fault = f"did not finish within {timeout:g} s."
        finally:
            process.kill()
            # A process that is stuck inside a driver cannot even be killed.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_REAPING)
        state = json.loads(file.read_text()) if file.exists() else {}
        return state, fault or ("" if state.get("finished") else "ended without an answer.")


def _ending(status: int, log: Path) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})."
    last_line = log.read_text(errors="replace").strip().rpartition("\n")[2][:300]
    return f"exited with code {status}{': ' if last_line else ''}{last_line.rstrip('.')}." if status else ""
