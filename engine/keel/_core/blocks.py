"""A bounded pool of memory for large arrays and workspaces.

Fresh pages cost a fault each, which for a large array takes longer than computing it. So a block comes back here when
its last view is dropped, and serves the next call.

Finalisers run at any moment in any thread, so there is no lock: whoever pops a block owns it.
"""

import contextlib
import itertools
import mmap
import weakref
from collections import deque

import numpy as np

from keel._core.config import config
from keel._core.dtypes import UINT8, DType, NDArray
from keel._core.types import Shape

ALIGNED_FROM = 1 << 13
"""Below this many bytes, moving an array to the start of a cache line costs more than it gains."""

POOLED_FROM = 1 << 17
"""Below this many bytes, malloc reuses memory well by itself."""

CACHE_LINE = 64
HUGE_PAGE = 1 << 21

# A larger copy is more likely a whole data set than a batch, and its memory is better given back to the system.
_COPIES_KEPT_UP_TO = 1 << 25


class Pages(mmap.mmap):
    """The base of an array that has a block to itself. NumPy makes that array, not this, the base of its views."""

    __slots__ = ()


class Block:
    """Memory that starts on a page boundary, and lies on huge pages as far as it fills them.

    NumPy's large arrays start 16 bytes after a boundary, and when a result starts slightly further into its page than
    an argument, the processor can take each load to depend on the store before it.
    """

    __slots__ = ("array", "freed", "offset", "pages", "size")

    def __init__(self, size: int) -> None:
        huge = size - size % HUGE_PAGE if hasattr(mmap, "MADV_HUGEPAGE") else 0
        try:
            # The margin is never touched, so it takes addresses but no memory.
            self.pages = Pages(-1, size + (HUGE_PAGE if huge else 0), flags=mmap.MAP_PRIVATE)
        except (OSError, OverflowError):
            raise MemoryError(f"Cannot allocate {size / 2**30:,.2f} GiB for an array or a workspace.") from None
        self.size, self.offset, self.freed = size, 0, 0
        if huge:
            self.offset = -np.frombuffer(self.pages, UINT8).ctypes.data % HUGE_PAGE
            with contextlib.suppress(OSError):  # The kernel has no huge pages.
                self.pages.madvise(mmap.MADV_HUGEPAGE, self.offset, huge)
        self.array: NDArray = np.ndarray((size,), UINT8, self.pages, self.offset)


class _Lease(weakref.ref[NDArray]):
    __slots__ = ("block",)
    block: Block


_idle: dict[int, deque[Block]] = {}  # By size, the oldest first.
_idle_estimate = 0  # An interruption can upset this, so the slow paths count again.
_clock = itertools.count()
_leases: dict[int, _Lease] = {}


def block_size(needed: int, *, waste: int = HUGE_PAGE // 4) -> int:
    """Round up by at most an eighth, so that similar requests share blocks, or by `waste` to fill a huge page."""
    if -needed % HUGE_PAGE <= waste and needed >= HUGE_PAGE - waste:
        needed += -needed % HUGE_PAGE
    granule = 1 << max(needed.bit_length() - 4, 16 if needed < POOLED_FROM else 0)
    return -(-needed // granule) * granule


def take(size: int) -> Block:
    """A block of a size that `block_size` gave: the one that was freed last, since it may still be in a cache."""
    global _idle_estimate
    try:
        block = _idle[size].pop()
    except (KeyError, IndexError):
        pass
    else:
        _idle_estimate -= size
        return block
    try:
        return Block(size)
    except MemoryError:
        _shrink(0)
        return Block(size)


def give_back(block: Block) -> None:
    global _idle_estimate
    block.freed = next(_clock)
    try:
        _idle[block.size].append(block)
    except KeyError:
        _idle[block.size] = deque([block])
    _idle_estimate += block.size
    if _idle_estimate > config.buffer_pool_bytes:
        _shrink(config.buffer_pool_bytes)


def _shrink(limit: int) -> None:
    global _idle_estimate
    while (held := idle_bytes()) > limit:
        with contextlib.suppress(IndexError, ValueError):  # Another thread was quicker.
            min(filter(None, list(_idle.values())), key=lambda blocks: blocks[0].freed).popleft()
    _idle_estimate = held


def idle_bytes() -> int:
    return sum(size * len(blocks) for size, blocks in _idle.copy().items())


def lease(shape: Shape, dtype: DType, size: int) -> NDArray:
    """An array in a block of `size` bytes, which returns to the pool after the array and all its views."""
    block = take(size)
    array: NDArray = np.ndarray(shape, dtype, block.pages, block.offset)
    watcher = _Lease(array, _end_lease)
    watcher.block = block
    _leases[id(watcher)] = watcher
    return array


def _end_lease(watcher: weakref.ref[NDArray]) -> None:
    give_back(_leases.pop(id(watcher)).block)


def aligned_copy(values: NDArray, dtype: DType) -> NDArray:
    """A copy in C order, placed so that compiled code reads it at full speed."""
    needed = values.size * dtype.itemsize
    if needed < ALIGNED_FROM:
        return np.array(values, dtype, order="C")
    copy: NDArray
    if needed < POOLED_FROM:
        room = np.empty(needed + CACHE_LINE, UINT8)
        copy = np.ndarray(values.shape, dtype, room, -room.ctypes.data % CACHE_LINE)
    elif needed <= _COPIES_KEPT_UP_TO:
        copy = lease(values.shape, dtype, block_size(needed))
    else:
        block = Block(needed)
        copy = np.ndarray(values.shape, dtype, block.pages, block.offset)
    np.copyto(copy, values, casting="unsafe")
    return copy
