"""GPUs as the rest of keel sees them. Work is queued in order on one stream a GPU, and any thread may queue it.

What does the work is imported when a GPU is first used, so a process without one pays for none of it.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from keel._core.config import config
from keel._cuda import discovery
from keel._cuda.memory import Memory

if TYPE_CHECKING:
    import numpy as np

    from keel._core.dtypes import NDArray
    from keel._core.program import Program
    from keel._core.types import ArrayType
    from keel._cuda.context import Context
    from keel._cuda.executable import Executable

__all__ = ["Gpu", "Memory", "Operand", "borrow", "gpus", "keep_only"]

Operand: TypeAlias = "tuple[Memory, ArrayType] | float | np.generic"

_found: list[Gpu] | None = None
_lock = threading.RLock()
_forks = 0


def _after_fork() -> None:
    global _forks, _lock
    _forks, _lock = _forks + 1, threading.RLock()


os.register_at_fork(after_in_child=_after_fork)


class Gpu:
    """There is one for each GPU, so they compare by identity. CuPy is imported when one is first used."""

    def __init__(self, id: int, kind: str) -> None:
        self.id, self.kind = id, kind
        self.is_kept = False
        """The process sees other cards, and has left them to other processes."""
        self._forks = _forks
        self._context: Context | None = None

    @property
    def context(self) -> Context:
        if self._forks != _forks:
            raise RuntimeError(
                "This process was forked from one that had started CUDA, so it cannot use a GPU. Start it with "
                'multiprocessing\'s "spawn" method, or keep it on the CPU with keel.config.update("platforms", "cpu").'
            )
        if self._context is None:
            from keel._cuda.context import Context

            with _lock:
                self._context = self._context or Context(self)
        return self._context

    def upload(self, data: NDArray) -> Memory:
        """The elements in row-major order. It does not wait, and yet `data` may change as soon as it returns."""
        from keel._cuda import transfers

        with self.context.card.current():
            return transfers.upload(self.context, data)

    def prefetch(self, data: NDArray) -> Memory:
        """Like `upload`, but the copy overlaps the work that is queued between now and the first use of the result."""
        from keel._cuda import transfers

        with self.context.card.current():
            return transfers.prefetch(self.context, data)

    def download(self, memory: Memory, type: ArrayType) -> NDArray:
        """A new array. It waits for the call that computes `memory`, and not for later ones."""
        from keel._cuda import transfers

        with self.context.card.current():
            return transfers.download(self.context, memory, type)

    def copy_from(self, memory: Memory) -> Memory:
        """A copy of memory that is on this GPU or on another."""
        from keel._cuda import transfers

        with self.context.card.current():
            return transfers.copy_between(self.context, memory.gpu.context, memory)

    def wait(self, memory: Memory) -> None:
        memory.check(self, memory.nbytes)
        with self.context.card.current():
            self.context.wait(self.context.written(memory))
            self.context.tidy()

    def is_ready(self, memory: Memory) -> bool:
        memory.check(self, memory.nbytes)
        with self.context.card.current():
            return bool(self.context.written(memory).done)

    def compile(self, program: Program, donated: tuple[int, ...] = ()) -> Executable:
        from keel._compiler.cuda.module import lower
        from keel._cuda.executable import Executable

        module = lower(program, donated)
        with self.context.card.current():
            return Executable(self.context, program, module)

    def ufunc(self, name: str, operands: Sequence[Operand], result_type: ArrayType) -> Memory | None:
        """The element-wise primitive of this name, with broadcasting, or None if CuPy has nothing that equals it."""
        from keel._cuda import ufuncs

        with self.context.card.current():
            return ufuncs.apply(self.context, name, operands, result_type)

    def as_cupy(self, memory: Memory, type: ArrayType) -> Any:
        """A CuPy array over the same bytes, ready for CuPy's current stream."""
        from keel._cuda import exchange

        with self.context.card.current():
            return exchange.as_cupy(self.context, memory, type)

    def lend(self, memory: Memory, type: ArrayType, **options: Any) -> Any:
        """What `__dlpack__` returns for these options. `__dlpack_device__` is `(2, gpu.id)`."""
        from keel._cuda import exchange

        with self.context.card.current():
            return exchange.lend(self.context, memory, type, **options)

    def array_interface(self, memory: Memory, type: ArrayType) -> dict[str, Any]:
        """The value of `__cuda_array_interface__`."""
        from keel._cuda import exchange

        with self.context.card.current():
            return exchange.array_interface(self.context, memory, type)

    def memory_stats(self) -> dict[str, int]:
        """`bytes_in_use`, `peak_bytes_in_use`, `bytes_reserved`, `bytes_limit` and `num_allocs`, as in JAX."""
        with self.context.card.current():
            self.context.tidy()
            return self.context.allocator.stats()


def gpus() -> list[Gpu]:
    """The GPUs that this process may use. It is cheap, and follows the setting `platforms`, so do not keep it."""
    global _found
    if config.platforms == "cpu":
        return []
    if _found is None:
        with _lock:
            if _found is None:
                kinds = discovery.visible()
                if not kinds and config.platforms in ("gpu", "cuda"):
                    raise RuntimeError(
                        f"The setting platforms (KEEL_PLATFORMS) is {config.platforms!r}, but keel sees no NVIDIA GPU "
                        "that it can use. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or allow the CPU with 'cuda,cpu'."
                    )
                _found = [Gpu(id, kind) for id, kind in enumerate(kinds)]
    return _found


def keep_only(position: int) -> None:
    """Leave all GPUs but one to other processes. Positions wrap around, so more processes than cards share them."""
    global _found
    found = gpus()
    kept = found[position % len(found)]
    kept.is_kept, _found = True, [kept]


def borrow(owner: Any, copy: bool | None = None) -> tuple[Memory, ArrayType]:
    """The memory of another library's GPU array, which has `__dlpack__` or `__cuda_array_interface__`.

    One that is strided or misaligned is copied, unless `copy` is False, which makes that an error.
    """
    from keel._cuda import driver, exchange

    if not gpus():
        raise RuntimeError(f"This {type(owner).__name__} is on a GPU, and keel has none. Copy it to the host first.")
    if hasattr(owner, "__dlpack__"):
        kind, id = owner.__dlpack_device__()
        context = _holder(id if kind in (exchange.CUDA, exchange.CUDA_MANAGED) else None, owner)
        with context.card.current():
            return exchange.from_dlpack(context, owner, copy)
    interface = owner.__cuda_array_interface__
    address = interface["data"][0]
    context = _holder(driver.device_of(address) if address else 0, owner)
    with context.card.current():
        return exchange.from_interface(context, owner, interface, copy)


def _holder(id: int | None, owner: Any) -> Context:
    for gpu in gpus():
        if gpu.id == id:
            return gpu.context
    raise ValueError(f"The memory of this {type(owner).__name__} is not on any of keel's GPUs.")
