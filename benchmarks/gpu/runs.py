"""The suite's workloads on a GPU, where starting a call and waiting for it are two things."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from benchmarks.gpu.entries import Entry
from benchmarks.suite import functional
from benchmarks.suite.runs import Run, Training
from benchmarks.suite.workloads import problem_of


class Unavailable(Exception):
    """The peer is installed, but cannot use the GPU."""


@dataclass
class Queued:
    """`observed` gives results that NumPy can read. `start` queues a call, and `wait` takes what that returns."""

    observed: Run
    start: Callable[[], Any]
    wait: Callable[[Any], object]
    input_bytes: int = 0


def prepare(entry: Entry, size: str, emulated: bool) -> Queued:
    """Under emulation the peers run on the CPU."""
    if entry.way == "cupy":
        return _copy(size)
    return (_torch if entry.package == "torch" else _functional)(entry, size, emulated)


@dataclass
class _Call:
    call: Callable[[], Any]


def _copy(size: str) -> Queued:
    """The yardstick owes nothing to keel: it is the driver's own copy, of the array that `cubic` reads."""
    import cupy

    (x,) = problem_of("cubic", size).data
    source = cupy.asarray(x)
    target = cupy.ndarray(x.shape, x.dtype)

    def start() -> None:
        cupy.copyto(target, source)

    def call() -> Any:
        start()
        return target.get()

    return Queued(_Call(call), start, lambda _: cupy.cuda.runtime.deviceSynchronize(), x.nbytes)


def _functional(entry: Entry, size: str, emulated: bool) -> Queued:
    top, (workload, precision) = importlib.import_module(entry.way), entry.row
    if entry.way == "keel":
        top.devices("gpu")  # Raises, where a fallback would time the CPU.
    elif not emulated and top.default_backend() != "gpu":
        raise Unavailable("this build of it finds no GPU")
    mixed = precision == "bfloat16"
    if not mixed:
        top.config.update("jax_default_matmul_precision", "highest" if precision == "float32" else precision)
    run = functional.prepare(workload, size, entry.way, mixed=mixed)

    def start() -> Any:
        result = run.function(*run.arguments)
        if isinstance(run, functional.Step):
            run.arguments = result[0], *run.arguments[1:]
        return result

    input_bytes = 0 if isinstance(run, functional.Step) else run.arguments[-1].nbytes
    return Queued(run, start, top.block_until_ready, input_bytes)


class _TorchStep:
    def __init__(self, step: Training) -> None:
        self._step = step

    def call(self) -> Any:
        return self._step.call().cpu()

    def parameters(self) -> Mapping[str, Any]:
        return {name: tensor.cpu() for name, tensor in self._step.parameters().items()}

    def moments(self) -> Mapping[str, Any]:
        return {name: tensor.cpu() for name, tensor in self._step.moments().items()}


def _torch(entry: Entry, size: str, emulated: bool) -> Queued:
    import torch

    from benchmarks.suite import torch_peer

    if not emulated and not torch.cuda.is_available():
        raise Unavailable("this build of it finds no GPU")
    workload, precision = entry.row
    torch.set_float32_matmul_precision("high" if precision == "tensorfloat32" else "highest")
    with torch.device("cpu" if emulated else "cuda"):
        run = torch_peer.prepare(workload, size, entry.way == "torch.compile", mixed=precision == "bfloat16")
    observed = _TorchStep(run) if isinstance(run, Training) else _Call(lambda: run.call().cpu())
    return Queued(observed, run.call, lambda _: (torch.cpu if emulated else torch.cuda).synchronize())
