"""GPUs as the rest of keel sees them. Work is queued in order on one stream a GPU, and any thread may queue it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from keel._core.config import config
from keel._cuda import discovery

if TYPE_CHECKING:
    import numpy as np

    from keel._core.dtypes import NDArray
    from keel._core.program import Program
    from keel._core.types import ArrayType

Operand: TypeAlias = "tuple[Memory, ArrayType] | float | np.generic"


class Memory:
    """Contiguous bytes on a GPU. Dropping it frees them for the work that is queued afterwards."""

    gpu: Gpu
    address: int
    nbytes: int


class Gpu:
    """There is one for each GPU, so they compare by identity. CuPy is imported when one is first used."""

    def __init__(self, id: int, kind: str) -> None:
        self.id, self.kind = id, kind

    def upload(self, data: NDArray) -> Memory:
        """The elements in row-major order. It does not wait, and yet `data` may change as soon as it returns."""
        raise NotImplementedError

    def prefetch(self, data: NDArray) -> Memory:
        """Like `upload`, but the copy overlaps the work that is queued between now and the first use of the result."""
        raise NotImplementedError

    def download(self, memory: Memory, type: ArrayType) -> NDArray:
        """A new array. It waits for the work that computes `memory`."""
        raise NotImplementedError

    def copy_from(self, memory: Memory) -> Memory:
        """A copy of memory that is on this GPU or on another."""
        raise NotImplementedError

    def wait(self, memory: Memory) -> None:
        raise NotImplementedError

    def is_ready(self, memory: Memory) -> bool:
        raise NotImplementedError

    def compile(self, program: Program, donated: tuple[int, ...] = ()) -> Any:
        """An executable with `run`, `plan`, `result_types`, `overwritten`, `cost` and `as_text`, like the CPU's.

        `run` overwrites a donated argument if its list alone holds that `Memory`, and may replace it in the list.
        """
        raise NotImplementedError

    def ufunc(self, name: str, operands: Sequence[Operand], result_type: ArrayType) -> Memory | None:
        """The element-wise primitive of this name, with broadcasting, or None if CuPy has nothing that equals it."""
        raise NotImplementedError

    def as_cupy(self, memory: Memory, type: ArrayType) -> Any:
        """A CuPy array over the same bytes, ready for CuPy's current stream."""
        raise NotImplementedError

    def lend(self, memory: Memory, type: ArrayType, **options: Any) -> Any:
        """What `__dlpack__` returns for these options. `__dlpack_device__` is `(2, gpu.id)`."""
        raise NotImplementedError

    def array_interface(self, memory: Memory, type: ArrayType) -> dict[str, Any]:
        """The value of `__cuda_array_interface__`."""
        raise NotImplementedError

    def memory_stats(self) -> dict[str, int]:
        """`bytes_in_use`, `peak_bytes_in_use`, `bytes_reserved`, `bytes_limit` and `num_allocs`, as in JAX."""
        raise NotImplementedError


def borrow(owner: Any, copy: bool | None = None) -> tuple[Memory, ArrayType]:
    """The memory of another library's GPU array, which has `__dlpack__` or `__cuda_array_interface__`.

    One that is strided or misaligned is copied, unless `copy` is False, which makes that an error.
    """
    raise NotImplementedError


_found: list[Gpu] | None = None
_finding = threading.Lock()


def gpus() -> list[Gpu]:
    """The GPUs that this process may use. It is cheap, and follows the setting `platforms`, so do not keep it."""
    global _found
    if config.platforms == "cpu":
        return []
    if _found is None:
        with _finding:
            if _found is None:
                _found = [Gpu(id, kind) for id, kind in enumerate(discovery.visible())]
    return _found
