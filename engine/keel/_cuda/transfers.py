"""Copies to a GPU, from it and between two. Each function expects the GPU that it names first to be current."""

import ctypes

import numpy as np

from keel._core.dtypes import NDArray
from keel._core.types import ArrayType
from keel._cuda.context import Context
from keel._cuda.driver import TO_DEVICE, TO_HOST, WITHIN_DEVICE
from keel._cuda.memory import Memory, bytes_of

SMALL = 64 << 10
"""CUDA takes this much from ordinary memory without waiting for the stream."""

PIECE = 16 << 20
"""More goes through pinned memory in pieces, of which one is filled while another is on its way."""


def write(context: Context, address: int, data: NDArray, stream: int) -> None:
    packed = np.ascontiguousarray(data, None if data.dtype.isnative else data.dtype.newbyteorder())
    card, source, nbytes = context.card, packed.ctypes.data, packed.nbytes
    if nbytes <= SMALL:
        if nbytes:
            card.copy(address, source, nbytes, TO_DEVICE, stream)
        return
    for start in range(0, nbytes, PIECE):
        length = min(PIECE, nbytes - start)
        pinned = context.pinned(length)
        ctypes.memmove(pinned.ptr, source + start, length)
        card.copy(address + start, pinned.ptr, length, TO_DEVICE, stream)
        context.hold(card.mark(stream), pinned, length)


def read(context: Context, address: int, type: ArrayType, stream: int) -> NDArray:
    data = np.empty(type.shape, type.dtype)
    if data.nbytes:
        if context.has_peers and stream == context.main:
            context.wait(context.card.mark(stream))
        context.card.copy(data.ctypes.data, address, data.nbytes, TO_HOST, stream)
        context.card.finish(stream)
    return data


def upload(context: Context, data: NDArray) -> Memory:
    memory = context.allocator.new(data.nbytes)
    write(context, memory.address, data, context.main)
    return memory


def prefetch(context: Context, data: NDArray) -> Memory:
    card = context.card
    context.tidy()
    memory = context.allocator.new(data.nbytes)
    # Work that is queued already may use what the block held before.
    card.hold_back(context.uploads, card.mark(context.main))
    try:
        write(context, memory.address, data, context.uploads)
    finally:
        memory.ready, memory.arriving = card.mark(context.uploads), True
        # Were the block reused before the copy is done, the copy would land on its next owner.
        context.hold(memory.ready, memory.block)
    return memory


def download(context: Context, memory: Memory, type: ArrayType) -> NDArray:
    """On a stream of its own, so it does not wait for work that was queued after the array's."""
    memory.check(context.gpu, bytes_of(type))
    context.wait(context.written(memory))
    context.tidy()
    return read(context, memory.address, type, context.downloads)


def duplicate(context: Context, address: int, nbytes: int) -> Memory:
    copy = context.allocator.new(nbytes)
    if nbytes:
        context.card.copy(copy.address, address, nbytes, WITHIN_DEVICE, context.main)
    return copy


def copy_between(target: Context, source: Context, memory: Memory) -> Memory:
    if source is target or not memory.nbytes:
        return duplicate(target, target.use(memory, memory.nbytes) if source is target else 0, memory.nbytes)
    copy = target.allocator.new(memory.nbytes)
    with source.card.current():
        written = source.written(memory)
    target.card.hold_back(target.main, written)
    target.card.copy_from_peer(copy.address, memory.address, source.gpu.id, memory.nbytes, target.main)
    copy.ready = target.card.mark(target.main)
    with source.card.current():
        # The original may be freed or donated next.
        source.card.hold_back(source.main, copy.ready)
    return copy
