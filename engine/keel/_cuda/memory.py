"""Device memory, and the limit on it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from keel._core.config import config
from keel._core.source import user_line
from keel.errors import OutOfMemoryError

if TYPE_CHECKING:
    from keel._core.types import ArrayType
    from keel._cuda.driver import Card, Event
    from keel._cuda.runtime import Gpu

T = TypeVar("T")

_LARGE = 1 << 20


class Memory:
    """Contiguous bytes on a GPU. Dropping it frees them for the work that is queued afterwards."""

    __slots__ = ("__weakref__", "address", "arriving", "block", "gpu", "nbytes", "ready", "shared")

    def __init__(self, gpu: Gpu, address: int, nbytes: int, block: object) -> None:
        self.gpu, self.address, self.nbytes, self.block = gpu, address, nbytes, block
        self.ready: Event | None = None
        """When it has been written. Without one, that is known only of the end of the main stream."""
        self.arriving = False
        """Another stream writes it, and the main stream has not been told to wait for that."""
        self.shared = False
        """Another library may know its address, so it is never overwritten."""

    def check(self, gpu: Gpu, nbytes: int) -> None:
        """Kernels and copies check nothing, and a fault in one ends the process's use of the GPU."""
        if self.gpu is not gpu:
            raise ValueError(f"GPU {gpu.id} was given an array that is on GPU {self.gpu.id}. Move it with device_put.")
        if self.nbytes != nbytes:
            raise ValueError(f"GPU {gpu.id} was given {self.nbytes:,} bytes for an array of {nbytes:,}.")


def bytes_of(type: ArrayType) -> int:
    return type.size * type.dtype.itemsize


def _amount(nbytes: int) -> str:
    for power, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if nbytes >> power:
            return f"{nbytes / (1 << power):,.2f} {unit}"
    return f"{nbytes} bytes"


class Allocator:
    """A freed block may be handed out at once, which is sound because all work on it is in order on the main stream.

    The pool cuts new blocks out of larger free ones. A loss that is kept would so tie down a workspace of gigabytes,
    and so small arrays, large arrays and workspaces each have an arena.
    """

    def __init__(self, gpu: Gpu, card: Card, make_room: Callable[[], None]) -> None:
        self._gpu, self._card, self._make_room = gpu, card, make_room
        self._setting: float | None = None
        self._limit = card.capacity
        self._peak = self._count = 0
        with card.current():
            self._large, self._workspaces = (card.new_stream(blocking=False) for _ in range(2))

    def limit(self) -> int:
        if (setting := config.gpu_memory_limit) != self._setting:
            capacity = self._card.capacity
            # CuPy takes 0 for no limit.
            self._limit = max(1, int(min(setting if setting > 1 else (setting or 1) * capacity, capacity)))
            self._card.set_limit(self._limit)
            if self._card.bytes_reserved() > self._limit:
                self._card.release_unused()
            self._setting = setting
        return self._limit

    def new(self, nbytes: int) -> Memory:
        return self._take(nbytes, self._large if nbytes >= _LARGE else None)

    def workspace(self, nbytes: int) -> Memory:
        """Memory that is given back soon, or whenever memory runs short."""
        return self._take(nbytes, self._workspaces if nbytes >= _LARGE else None)

    def _take(self, nbytes: int, arena: int | None) -> Memory:
        if not nbytes:
            return Memory(self._gpu, 0, 0, None)
        card, limit = self._card, self.limit()
        block = card.allocate(nbytes, arena) if nbytes <= limit else None
        if block is None and nbytes <= limit:
            self._make_room()
            card.release_unused()
            block = card.allocate(nbytes, arena)
        if block is None:
            raise self._shortage(nbytes)
        self._count += 1
        self._peak = max(self._peak, card.bytes_in_use())
        return Memory(self._gpu, block.ptr, nbytes, block)

    def with_room(self, function: Callable[..., T], *args: Any) -> T:
        """Call something for which CUDA itself allocates. It cannot use the pool's free blocks, which may be all."""
        with contextlib.suppress(OutOfMemoryError):
            return function(*args)
        self._make_room()
        self._card.release_unused()
        try:
            return function(*args)
        except OutOfMemoryError as cause:
            in_use, free = self._card.bytes_in_use(), self._card.bytes_free()
            error = OutOfMemoryError(
                f"{user_line()}: GPU {self._gpu.id} ({self._gpu.kind}) is out of memory: {cause} keel has "
                f"{_amount(in_use)} in use, and {_amount(free)} of the card is free. Drop arrays that are no longer "
                "needed, or leave CUDA some room with gpu_memory_limit."
            )
            error.in_use, error.limit = in_use, self.limit()
            raise error from None

    def stats(self) -> dict[str, int]:
        return {
            "bytes_limit": self.limit(),
            "bytes_in_use": self._card.bytes_in_use(),
            "peak_bytes_in_use": self._peak,
            "bytes_reserved": self._card.bytes_reserved(),
            "num_allocs": self._count,
        }

    def _shortage(self, nbytes: int) -> OutOfMemoryError:
        card, limit = self._card, self._limit
        in_use, reserved = card.bytes_in_use(), card.bytes_reserved()
        is_set = limit < card.capacity
        text = (
            f"{user_line()}: GPU {self._gpu.id} ({self._gpu.kind}) is out of memory: {_amount(nbytes)} was requested, "
            f"with {_amount(in_use)} in use and a limit of {_amount(limit)}, "
            f"{'set by gpu_memory_limit' if is_set else 'the whole card'}."
        )
        if reserved + nbytes <= limit:
            text += f" Other processes or libraries have left only {_amount(card.bytes_free())} of the card free."
        elif in_use + nbytes <= limit:
            text += f" Another {_amount(reserved - in_use)} lies in gaps that are too small."
        remedy = "Use a smaller batch or model, or drop arrays that are no longer needed"
        error = OutOfMemoryError(f"{text} {remedy}{', or raise the limit' * is_set}.")
        error.requested, error.in_use, error.limit = nbytes, in_use, limit
        return error
