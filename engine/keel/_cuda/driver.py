"""Every call into CuPy. Nothing here decides anything, because only hardware can run it.

Streams and device memory are plain addresses. The methods of a `Card` expect to be called inside its `current()`.
"""

import contextlib
import ctypes
import importlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from keel._core.dtypes import DType
from keel._core.types import Shape
from keel.errors import OutOfMemoryError

Event: TypeAlias = Any
"""A point in a stream, with `done` and `synchronize()`."""

Block: TypeAlias = Any
"""Memory at `ptr`, which goes back to its pool when this is dropped."""

TO_DEVICE, TO_HOST, WITHIN_DEVICE = 1, 2, 3
_MAJOR, _MINOR = 75, 76
_DEVICE_MEMORY, _MANAGED_MEMORY = 2, 3
_RELAXED_CAPTURE = 2
_NO_MEMORY = 2

settled = threading.RLock()
"""Held while some of this process's GPUs have started a collective and others have not.

To take or free memory, or to load or unload code, CUDA may wait for every GPU, and keep other threads out meanwhile.
The GPUs that have started would then wait for the rest for ever. So those calls hold this lock too.
"""


def _cupy() -> Any:
    try:
        return importlib.import_module("cupy")
    except ImportError as error:
        raise RuntimeError(
            "CuPy is installed but does not load. Install the one extra, cuda12 or cuda13, that suits the driver, or "
            f"set KEEL_PLATFORMS=cpu. CuPy says: {error}"
        ) from error
    except OSError as error:
        raise RuntimeError(
            "CuPy does not load. It makes a folder for its kernels as it is imported, by default in the home folder. "
            f"If it cannot write there, set CUPY_CACHE_DIR to a folder of your own. CuPy says: {error}"
        ) from error


def nvrtc_version() -> tuple[int, ...]:
    return tuple(_cupy().cuda.nvrtc.getVersion())


def cubin(source: str, options: Sequence[str]) -> bytes:
    """CuPy's `RawModule` would flush subnormal numbers to zero, and keep the code in a folder that keel cannot vet."""
    nvrtc = _cupy().cuda.nvrtc
    program = nvrtc.createProgram(source, "keel.cu", (), ())
    try:
        nvrtc.compileProgram(program, options)
        # CuPy takes the image for a string, and drops its last byte.
        return bytes(nvrtc.getCUBIN(program)) + b"\0"
    except nvrtc.NVRTCError as error:
        raise RuntimeError(f"NVRTC failed with {' '.join(options)}: {error}\n{nvrtc.getProgramLog(program)}") from None
    finally:
        nvrtc.destroyProgram(program)


def cublas() -> ctypes.CDLL:
    """The copy that the process has loaded, or else the one that CuPy would load."""
    return ctypes.CDLL(importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib("cublas").abs_path)


def device_of(address: int) -> int | None:
    attributes = _cupy().cuda.runtime.pointerGetAttributes(address)
    return attributes.device if attributes.type in (_DEVICE_MEMORY, _MANAGED_MEMORY) else None


class _Current:
    """The current device belongs to the thread, and other libraries rely on it, so it is put back."""

    __slots__ = ("_before", "_id", "_runtime", "_stays")

    def __init__(self, runtime: Any, id: int, stays: bool) -> None:
        self._runtime, self._id, self._stays = runtime, id, stays

    def __enter__(self) -> None:
        self._before = self._id if self._stays else self._runtime.getDevice()
        # Even if it is the same device: a new thread has no context until this call, and launches need one.
        self._runtime.setDevice(self._id)

    def __exit__(self, *exception: object) -> None:
        if self._before != self._id:
            self._runtime.setDevice(self._before)


