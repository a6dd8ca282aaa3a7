"""Sharing memory with other libraries, under the names of `jax.dlpack`."""

from typing import Any

from keel import numpy
from keel._core.array import Array
from keel._core.devices import Device

__all__ = ["from_dlpack"]


def from_dlpack(external_array: Any, device: Device | None = None, copy: bool | None = None) -> Array:
    return numpy.from_dlpack(external_array, device=device, copy=copy)
