"""Sharing memory with other libraries."""

from typing import Any

from keel._core import dlpack, dtypes
from keel._core.array import Array, from_numpy
from keel._core.device_array import DeviceArray
from keel._core.devices import Device, device_of
from keel._core.dtypes import DType
from keel._core.source import located
from keel._cuda import runtime
from keel._primitives.elementwise import convert
from keel._transforms.placement import check_device, device_put

__all__ = ["from_dlpack"]


def _check_width(found: DType, wanted: DType, copy: bool | None) -> None:
    if copy is False and wanted != found:
        raise ValueError(f"{found} must be copied to become {wanted}. Leave out copy=False, or set enable_x64.")


def from_gpu(owner: Any, dtype: DType | None, copy: bool | None) -> Array:
    """Another library's GPU array as one that is committed to the same GPU."""
    memory, found = runtime.borrow(owner, copy)
    wanted = dtypes.canonical(found.dtype) if dtype is None else dtype
    _check_width(found.dtype, wanted, copy)
    return convert(DeviceArray(memory, found, device_of(memory.gpu), True), wanted)


@located
def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array over the memory of `x`, which must not be changed from then on. With `copy` it gets its own."""
    check_device(device)
    if dlpack.is_on_a_gpu(x):
        array = from_gpu(x, None, copy)
    else:
        data = dlpack.borrow(x)
        wanted = dtypes.canonical(data.dtype)
        _check_width(data.dtype, wanted, copy)
        array = from_numpy(data.astype(wanted, copy=bool(copy)))
    if device is None:
        return array
    result: Array = device_put(array, device)
    if copy is False and result.__dlpack_device__() != array.__dlpack_device__():
        raise ValueError(f"This array must be copied to reach {device}. Leave out copy=False, or the device.")
    return result
