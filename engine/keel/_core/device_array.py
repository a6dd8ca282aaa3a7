"""The array whose values are on a GPU."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import keel
from keel._core import dlpack
from keel._core.array import Array, ConcreteArray, HostArray, deleted_error
from keel._core.devices import CPU, Device
from keel._core.dtypes import NDArray
from keel._core.types import ArrayType
from keel._cuda.runtime import Memory
from keel.errors import OutOfMemoryError


class DeviceArray(ConcreteArray):
    """Its values may still be on their way: whatever reads them waits. Arrays may share one `memory`."""

    __slots__ = ("committed", "device", "memory")

    device: Device
    committed: bool

    def __init__(self, memory: Memory, type: ArrayType, device: Device, committed: bool) -> None:
        self.memory, self.type, self.device, self.committed = memory, type, device, committed

    def concrete(self, use: str) -> NDArray:
        memory = self.memory
        data: NDArray = self.copy_on(CPU, lambda: self.device.gpu.download(memory, self.type))
        return data

    def block_until_ready(self) -> Array:
        self.device.gpu.wait(self.memory)
        return self

    def is_ready(self) -> bool:
        return self.device.gpu.is_ready(self.memory)

    def unsafe_buffer_pointer(self) -> int:
        return self.memory.address

    def delete(self) -> None:
        del self.memory
        self.copies = None
        self.__class__ = _DeletedDeviceArray

    def __dlpack__(self, **options: Any) -> Any:
        return self.device.gpu.lend(self.memory, self.type, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self.device.id

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self.device.gpu.array_interface(self.memory, self.type)

    def __copy__(self) -> Array:
        return DeviceArray(self.memory, self.type, self.device, self.committed)

    def __reduce__(self) -> tuple[Any, ...]:
        """It comes back on the default device of the process that loads it, which need have no GPU."""
        return keel.device_put, (HostArray(self.concrete("array"), self.type),)


class _DeletedDeviceArray(DeviceArray):
    __slots__ = ()

    @property
    def memory(self) -> NoReturn:  # type: ignore[override]
        raise deleted_error(self)

    def is_deleted(self) -> bool:
        return True

    def delete(self) -> None:
        pass


def delete_anywhere(leaves: Iterable[Any]) -> None:
    """Delete those leaves that are keel's arrays, with their copies on other devices."""
    for leaf in leaves:
        if isinstance(leaf, ConcreteArray):
            leaf.delete()


def run_donating(
    run: Callable[[list[Memory]], list[Memory]], data: list[Memory], donated: Sequence[Any], positions: Sequence[int]
) -> list[Memory]:
    """Call `run(data)` and delete the `donated` leaves, whose values are at `positions`. With no room, they are kept.

    During the call no leaf refers to its memory in `data`, which is how `run` knows that it may overwrite that.
    """
    emptied, others = [], []
    for leaf, position in zip(donated, positions, strict=True):
        if type(leaf) is DeviceArray and leaf.memory is data[position]:
            leaf.delete()
            emptied.append((leaf, position))
        elif isinstance(leaf, ConcreteArray):
            leaf.copies = None
            others.append(leaf)
    try:
        return run(data)
    except OutOfMemoryError as error:
        if not error.used_up_arguments:
            others.clear()
            for array, position in emptied:
                array.__class__ = DeviceArray
                array.memory = data[position]
            data.clear()  # Or the traceback would hold them, and a second attempt would have to copy them.
        raise
    finally:
        delete_anywhere(others)
