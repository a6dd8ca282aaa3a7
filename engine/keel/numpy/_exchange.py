"""Sharing memory with other libraries."""

from typing import Any

from keel._core import dlpack, dtypes
from keel._core.array import Array, from_numpy
from keel._core.devices import Device
from keel._transforms.placement import device_put

__all__ = ["from_dlpack"]


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array over the memory of `x`, which must not be changed from then on. With `copy` it gets its own."""
    data = dlpack.borrow(x)
    wanted = dtypes.canonical(data.dtype)
    if copy is False and wanted != data.dtype:
        raise ValueError(f"{data.dtype} must be copied to become {wanted}. Leave out copy=False, or set enable_x64.")
    result: Array = device_put(from_numpy(data.astype(wanted, copy=bool(copy))), device)
    return result
