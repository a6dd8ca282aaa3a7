"""The array whose slices along one axis are on different devices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

import keel
from keel._core.array import Array, ConcreteArray, HostArray, deleted_error
from keel._core.device_array import DeviceArray
from keel._core.devices import CPU, Device, several
from keel._core.dtypes import NDArray
from keel._core.places import Place, memory_on, moved
from keel._core.primitive import EAGER, host_data
from keel._core.types import ArrayType

Part: TypeAlias = Any
"""What one device's compiled code takes and gives: a NumPy array on the CPU, and memory on a GPU."""


def part_on(array: Array, device: Device) -> Part:
    if not device.is_cpu:
        return memory_on(array, device)
    return array.data if type(array) is HostArray else host_data(array)


def with_axis(type: ArrayType, axis: int, size: int) -> ArrayType:
    return type.with_shape((*type.shape[:axis], size, *type.shape[axis:]))


def without_axis(type: ArrayType, axis: int) -> ArrayType:
    return type.with_shape(type.shape[:axis] + type.shape[axis + 1 :])


class Shard(NamedTuple):
    """One device's share of an array."""

    device: Device
    index: tuple[int | slice, ...]  # type: ignore[assignment]
    """What selects it from the whole."""
    data: Array


class ShardedArray(ConcreteArray):
    """What `pmap` returns. `parts[n]` is slice n along `axis`, and lies on `holders[n]`.

    Another `pmap` takes the parts as they are. Anything else sees an uncommitted array, which is gathered once.
    """

    __slots__ = ("axis", "holders", "parts")

    def __init__(self, parts: Sequence[Part], type: ArrayType, axis: int, holders: tuple[Device, ...]) -> None:
        self.parts, self.type, self.axis, self.holders = parts, type, axis, holders

    def slice_at(self, position: int, *, committed: bool = False) -> Array:
        place = Place(self.holders[position], committed and several())
        return place.arrays([self.parts[position]], [without_axis(self.type, self.axis)])[0]

    def _gather(self) -> NDArray:
        slices = [host_data(self.slice_at(position)) for position in range(len(self.holders))]
        return np.expand_dims(slices[0], self.axis) if len(slices) == 1 else np.stack(slices, self.axis)

    def concrete(self, use: str) -> NDArray:
        data: NDArray = self.copy_on(CPU, self._gather)
        return data

    def joined_on(self, device: Device) -> Any:
        if self.holders[0].is_cpu:
            return None
        slices = [moved(self.slice_at(position), Place(device, True)) for position in range(len(self.holders))]
        return memory_on(EAGER.run(keel.numpy.stack, slices, self.axis), device)

    @property
    def addressable_shards(self) -> list[Shard]:
        before, after = (slice(None),) * self.axis, (slice(None),) * (self.ndim - self.axis - 1)
        return [
            Shard(device, (*before, position, *after), self.slice_at(position, committed=True))
            for position, device in enumerate(self.holders)
        ]

    def devices(self) -> set[Device]:
        return set(self.holders)

    def _on_gpus(self) -> list[Array]:
        return [x for x in map(self.slice_at, range(len(self.holders))) if isinstance(x, DeviceArray)]

    def block_until_ready(self) -> Array:
        for part in self._on_gpus():
            part.block_until_ready()
        return self

    def is_ready(self) -> bool:
        return all(part.is_ready() for part in self._on_gpus())

    def delete(self) -> None:
        del self.parts
        self.copies = None
        self.__class__ = _DeletedShardedArray

    def __getitem__(self, index: Any) -> Array:
        """`x[0]`, the usual way to take one replica, gathers nothing."""
        if type(index) is int and self.axis == 0 and -len(self.holders) <= index < len(self.holders):
            return self.slice_at(index)
        return super().__getitem__(index)

    def __copy__(self) -> Array:
        return ShardedArray(self.parts, self.type, self.axis, self.holders)

    def __reduce__(self) -> tuple[Any, ...]:
        return HostArray, (self.concrete("array"), self.type)


class _DeletedShardedArray(ShardedArray):
    __slots__ = ()

    @property
    def parts(self) -> NoReturn:  # type: ignore[override]
        raise deleted_error(self)

    def copy_on(self, device: Device, transfer: Any) -> NoReturn:
        raise deleted_error(self)

    def is_deleted(self) -> bool:
        return True

    def delete(self) -> None:
        pass
