"""Sharing device memory with other libraries, through DLPack and `__cuda_array_interface__`."""

import math
from typing import Any

import numpy as np

from keel._compiler.cuda.commands import ALIGNMENT
from keel._core import dlpack, dtypes
from keel._core.types import ArrayType, Shape
from keel._cuda import transfers
from keel._cuda.context import Context
from keel._cuda.memory import Memory, bytes_of

CUDA, CUDA_MANAGED = 2, 13
"""DLPack's kinds of device."""


def _shared(context: Context, memory: Memory, type: ArrayType) -> int:
    address = context.use(memory, bytes_of(type))
    memory.shared = True
    return address


def as_cupy(context: Context, memory: Memory, type: ArrayType) -> Any:
    card = context.card
    array = card.array(_shared(context, memory, type), type.shape, type.dtype, memory)
    card.hold_back(card.users_stream(), context.written(memory))
    return array


def lend(
    context: Context,
    memory: Memory,
    type: ArrayType,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    if dl_device is not None and tuple(dl_device) != (CUDA, context.gpu.id):
        if tuple(dl_device) != dlpack.ON_THE_CPU or copy is False:
            raise BufferError(
                f"An array on GPU {context.gpu.id} cannot be lent to DLPack's device {tuple(dl_device)}"
                f"{' without a copy' * (copy is False)}. Move it with device_put first."
            )
        return dlpack.lend(transfers.download(context, memory, type), max_version=max_version)
    if copy:
        memory = transfers.duplicate(context, context.use(memory, bytes_of(type)), memory.nbytes)
    array = context.card.array(_shared(context, memory, type), type.shape, type.dtype, memory)
    return context.card.to_dlpack(array, context.main, stream, max_version)


def array_interface(context: Context, memory: Memory, type: ArrayType) -> dict[str, Any]:
    if dtypes.is_bfloat16(type.dtype):
        # With this kind of error `hasattr` is false, so a consumer goes on to DLPack.
        raise AttributeError("__cuda_array_interface__ has no code for bfloat16. Use from_dlpack.")
    # PyTorch refuses memory that is marked as read-only.
    data = _shared(context, memory, type), False
    layout = {"shape": type.shape, "typestr": type.dtype.str, "strides": None}
    return {**layout, "data": data, "stream": context.main, "version": 3}


def from_dlpack(context: Context, owner: Any, copy: bool | None) -> tuple[Memory, ArrayType]:
    # Not through CuPy, which would need the main stream as its current one. An owner that is a CuPy array would then
    # take that for the stream that has written it.
    try:
        capsule = owner.__dlpack__(stream=context.main, max_version=(1, 0))
    except TypeError:  # It is older than DLPack 1.0.
        capsule = owner.__dlpack__(stream=context.main)
    array, address, shape, dtype, strides = context.card.from_dlpack(capsule)
    return _adopt(context, array, address, ArrayType(shape, dtype), strides, copy)


def from_interface(
    context: Context, owner: Any, interface: dict[str, Any], copy: bool | None
) -> tuple[Memory, ArrayType]:
    if interface.get("mask") is not None:
        raise TypeError("keel has no masked arrays. Fill the masked elements first.")
    if (stream := interface.get("stream")) is not None:
        context.card.hold_back(context.main, context.card.mark(stream))
    type = ArrayType(tuple(interface["shape"]), np.dtype(interface["typestr"]))
    return _adopt(context, owner, interface["data"][0], type, interface.get("strides"), copy)


def _adopt(
    context: Context, owner: Any, address: int, type: ArrayType, strides: Shape | None, copy: bool | None
) -> tuple[Memory, ArrayType]:
    shape, dtype, nbytes = type.shape, type.dtype, bytes_of(type)
    if dtype.name not in dtypes.NAMES or not dtype.isnative:
        raise TypeError(f"keel has no arrays of {dtype.str}. For bfloat16, use from_dlpack.")
    if not nbytes:
        return context.allocator.new(0), type
    is_packed = strides is None or all(
        shape[axis] == 1 or stride == math.prod(shape[axis + 1 :]) * dtype.itemsize
        for axis, stride in enumerate(strides)
    )
    borrowed = Memory(context.gpu, address, nbytes, None)
    borrowed.shared = True
    context.outlive(borrowed, owner)
    if is_packed and not address % ALIGNMENT and not copy:
        return borrowed, type
    if copy is False:
        raise ValueError(
            f"This array is strided or does not start at a multiple of {ALIGNMENT} bytes, so keel has to copy it. "
            "Leave out copy=False."
        )
    if strides is None or is_packed:
        return transfers.duplicate(context, address, nbytes), type
    # As integers, which CuPy moves bit for bit.
    bits = dtype if dtypes.kind(dtype) == "c" else np.dtype(f"u{dtype.itemsize}")
    card, packed = context.card, context.allocator.new(nbytes)
    source = card.array(address, shape, bits, None, tuple(strides))
    card.pack(card.array(packed.address, shape, bits, None), source, context.main)
    return packed, type
