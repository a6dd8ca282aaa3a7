"""The part for NCCL: all the cards in one process, and then two processes under `mpiexec`."""

import importlib.util
import json
import shutil
import sys
import sysconfig
import time
from dataclasses import dataclass, field
from typing import Any

from benchmarks.gpu.processes import Processes

_WORKER = "-m", "benchmarks.gpu.nccl_worker"
# NCCL listens for its peers, by default on the machine's network.
_VARIABLES = {"NCCL_SOCKET_IFNAME": "lo", "KEEL_PLATFORMS": "cuda"}
# Hydra's ranks leave its session, so it takes a process namespace to end them at a deadline. MPICH names its shared
# memory after process ids, which such namespaces repeat.
_APART = (
    *("unshare", "--user", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'mount -t tmpfs none /dev/shm && ip link set lo up && "$@"', "-"),
)


@dataclass
class Stage:
    title: str
    skipped: str = ""
    cards: int = 0
    """How many different ones took part."""
    version: str = ""
    through_host: str = ""
    """Why NCCL took no part."""
    passed: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    times: list[dict[str, Any]] = field(default_factory=list)


def cards_with_nccl(stages: list[Stage]) -> int:
    """The most cards on which NCCL itself ran every check with the right result."""
    return max((each.cards for each in stages if each.version and not each.failures), default=0)


def run(processes: Processes, deadline: float, emulated: bool) -> list[Stage]:
    worker = [sys.executable, *_WORKER, "emulated" if emulated else "real"]
    # The emulator has two GPUs, of which the other parts are shown one.
    variables = _VARIABLES | ({"CUDA_VISIBLE_DEVICES": "0,1"} if processes.emulate else {})
    # The second stage finds most of its code compiled.
    stages = [_stage("One process", processes, worker, (time.monotonic() + 2 * deadline) / 3, variables)]
    launcher = _launcher(processes, deadline)
    if isinstance(launcher, str):
        return [*stages, Stage("Two processes", skipped=launcher)]
    return [*stages, _stage("Two processes", processes, [*launcher, "-n", "2", *worker], deadline, variables)]


def _launcher(processes: Processes, deadline: float) -> list[str] | str:
    """`mpiexec` in a network namespace, since it listens on every interface; or why there is none."""
    mpiexec = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or shutil.which("mpiexec")
    needed = {"mpi4py": importlib.util.find_spec("mpi4py"), "mpiexec": mpiexec}
    needed |= {name: shutil.which(name) for name in ("unshare", "ip")}
    if missing := [name for name, found in needed.items() if not found]:
        return f"it needs {' and '.join(missing)}"
    trial = processes.run([*_APART, "true"], deadline=deadline)
    if trial.status:
        return f"mpiexec needs a network namespace, which this machine refuses: {trial.errors.strip()}"
    return [*_APART, str(mpiexec)]


def _stage(title: str, processes: Processes, command: list[str], deadline: float, variables: dict[str, str]) -> Stage:
    folder = processes.scratch / title
    folder.mkdir()
    ending = processes.run([*command, folder], deadline=deadline, **variables)
    states = [json.loads(file.read_text()) for file in sorted(folder.glob("*.json"))]
    if not states:
        return Stage(title, failures=[f"It {ending}"])
    wrong = {name: f"{name}: {fault}" for state in states for name, fault in state["checks"].items() if fault}
    first, failures = states[0], list(wrong.values())
    if ending.status != 0:
        failures.append(f"{first['running'] or 'At the end'}: the run {ending}")
    return Stage(
        title,
        cards=len({card for state in states for card in state["cards"]}),
        version=first.get("version", ""),
        through_host=first["through_host"],
        passed=[name for name in first["checks"] if name not in wrong],
        failures=failures,
        times=first["times"],
    )
