"""Checks and times the collectives: `python -m benchmarks.gpu.nccl_worker real|emulated FOLDER`, also under mpiexec.

Each process keeps what it has found so far in a file of FOLDER, so a crash or a hang is laid at the right check's door.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import keel
from benchmarks.gpu.across_gpus import AXIS, CHECKS, ring
from keel import lax
from keel._cuda import discovery, nccl
from keel._parallel.nccl import endpoints

LARGE_BYTES, EMULATED_BYTES = 256 << 20, 1 << 10
# Fixed numbers, since every process must make the same calls.
BURSTS, CALLS = 5, 10

# What crosses a card's link for each byte of the larger of operand and result, on n cards. These are the factors of
# NVIDIA's nccl-tests, so the figures can be held against its own, and against the speed of the link.
TIMED: dict[str, tuple[Callable[[Any], Any], Callable[[int], float]]] = {
    "psum": (lambda x: lax.psum(x, AXIS), lambda n: 2 * (n - 1) / n),
    "psum_scatter": (lambda x: lax.psum_scatter(x, AXIS), lambda n: (n - 1) / n),
    "all_gather": (lambda x: lax.all_gather(x, AXIS), lambda n: (n - 1) / n),
    "all_to_all": (lambda x: lax.all_to_all(x, AXIS, 0, 0), lambda n: (n - 1) / n),
    "ppermute": (lambda x: lax.ppermute(x, AXIS, ring()), lambda n: float(n > 1)),
}


def timed(name: str, nbytes: int, emulated: bool) -> dict[str, Any]:
    (collective, factor), size = TIMED[name], keel.device_count()
    shape = (size, max(nbytes // (4 * size), 1))
    x = keel.device_put_replicated(np.ones(shape[name == "all_gather" :], "float32"), keel.local_devices())
    mapped, calls = keel.pmap(collective, AXIS), 1 if emulated else CALLS

    def burst() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = mapped(x)
        keel.block_until_ready(result)
        return (time.perf_counter() - start) / calls

    burst()
    seconds, nbytes = statistics.median(burst() for _ in range(1 if emulated else BURSTS)), 4 * shape[0] * shape[1]
    if emulated:
        return {"collective": name, "bytes": nbytes, "seconds": None, "bus_bandwidth": None}
    return {"collective": name, "bytes": nbytes, "seconds": seconds, "bus_bandwidth": factor(size) * nbytes / seconds}


def main(mode: str, folder: str) -> None:
    keel.distributed.initialize()
    keel.devices("gpu")  # Raises, where a fallback would check the CPU.
    keel.config.update("default_matmul_precision", "highest")
    state: dict[str, Any] = {"devices": keel.device_count(), "checks": {}, "times": []}
    file = Path(folder) / f"{keel.process_index()}.json"

    def note(running: str | None) -> None:
        state["running"] = running
        state["through_host"] = next((found for found in endpoints.values() if isinstance(found, str)), "")
        file.with_suffix(".draft").write_text(json.dumps(state))
        file.with_suffix(".draft").replace(file)

    state["cards"] = [discovery.identity(device.id).hex() for device in keel.local_devices()]
    for name, check in CHECKS.items():
        note(name)
        try:
            check()
            state["checks"][name] = ""
        except AssertionError as error:
            state["checks"][name] = " ".join(str(error).split())[:400]
    if not state["through_host"]:
        state["version"] = nccl.load().version()
        note("Timing")
        for name in TIMED:
            sizes = (0, EMULATED_BYTES if mode == "emulated" else LARGE_BYTES)
            state["times"] += [timed(name, nbytes, mode == "emulated") for nbytes in sizes]
    note(None)


if __name__ == "__main__":
    main(*sys.argv[1:])
