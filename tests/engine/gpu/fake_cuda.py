"""A model of CUDA's devices, memory, streams and capture, for the stand-ins of CuPy and cuBLAS.

Work runs only when something waits for it, and another stream's work as early as the waits allow. Memory that is new
or freed holds NaNs. So a missing wait or an early free gives wrong numbers.
"""

import bisect
import ctypes
import functools
import itertools
import threading
import time
from collections import Counter, defaultdict, deque
from typing import NamedTuple

import numpy as np

POISON = 0xFF
CAPACITY = 1 << 30
LEGACY = (0, 1)

counts = Counter()
"""Of "launches", "products", "collectives", "captures", "replays", "copies", and "waits" for work that had not run."""

lock = threading.RLock()
streams = {}
_handles = itertools.count(0x7000_0000_0000, 16)
_freed = deque()


class CudaError(RuntimeError):
    pass


def require(condition, error):
    if not condition:
        raise CudaError(error)


def new_handle():
    """Too large for 32 bits, like a real one."""
    return next(_handles)


def entry(function):
    """A call into CUDA. Destructors only take note, since they may interrupt one."""

    @functools.wraps(function)
    def locked(*args, **kwargs):
        with lock:
            while _freed:
                _freed.popleft()()
            return function(*args, **kwargs)

    return locked


class _Thread(threading.local):
    device = 0
    has_context = False


thread = _Thread()


class Point(NamedTuple):
    stream: "Queue"
    position: int

    @property
    def is_past(self):
        return self.stream.ran >= self.position


class Queue:
    """A stream."""

    def __init__(self, device, blocking):
        self.device, self.blocking = device, blocking
        self.pending, self.ran = deque(), 0
        self.captured, self.spoilt = None, False

    def end(self):
        return Point(self, self.ran + len(self.pending))

    def add(self, work):
        if self.captured is not None:
            require(not self.spoilt, "cudaErrorStreamCaptureInvalidated")
            self.captured.append(work)
            return
        legacy = self.device.legacy
        others = self.device.blocking if self is legacy else [legacy] * self.blocking
        self.pending.extend([other.end() for other in others if other.pending])
        self.pending.append(work)

    def refuse_in_capture(self):
        if self.captured is not None:
            self.spoilt = True
            raise CudaError("cudaErrorStreamCaptureUnsupported")

    def run_to(self, position):
        for work in list(itertools.islice(self.pending, max(position - self.ran, 0))):
            if isinstance(work, Point):
                work.stream.run_to(work.position)
        while self.ran < position:
            work = self.pending.popleft()
            self.ran += 1
            if not isinstance(work, Point):
                work()

    def await_(self, position=None):
        self.refuse_in_capture()
        position = self.end().position if position is None else position
        counts["waits"] += self.ran < position
        self.run_to(position)


class Device:
    def __init__(self, id):
        self.id, self.taken = id, 0
        self.legacy = Queue(self, blocking=False)
        self.blocking = []

    def is_full(self):
        """Code and cuBLAS's handles need memory too, from outside any pool."""
        return self.taken >= CAPACITY

    def queues(self):
        return [self.legacy, *(queue for queue in streams.values() if queue.device is self)]

    def synchronize(self):
        for queue in self.queues():
            queue.await_()


devices = [Device(0), Device(1)]


def current():
    return devices[thread.device]


def new_stream(blocking):
    handle, device = new_handle(), current()
    streams[handle] = Queue(device, blocking)
    device.blocking += [streams[handle]] * blocking
    return handle


def stream(handle):
    """A stream that is about to get work, which must be one of the current device."""
    queue = current().legacy if handle in LEGACY else streams[handle]
    require(queue.device is current(), "cudaErrorInvalidResourceHandle: the stream is another device's")
    return queue


class Mark:
    """An event."""

    def __init__(self):
        self.device, self.point, self.time = current(), None, None

    def record(self, queue):
        require(queue.device is self.device, "cudaErrorInvalidResourceHandle: the event is another device's")
        queue.refuse_in_capture()
        queue.add(lambda: setattr(self, "time", time.perf_counter()))
        self.point = queue.end()


# Memory


class Region(NamedTuple):
    start: int
    nbytes: int
    device: Device | None
    """None for pinned memory."""
    storage: np.ndarray


_regions = []


def reserve(nbytes, device):
    storage = np.full(nbytes + 256, POISON, np.uint8)
    region = Region(-(-storage.ctypes.data // 256) * 256, nbytes, device, storage)
    bisect.insort(_regions, region, key=lambda each: each.start)
    return region


def release(region):
    del _regions[bisect.bisect_left(_regions, region.start, key=lambda each: each.start)]


def region_at(address):
    position = bisect.bisect(_regions, address, key=lambda each: each.start)
    found = _regions[position - 1] if position else None
    return found if found and address < found.start + found.nbytes else None


def check_range(address, nbytes, device):
    found = region_at(address)
    is_inside = found is not None and found.device is device and address + nbytes <= found.start + found.nbytes
    require(is_inside, f"cudaErrorIllegalAddress: {nbytes} bytes at {address:#x} are not on device {device.id}")


def view(address, shape, dtype, strides=None, owner=None):
    """A NumPy array over any address."""
    dtype = np.dtype(dtype)
    if not np.prod(shape):
        return np.empty(shape, dtype)
    typestr = "<u2" if dtype.kind == "V" else dtype.str
    layout = {"data": (address, False), "shape": tuple(shape), "typestr": typestr, "strides": strides, "version": 3}
    return np.asarray(_Window(layout, owner)).view(dtype)


class _Window:
    def __init__(self, layout, owner):
        self.__array_interface__, self.owner = layout, owner


class Lease:
    def __init__(self, region, give_back):
        self.ptr, self._note = region.start, functools.partial(_freed.append, functools.partial(give_back, region))

    def __del__(self):
        self._note()


def poison(region):
    ctypes.memset(region.start, POISON, region.nbytes)


class Pool:
    """Blocks of one device. A freed one is the next to be handed out, and is spoilt in the order of `queue()`."""

    def __init__(self, device, queue):
        self._device, self._queue, self._free = device, queue, defaultdict(list)
        self.limit = self.used = self.total = 0

    def take(self, nbytes):
        nbytes, device = -(-nbytes // 512) * 512, self._device
        if not self._free[nbytes]:
            if not self._has_room(nbytes):
                self.release_unused()
            if not self._has_room(nbytes):
                return None
            self._free[nbytes].append(reserve(nbytes, device))
            self.total, device.taken = self.total + nbytes, device.taken + nbytes
        self.used += nbytes
        return Lease(self._free[nbytes].pop(), self._give_back)

    def _has_room(self, nbytes):
        return self.total + nbytes <= (self.limit or CAPACITY) and self._device.taken + nbytes <= CAPACITY

    def _give_back(self, region):
        self._queue().add(functools.partial(poison, region))
        self.used -= region.nbytes
        self._free[region.nbytes].append(region)

    def release_unused(self):
        # As cudaFree does.
        for queue in self._device.queues():
            queue.run_to(queue.end().position)
        for region in itertools.chain.from_iterable(self._free.values()):
            release(region)
            self.total, self._device.taken = self.total - region.nbytes, self._device.taken - region.nbytes
        self._free.clear()
