"""Memory for results and workspaces.

Fresh pages cost a fault each, which for a large array takes longer than computing it. So a large block comes back
here when its last view is dropped, and serves the next call.
"""

import contextlib
import math
import weakref

import numpy as np

from keel._core.config import config
from keel._core.dtypes import DType, NDArray
from keel._core.types import Shape

POOLED_FROM = 1 << 17
"""Below this many bytes, malloc reuses memory well by itself."""

# An array starts on a page boundary. NumPy's large ones start 16 bytes after one, and when a result starts slightly
# further into its page than an argument, the processor can take each load to depend on the store before it.
_PAGE = 4096

# Oldest first. Finalisers run at any moment in any thread, so there is no lock: whoever pops a key owns its block.
_idle: dict[int, NDArray] = {}
_leases: set[int] = set()


def allocate(shape: Shape, dtype: DType) -> NDArray:
    count = math.prod(shape)
    needed = count * dtype.itemsize + _PAGE
    # Sizes are rounded up by at most an eighth, so that similar requests share blocks.
    granule = 1 << max(needed.bit_length() - 4, 0)
    block = _take(-(-needed // granule) * granule)
    # Through a memoryview, so that every later view of the array keeps `lease` alive, and not only the block.
    lease = np.frombuffer(block.data, dtype, count, -block.ctypes.data % _PAGE)
    _leases.add(id(lease))
    weakref.finalize(lease, _give_back, block, id(lease)).atexit = False
    return lease.reshape(shape)


def owns_its_memory(base: object) -> bool:
    """Whether the base of a view is the only way to its memory, and not a window on another library's."""
    return id(base) in _leases or (isinstance(base, np.ndarray) and base.base is None)


def _take(size: int) -> NDArray:
    for key, block in reversed(_idle.copy().items()):
        if block.size == size and (taken := _idle.pop(key, None)) is not None:
            return taken
    return np.empty(size, np.uint8)  # NumPy asks for huge pages from 4 MiB up.


def _give_back(block: NDArray, lease: int) -> None:
    _leases.discard(lease)
    _idle[id(block)] = block
    excess = idle_bytes() - config.buffer_pool_bytes
    for key in list(_idle) if excess > 0 else []:
        if excess > 0:
            with contextlib.suppress(KeyError):
                excess -= _idle.pop(key).size


def idle_bytes() -> int:
    return sum(block.size for block in _idle.copy().values())