class Card:
    def __init__(self, id: int, *, stays_current: bool = False) -> None:
        """To go back to device 0 starts CUDA there, which takes memory of a card that may be another process's."""
        self.id, self._stays_current = id, stays_current
        self._cupy = _cupy()
        self._cuda, self._runtime = self._cupy.cuda, self._cupy.cuda.runtime
        self._launch = self._cuda.driver.launchKernel
        self._streams: dict[int, Any] = {}
        with self.current():
            major, minor = (self._runtime.deviceGetAttribute(part, id) for part in (_MAJOR, _MINOR))
            self.architecture = f"sm_{major}{minor}"
            self.capacity: int = self._runtime.memGetInfo()[1]
            self._pool, self._pinned_pool = self._cuda.MemoryPool(), self._cuda.PinnedMemoryPool()

    def current(self) -> _Current:
        return _Current(self._runtime, self.id, self._stays_current)

    # Memory

    def allocate(self, nbytes: int, arena: int | None = None) -> Block | None:
        """None if there is no room. A block starts at a multiple of 256 bytes, and its size is one of 512.

        The pool keeps the free blocks of each stream apart, so an arena is named by a stream.
        """
        try:
            if arena is None:
                with settled:
                    return self._pool.malloc(nbytes)
            with settled, self._streams[arena]:
                return self._pool.malloc(nbytes)
        except self._cuda.memory.OutOfMemoryError:
            return None

    def allocate_pinned(self, nbytes: int) -> Block:
        with settled:
            return self._pinned_pool.malloc(nbytes)

    def set_limit(self, nbytes: int) -> None:
        self._pool.set_limit(size=nbytes)

    def release_unused(self) -> None:
        with settled:
            self._pool.free_all_blocks()

    def bytes_in_use(self) -> int:
        return int(self._pool.used_bytes())

    def bytes_reserved(self) -> int:
        return int(self._pool.total_bytes())

    def bytes_free(self) -> int:
        return int(self._runtime.memGetInfo()[0])

    def copy(self, target: int, source: int, nbytes: int, direction: int, stream: int) -> None:
        """Host memory that is not pinned has been read, or written, by the time that this returns."""
        self._runtime.memcpyAsync(target, source, nbytes, direction, stream)

    def clear(self, target: int, nbytes: int, stream: int) -> None:
        self._runtime.memsetAsync(target, 0, nbytes, stream)

    def copy_from_peer(self, target: int, source: int, peer: int, nbytes: int, stream: int) -> None:
        self._runtime.memcpyPeerAsync(target, self.id, source, peer, nbytes, stream)

    # Streams

    def new_stream(self, *, blocking: bool) -> int:
        """A blocking stream takes turns with CUDA's default stream."""
        stream = self._cuda.Stream(non_blocking=not blocking)
        self._streams[stream.ptr] = stream
        return int(stream.ptr)

    def users_stream(self) -> int:
        return int(self._cuda.get_current_stream().ptr)

    def mark(self, stream: int, *, timed: bool = False) -> Event:
        event = self._cuda.Event(disable_timing=not timed)
        self._runtime.eventRecord(event.ptr, stream)
        return event

    def hold_back(self, stream: int, until: Event) -> None:
        self._runtime.streamWaitEvent(stream, until.ptr)

    def finish(self, stream: int) -> None:
        self._runtime.streamSynchronize(stream)

    def milliseconds(self, start: Event, stop: Event) -> float:
        return float(self._cuda.get_elapsed_time(start, stop))

    # Code

    def load(self, image: bytes, names: Sequence[str]) -> tuple[object, dict[str, int]]:
        """The module, which is unloaded when it is dropped, and its kernels."""
        module = self._cuda.Module()
        with settled, self._reporting_shortage():
            module.load(image)
            return module, {name: module.get_function(name).ptr for name in names}

    @contextlib.contextmanager
    def _reporting_shortage(self) -> Iterator[None]:
        try:
            yield
        except self._cuda.driver.CUDADriverError as error:
            if error.status != _NO_MEMORY:
                raise
            raise OutOfMemoryError("CUDA has no room for a kernel's code.") from error

    def launch(self, kernel: int, blocks: int, threads: int, stream: int, parameters: int) -> None:
        """`parameters` is the address of an array of pointers to the values, which are read at once."""
        self._launch(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, 0)

    def begin_capture(self, stream: int) -> None:
        """In the relaxed mode other threads may allocate and wait meanwhile."""
        self._streams[stream].begin_capture(_RELAXED_CAPTURE)

    def end_capture(self, stream: int) -> object:
        """A graph of what was queued."""
        return self._streams[stream].end_capture()

    def replay(self, graph: Any, stream: int) -> None:
        graph.launch(self._streams[stream])

    # CuPy's arrays

    def array(self, address: int, shape: Shape, dtype: DType, owner: object, strides: Shape | None = None) -> Any:
        """An array over memory that `owner` keeps alive."""
        nbytes = dtype.itemsize
        for size in shape:
            nbytes *= size
        pointer = self._cuda.MemoryPointer(self._cuda.UnownedMemory(address, nbytes, owner, self.id), 0)
        return self._cupy.ndarray(shape, dtype, pointer, strides)

    def apply(self, ufunc: str, operands: Sequence[Any], result: Any, stream: int) -> None:
        """The first call for a dtype loads its code."""
        with settled, self._streams[stream], self._reporting_shortage():
            getattr(self._cupy, ufunc)(*operands, out=result)

    def pack(self, target: Any, source: Any, stream: int) -> None:
        with self._streams[stream]:
            self._cupy.copyto(target, source)

    def to_dlpack(self, array: Any, stream: int, consumer: int | None, max_version: tuple[int, int] | None) -> Any:
        """CuPy holds the consumer's stream back until its own current one has caught up."""
        with self._streams[stream]:
            return array.__dlpack__(stream=consumer, max_version=max_version)

    def from_dlpack(self, capsule: Any) -> tuple[Any, int, Shape, DType, Shape]:
        """An array that takes over the capsule, with its address, shape, dtype and strides."""
        array = self._cupy.from_dlpack(capsule)
        return array, array.data.ptr, array.shape, array.dtype, array.strides
