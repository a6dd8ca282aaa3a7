"""Several processes as one: after `initialize`, `pmap`'s axis and `fit`'s strategies span all of them."""

import atexit
import os
import sys
import threading
from collections.abc import Sequence

from keel._core import devices
from keel._core.config import config
from keel._core.devices import process_count, process_index
from keel._cuda import runtime as cuda
from keel._parallel import hosts, link, member, neighbours, runtime, waiting
from keel._transforms.jit import clear_caches

__all__ = ["barrier", "bytes_sent", "initialize", "is_initialized", "process_count", "process_index", "shutdown"]

_lock = threading.RLock()
_initialized = False
_runtime: runtime.Runtime | None = None
_link: link.Link | None = None


def initialize(
    coordinator_address: str | None = None,
    num_processes: int | None = None,
    process_id: int | None = None,
    local_device_ids: int | Sequence[int] | None = None,
) -> None:
    """Join the processes that `mpiexec` or the platform started. A program started plainly is a world of one.

    Call it before making any array: processes on one machine share out its processors, and take one GPU each unless
    `local_device_ids` names this one's. A second call does nothing.

    MPI finds the processes, so `coordinator_address` has no effect, and `num_processes` and `process_id` are checked.
    """
    global _initialized, _runtime, _link
    with _lock:
        chosen = [local_device_ids] if isinstance(local_device_ids, int) else local_device_ids
        if chosen is not None and len(chosen) != 1:
            raise ValueError(f"local_device_ids names one GPU, not {chosen}. For several, set CUDA_VISIBLE_DEVICES.")
        if _runtime is None and runtime.is_launched():
            _runtime = runtime.Runtime()
            _link = _runtime.start()
            atexit.register(_at_exit, os.getpid())
        elif _runtime is not None and not _initialized and (_link is None or _link.broken):
            raise RuntimeError("MPI starts only once in a process, so keel.distributed cannot be initialized again.")
        index, count = (0, 1) if _link is None else (_link.index, _link.size)
        _check_world(index, count, num_processes, process_id)
        if _initialized:
            return
        gpu = None
        if count > 1:
            link.current = _link
            everyone = hosts.all_gather_json(neighbours.resources())
            if not config.cpu_threads and not os.environ.get("OMP_NUM_THREADS"):
                config.update("cpu_threads", neighbours.threads(everyone, index))
            gpu = None if _is_on_the_platform() else neighbours.gpu(everyone, index)
        gpu = gpu if chosen is None else chosen[0]
        if gpu is not None and len(cuda.gpus()) > 1:
            cuda.keep_only(gpu)
        if count > 1:
            devices.set_processes(index, hosts.all_gather_json([card.kind for card in cuda.gpus()]))
            clear_caches()  # A pmap that was traced inside a jit would stay within this process.
        _initialized = True


def _check_world(index: int, count: int, num_processes: int | None, process_id: int | None) -> None:
    """Without this, each process would quietly train a model of its own."""
    claims = {name: os.environ.get(name, "").strip() for name in ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE")}
    claims["num_processes"] = "" if num_processes is None else str(num_processes)
    for name, claimed in claims.items():
        if claimed and claimed != str(count):
            found = "this process is alone" if count == 1 else f"MPI has joined {count} processes"
            remedy = os.environ.get("MODELYARD_GANG_PROBLEM") or (
                "Start the program with the mpiexec of the MPI library that mpi4py loads: "
                f"`mpiexec -n {claimed} python SCRIPT`."
            )
            raise RuntimeError(f"{name} is {claimed}, but {found}. {remedy}")
    if process_id not in (None, index):
        raise RuntimeError(f"process_id is {process_id}, but MPI has made this process number {index}.")


def is_initialized() -> bool:
    return _initialized


def shutdown() -> None:
    """Wait for every process to get here, however long that takes, and go on alone. A program that ends does this."""
    global _initialized
    with _lock:
        _initialized, link.current = False, None
        devices.set_processes(0, [[]])
        if _runtime is None or _link is None or _link.broken or _link.mpi.Is_finalized():
            return
        waiting.flush()
        with config.overriding("collective_timeout", 0):
            _link.leave()
            if nccl := sys.modules.get("keel._parallel.nccl"):  # A process without GPUs never loads it.
                nccl.disconnect()
            _runtime.end()


def _at_exit(pid: int) -> None:
    """A process that fails does not wait for the others. The launcher sees it go without a word, and ends them."""
    if os.getpid() != pid or (hasattr(sys, "last_value") and not hasattr(sys, "ps1")):
        return
    try:
        shutdown()
    except RuntimeError as error:
        print(f"keel: {error}", file=sys.stderr)
        # mpiexec would kill the others before they fail, and then report this process's status, which may be 0.
        if _runtime is not None and not _is_on_the_platform():
            _runtime.fail_at_exit()


def _is_on_the_platform() -> bool:
    """There a rank sees only its own cards, and each rank's exit status is read by itself.

    The ranks of an `mpiexec` that a job starts itself have PMI_FD, and a gang's do not.
    """
    return "MODELYARD_RANK" in os.environ and "PMI_FD" not in os.environ


def barrier(name: str | None = None) -> None:
    """Wait until every process has called this, with the same name."""
    hosts.barrier(name)


def bytes_sent() -> int:
    """How many bytes of values this process has sent to others. In a group of its own devices, what they all passed.

    What a device keeps for itself is not counted. A sum of n bytes over p members counts 2n(p − 1)/p for each.
    """
    return member.bytes_sent()
