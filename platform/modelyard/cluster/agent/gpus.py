"""Which GPUs a node offers: those that pass keel's self-check, which runs in a fresh process."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from modelyard.cluster.agent.variables import process_variables
from modelyard.lifeline import Child, describe_exit

# One of these exists wherever NVIDIA's driver is loaded, the last under WSL. Elsewhere a node starts no check.
DRIVER_FILES = ("/proc/driver/nvidia", "/dev/nvidiactl", "/dev/dxg")
_REPORT = "report.json"
# The self-check has limits of its own, two minutes to list the GPUs and two for each. This is for when those fail.
_PATIENCE = 270.0


@dataclass(frozen=True)
class GpuCheck:
    """`device` is what selects the GPU in CUDA_VISIBLE_DEVICES: its number on the machine, or its UUID."""

    device: str
    name: str
    passed: bool
    reason: str


@dataclass(frozen=True)
class Survey:
    """`problem` says why a machine that has a driver could check no GPU."""

    checks: Sequence[GpuCheck] = ()
    problem: str = ""

    @property
    def offered(self) -> list[str]:
        """An attempt's `gpu_indices` count these."""
        return [check.device for check in self.checks if check.passed]

    @property
    def complaints(self) -> list[str]:
        failed = [check for check in self.checks if not check.passed]
        lines = [f"GPU {check.device} ({check.name}) is not offered. {check.reason}" for check in failed]
        return [*lines, f"No GPU is offered. {self.problem}"] if self.problem else lines


def survey() -> Survey:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible == "" or not any(Path(file).exists() for file in DRIVER_FILES):
        return Survey()
    with tempfile.TemporaryDirectory(prefix="modelyard-selfcheck-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "tmp").mkdir()
        # The check gets what a workload would, so that a GPU which passes it works there too.
        variables = process_variables(folder) | ({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
        child = Child(__name__, variables, folder=folder)
        try:
            if status := child.process.wait(_PATIENCE):
                return Survey(problem=f"The self-check {describe_exit(status)}. Its message is in the node's log.")
        except subprocess.TimeoutExpired:
            return Survey(problem=f"The self-check did not finish within {_PATIENCE:g} s.")
        finally:
            child.kill()
        report = json.loads((folder / _REPORT).read_text())
    checks = [
        GpuCheck(_device(each["id"], visible), each["kind"], each["passed"], each["reason"])
        for each in report["devices"]
        if each["platform"] != "cpu"
    ]
    return Survey(checks, report["problem"])


def _device(id: int, visible: str | None) -> str:
    return visible.split(",")[id].strip() if visible else str(id)


def main() -> None:
    """The fresh process."""
    from keel import selfcheck

    Path(_REPORT).write_text(json.dumps(selfcheck.check().as_json()))
