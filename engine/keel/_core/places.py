"""Which device an operation runs on, and bringing arrays there.

An array is committed to its device if `device_put` or a `device` argument chose that, or if it was computed from one
that is. Work runs where its committed arrays are, or else on the default device, and the other arrays are copied there.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from keel._core import devices
from keel._core.array import Array, ConcreteArray, HostArray, committed_to
from keel._core.blocks import aligned_copy
from keel._core.device_array import DeviceArray
from keel._core.devices import Device
from keel._core.primitive import Tracer, host_data, user_line
from keel._core.types import ArrayType
from keel._cuda import runtime


class Place(NamedTuple):
    device: Device
    committed: bool = False

    def arrays(self, values: Iterable[Any], types: Sequence[ArrayType]) -> list[Array]:
        """Wrap what was computed here: NumPy's arrays on the CPU, and memory on a GPU."""
        if self.device.is_cpu:
            return list(map(committed_to(self.device) if self.committed else HostArray, values, types))
        return [DeviceArray(memory, type, *self) for memory, type in zip(values, types, strict=True)]


def place_of(values: Iterable[Any], operation: object) -> Place:
    """Where an operation on these values runs. They need not all be keel's arrays."""
    first = None
    for value in values:
        if isinstance(value, Array) and value.committed:
            if first is None:
                first = value
            elif value.device is not first.device:
                raise ValueError(
                    f"{user_line()}: {operation} got arrays that are committed to different devices: {first.type} on "
                    f"{first.device} and {value.type} on {value.device}. Move one to the other's device, as in "
                    "`y = keel.device_put(y, x.device)`."
                )
    return Place(devices.default()) if first is None else Place(first.device, True)


def _sent(array: Array, device: Device) -> runtime.Memory:
    if not isinstance(array, DeviceArray):
        joined = array.joined_on(device) if isinstance(array, ConcreteArray) else None
        return device.gpu.upload(host_data(array)) if joined is None else joined
    return array.memory if array.device is device else device.gpu.copy_from(array.memory)


def memory_on(array: Array, device: Device) -> runtime.Memory:
    """The values on a GPU. An array from elsewhere keeps its copy, so that using it again costs no transfer."""
    if isinstance(array, DeviceArray) and array.device is device:
        return array.memory
    if not isinstance(array, ConcreteArray):
        return _sent(array, device)
    memory: runtime.Memory = array.copy_on(device, lambda: _sent(array, device))
    return memory


def moved(array: Array, place: Place) -> Array:
    """The same values at `place`. A scalar that is not committed stays on the host, where the compiler can read it."""
    if place.device.is_cpu or not runtime.gpus():
        kind = (
            committed_to(place.device) if place.committed and place.device.is_cpu and devices.several() else HostArray
        )
        return array if type(array) is kind else kind(host_data(array), array.type)
    if isinstance(array, DeviceArray) and (array.device, array.committed) == place and not array.is_deleted():
        return array
    if type(array) is HostArray and not array.shape and not place.committed:
        return array
    return DeviceArray(_sent(array, place.device), array.type, *place)


def settled(value: Any) -> Any:
    """An array that has just been made on the host goes to the default device. All else stays as it is."""
    return moved(value, Place(devices.default())) if type(value) is HostArray and runtime.gpus() else value


def place_like(array: Array, other: Any) -> Array:
    """An array on the device that `other` is committed to, or else on the default one."""
    return moved(array, place_of([other], ""))


def uncommitted(array: Array) -> Array:
    """A new array over the same values, which goes wherever it is needed."""
    if isinstance(array, DeviceArray):
        return DeviceArray(array.memory, array.type, array.device, False)
    return array if isinstance(array, Tracer) else HostArray(host_data(array), array.type)


def duplicate(array: Array) -> Array:
    """The same values in the same place, in memory of their own."""
    if isinstance(array, DeviceArray):
        return DeviceArray(array.device.gpu.copy_from(array.memory), array.type, array.device, array.committed)
    data = aligned_copy(array.concrete("array"), array.dtype)
    return committed_to(array.device)(data, array.type) if array.committed else HostArray(data, array.type)
