"""Which GPUs a node offers: those that pass keel's self-check, which runs in a fresh process."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from modelyard.cluster.agent import nvml
from modelyard.cluster.agent.variables import process_variables
from modelyard.lifeline import Child, describe_exit

# One of these exists wherever NVIDIA's driver is loaded, the last under WSL. Elsewhere a node starts no check.
DRIVER_FILES = ("/proc/driver/nvidia", "/dev/nvidiactl", "/dev/dxg")
DEVICE_FOLDER = Path("/dev")
REPORT = "report.json"
# The self-check has limits of its own, two minutes to list the GPUs and two for each. This is for when those fail.
PATIENCE = 270.0
_CONTROL_DEVICES = ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools", "dxg")


@dataclass(frozen=True)
class GpuCheck:
    """`device` is what selects the GPU in CUDA_VISIBLE_DEVICES: its number on the machine, or its UUID."""

    device: str
    name: str
    passed: bool
    reason: str


@dataclass(frozen=True)
class Offer:
    """A GPU that workloads may be given. It has no `card` if NVML does not know it."""

    device: str
    model: str
    card: nvml.Card | None

    @property
    def selector(self) -> str:
        """CUDA numbers only the devices that it can open, so in a sandbox a number would mean another GPU."""
        return self.card.uuid if self.card else self.device


@dataclass(frozen=True)
class Survey:
    """`problem` says why a machine that has a driver could check no GPU. An attempt's `gpu_indices` count `offered`."""

    checks: Sequence[GpuCheck] = ()
    problem: str = ""
    offered: Sequence[Offer] = ()

    @property
    def complaints(self) -> list[str]:
        failed = [check for check in self.checks if not check.passed]
        lines = [f"GPU {check.device} ({check.name}) is not offered. {check.reason}" for check in failed]
        return [*lines, f"No GPU is offered. {self.problem}"] if self.problem else lines


def has_driver() -> bool:
    return any(Path(file).exists() for file in DRIVER_FILES)


def device_files(offers: Sequence[Offer]) -> tuple[Path, ...]:
    """All that a process needs of /dev to use these GPUs, and nothing that opens another."""
    own = [f"nvidia{offer.card.minor}" for offer in offers if offer.card and offer.card.minor is not None]
    paths = [DEVICE_FOLDER / name for name in (*_CONTROL_DEVICES, *own) if offers]
    return tuple(path for path in paths if path.exists())


def survey(*, sandboxed: bool) -> Survey:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible == "" or not has_driver():
        return Survey()
    checked = _self_check(visible)
    try:
        cards, unknown = nvml.cards(), "NVML does not list it as a whole GPU."
    except nvml.NvmlError as error:
        cards, unknown = [], str(error)
    checks, offered = [], []
    for check in checked.checks:
        card = card_of(check.device, cards)
        if check.passed and card is None and sandboxed and (DEVICE_FOLDER / "nvidiactl").exists():
            check = replace(check, passed=False, reason=f"A sandbox cannot be given its device file. {unknown}")
        if check.passed:
            offered.append(Offer(check.device, card.model if card else check.name, card))
        checks.append(check)
    return Survey(checks, checked.problem, offered)


def card_of(device: str, cards: Sequence[nvml.Card | None]) -> nvml.Card | None:
    if device.isdecimal():
        return cards[int(device)] if int(device) < len(cards) else None
    # CUDA takes the start of a UUID for the whole.
    return next((card for card in cards if card and card.uuid.startswith(device)), None)


def _self_check(visible: str | None) -> Survey:
    with tempfile.TemporaryDirectory(prefix="modelyard-selfcheck-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # The check gets what a workload would, so that a GPU which passes it works there too.
        variables = process_variables(folder, folder) | ({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
        child = Child(__name__, variables, folder=folder)
        try:
            if status := child.process.wait(PATIENCE):
                return Survey(problem=f"The self-check {describe_exit(status)}. Its message is in the node's log.")
        except subprocess.TimeoutExpired:
            return Survey(problem=f"The self-check did not finish within {PATIENCE:g} s.")
        finally:
            child.kill()
        return read_report((folder / REPORT).read_text(), visible)


def read_report(text: str, visible: str | None) -> Survey:
    report = json.loads(text)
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

    Path(REPORT).write_text(json.dumps(selfcheck.check().as_json()))
