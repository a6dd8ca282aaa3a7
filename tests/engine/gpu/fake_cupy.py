"""A stand-in for the parts of CuPy that keel's driver uses, and for the few that tests need to play another library.

test_driver.py holds its names and signatures against the real package.
"""

import ctypes
import functools
import importlib.machinery
import threading
import weakref
from collections import defaultdict
from types import ModuleType, SimpleNamespace

import numpy as np

from keel._core import dtypes
from tests.engine.gpu import fake_cuda as cuda
from tests.engine.gpu.emulator import KERNEL, HostModule
from tests.engine.gpu.fake_cuda import counts, entry, require

_INLINE_BYTES = 64 << 10
_POLLS_UNTIL_DONE = 200
_events = weakref.WeakValueDictionary()
_modules = weakref.WeakValueDictionary()
_kernels = {}
_programs = {}


class runtime:
    @staticmethod
    def getDevice():
        return cuda.thread.device

    @staticmethod
    def setDevice(device):
        require(0 <= device < len(cuda.devices), "cudaErrorInvalidDevice")
        cuda.thread.device, cuda.thread.has_context = device, True

    @staticmethod
    def deviceGetAttribute(attrib, device):
        return {75: 8 + device, 76: 0}[attrib]

    @staticmethod
    @entry
    def deviceSynchronize():
        cuda.current().synchronize()

    @staticmethod
    @entry
    def memGetInfo():
        return cuda.CAPACITY - cuda.current().taken, cuda.CAPACITY

    @staticmethod
    @entry
    def pointerGetAttributes(ptr):
        region = cuda.region_at(ptr)
        if region is None or region.device is None:
            return SimpleNamespace(device=-2, type=int(region is not None))
        return SimpleNamespace(device=region.device.id, type=2)

    @staticmethod
    @entry
    def memcpyAsync(dst, src, size, kind, stream):
        queue = cuda.stream(stream)
        counts["copies"] += 1
        for address in {1: [dst], 2: [src], 3: [dst, src]}[kind]:
            cuda.check_range(address, size, queue.device)
        host = cuda.region_at(src if kind == 1 else dst)
        require(kind == 3 or host is None or host.device is None, "cudaErrorInvalidMemcpyDirection")
        if host is not None:
            queue.add(functools.partial(ctypes.memmove, dst, src, size))
            return
        queue.refuse_in_capture()
        if kind == 1 and size <= _INLINE_BYTES:
            queue.add(functools.partial(ctypes.memmove, dst, ctypes.string_at(src, size), size))
        else:
            queue.await_()
            ctypes.memmove(dst, src, size)

    @staticmethod
    @entry
    def memcpyPeerAsync(dst, dstDevice, src, srcDevice, size, stream):
        cuda.check_range(dst, size, cuda.devices[dstDevice])
        cuda.check_range(src, size, cuda.devices[srcDevice])
        cuda.stream(stream).add(functools.partial(ctypes.memmove, dst, src, size))

    @staticmethod
    @entry
    def memsetAsync(ptr, value, size, stream):
        cuda.check_range(ptr, size, cuda.current())
        cuda.stream(stream).add(functools.partial(ctypes.memset, ptr, value, size))

    @staticmethod
    @entry
    def eventRecord(event, stream):
        _events[event].mark.record(cuda.stream(stream))

    @staticmethod
    @entry
    def streamWaitEvent(stream, event, flags=0):
        cuda.stream(stream).refuse_in_capture()
        cuda.stream(stream).add(_events[event].mark.point)

    @staticmethod
    @entry
    def streamSynchronize(stream):
        cuda.stream(stream).await_()


class Event:
    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self.ptr, self.mark, self.is_timed, self._polls = cuda.new_handle(), cuda.Mark(), not disable_timing, 0
        _events[self.ptr] = self

    @property
    @entry
    def done(self):
        """A loop that polls must end."""
        self._polls += 1
        if self._polls >= _POLLS_UNTIL_DONE:
            self.mark.point.stream.run_to(self.mark.point.position)
        return self.mark.point.is_past

    @entry
    def synchronize(self):
        self.mark.point.stream.await_(self.mark.point.position)


def get_elapsed_time(start_event, end_event):
    require(start_event.is_timed and end_event.is_timed, "cudaErrorInvalidResourceHandle")
    require(start_event.mark.point.is_past and end_event.mark.point.is_past, "cudaErrorNotReady")
    return 1e3 * (end_event.mark.time - start_event.mark.time)


class _Entered(threading.local):
    def __init__(self):
        self.streams = defaultdict(list)


_entered = _Entered()


def get_current_stream(device_id=-1):
    return (_entered.streams[cuda.thread.device] or [Stream(null=True)])[-1]


class Stream:
    @entry
    def __init__(self, null=False, non_blocking=False, ptds=False, priority=None):
        self.ptr = 0 if null else cuda.new_stream(not non_blocking)

    def __enter__(self):
        _entered.streams[cuda.stream(self.ptr).device.id].append(self)
        return self

    def __exit__(self, *args):
        _entered.streams[cuda.thread.device].pop()

    @entry
    def begin_capture(self, mode=None):
        queue = cuda.stream(self.ptr)
        require(self.ptr and queue.captured is None, "cudaErrorIllegalState")
        require(mode in (None, 2) and not queue.blocking, "Other threads' ordinary work would spoil this capture")
        queue.captured, queue.spoilt = [], False

    @entry
    def end_capture(self):
        queue = cuda.stream(self.ptr)
        work, queue.captured = queue.captured, None
        require(not queue.spoilt, "cudaErrorStreamCaptureInvalidated")
        counts["captures"] += 1
        return Graph(work)


class Graph:
    def __init__(self, work):
        self._work = work

    @entry
    def launch(self, stream=None):
        counts["replays"] += 1
        for work in self._work:
            cuda.stream((stream or get_current_stream()).ptr).add(work)


# Memory


class OutOfMemoryError(MemoryError):
    pass


class MemoryPool:
    """Its blocks are taken to be used on the device's first blocking stream, which is keel's."""

    def __init__(self, allocator=None):
        self._pools = [cuda.Pool(device, functools.partial(self._queue, device)) for device in cuda.devices]

    def _queue(self, device):
        return device.legacy if self is _default_pool else device.blocking[0]

    @entry
    def malloc(self, size):
        if (lease := self._pools[cuda.thread.device].take(size)) is None:
            raise OutOfMemoryError
        return lease

    def set_limit(self, size=None, fraction=None):
        self._pools[cuda.thread.device].limit = size

    @entry
    def free_all_blocks(self, stream=None):
        self._pools[cuda.thread.device].release_unused()

    @entry
    def used_bytes(self):
        return self._pools[cuda.thread.device].used

    @entry
    def total_bytes(self):
        return self._pools[cuda.thread.device].total


_default_pool = MemoryPool()


class PinnedMemoryPool:
    def __init__(self, allocator=None):
        self._free = defaultdict(list)

    @entry
    def malloc(self, size):
        size = 1 << (size - 1).bit_length()
        return cuda.Lease(self._free[size].pop() if self._free[size] else cuda.reserve(size, None), self._give_back)

    def _give_back(self, region):
        cuda.poison(region)
        self._free[region.nbytes].append(region)


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id=-1):
        self.ptr, self.owner, self.device_id = ptr, owner, device_id


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr, self.device_id = mem, mem.ptr + offset, mem.device_id


# Code. A "cubin" is the source, after the architecture that it is for.


class nvrtc:
    class NVRTCError(RuntimeError):
        pass

    @staticmethod
    def getVersion():
        return 0, 0

    @staticmethod
    def createProgram(src, name, headers, include_names):
        _programs[handle := cuda.new_handle()] = src
        return handle

    @staticmethod
    def compileProgram(prog, options):
        counts["compilations"] += 1
        (architecture,) = (option.partition("=")[2] for option in options if option.startswith("--gpu-architecture"))
        _programs[prog] = f"{architecture}\n{_programs[prog]}"

    @staticmethod
    def getCUBIN(prog):
        return _programs[prog].encode()

    @staticmethod
    def getProgramLog(prog):
        return ""

    @staticmethod
    def destroyProgram(prog):
        del _programs[prog]


_built = functools.cache(HostModule)


class CUDADriverError(RuntimeError):
    def __init__(self, status):
        self.status = status


def _require_room_for_code():
    if cuda.current().is_full():
        raise CUDADriverError(2)


class Module:
    def load(self, cubin):
        _require_room_for_code()
        require(cuda.thread.has_context, "CUDA_ERROR_INVALID_CONTEXT")
        architecture, _, source = cubin.rstrip(b"\0").decode().partition("\n")
        require(architecture == f"sm_{8 + cuda.thread.device}0", "CUDA_ERROR_NO_BINARY_FOR_GPU")
        self._code, self._device, self._handle = _built(source), cuda.current(), cuda.new_handle()
        self._arities = {name: parameters.count("*") for _, name, parameters, _ in KERNEL.findall(source)}
        _modules[self._handle] = self

    def get_function(self, name):
        require(name in self._arities, "CUDA_ERROR_NOT_FOUND")
        _kernels[handle := cuda.new_handle()] = self._handle, self._code, self._device, name, self._arities[name]
        return SimpleNamespace(ptr=handle)


class driver:
    CUDADriverError = CUDADriverError

    @staticmethod
    @entry
    def launchKernel(
        f, grid_dim_x, grid_dim_y, grid_dim_z, block_dim_x, block_dim_y, block_dim_z, shared_mem_bytes, stream,
        kernel_params, extra,
    ):  # fmt: skip
        module, code, device, name, arity = _kernels[f]
        require(cuda.thread.has_context and device is cuda.current(), "CUDA_ERROR_INVALID_CONTEXT")
        is_plain = (grid_dim_y, grid_dim_z, block_dim_y, block_dim_z, shared_mem_bytes, extra) == (1, 1, 1, 1, 0, 0)
        require(is_plain and grid_dim_x > 0 and 0 < block_dim_x <= 1024, "CUDA_ERROR_INVALID_VALUE")
        places = (ctypes.c_uint64 * arity).from_address(kernel_params)
        addresses = [ctypes.c_uint64.from_address(place).value for place in places]
        counts["launches"] += 1

        def run():
            require(module in _modules, f"{name} ran after its module was unloaded")
            for address in filter(None, addresses):
                cuda.check_range(address, 1, device)
            code.launch(name, grid_dim_x, block_dim_x, addresses)

        cuda.stream(stream).add(run)


# Arrays

_TENSOR_AT = {b"dltensor": 0, b"dltensor_versioned": 32}
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_open = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    """The start of DLPack's DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
    )


def tensor_in(capsule):
    return _Tensor.from_address(_open(capsule, _name_of(capsule)) + _TENSOR_AT[_name_of(capsule)])


class ndarray:
    def __init__(self, shape, dtype=float, memptr=None, strides=None, order="C"):
        self.shape, self.dtype = tuple(shape), np.dtype(dtype)
        if memptr is None:
            lease = _default_pool.malloc(max(1, int(np.prod(shape)) * self.dtype.itemsize))
            memptr = MemoryPointer(UnownedMemory(lease.ptr, 0, lease, cuda.thread.device), 0)
        self.data = memptr
        # Like queued work, the view does not keep the memory alive.
        self._view = cuda.view(memptr.ptr, shape, dtype, strides)
        self.strides = self._view.strides

    def __getitem__(self, key):
        part = self._view[key]
        pointer = MemoryPointer(self.data.mem, part.ctypes.data - self.data.mem.ptr)
        return ndarray(part.shape, self.dtype, pointer, part.strides)

    @entry
    def get(self):
        queue, copy = cuda.stream(get_current_stream().ptr), np.empty(self.shape, self.dtype)
        queue.add(functools.partial(np.copyto, copy, self._view))
        queue.await_()
        return copy

    @property
    def __cuda_array_interface__(self):
        strides = None if self._view.flags.c_contiguous else self.strides
        layout = {"shape": self.shape, "typestr": self.dtype.str, "strides": strides, "version": 3}
        return {
            **layout,
            "data": (self.data.ptr * bool(self._view.size), False),
            "stream": get_current_stream().ptr or 1,
        }

    def __dlpack_device__(self):
        return 2, self.data.device_id

    @entry
    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if copy:
            raise BufferError("CuPy copies only to the CPU.")
        if stream != -1:
            cuda.stream(stream or 1).add(cuda.stream(get_current_stream().ptr).end())
        is_brain = dtypes.is_bfloat16(self.dtype)
        plain = cuda.view(self.data.ptr, self.shape, "u2" if is_brain else self.dtype, self.strides, self)
        capsule = plain.__dlpack__(max_version=max_version)
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        tensor.code = 4 if is_brain else tensor.code
        return capsule


def from_dlpack(array, *, device=None, copy=None):
    capsule = array
    if hasattr(array, "__dlpack_device__"):
        capsule = array.__dlpack__(stream=get_current_stream().ptr or 1, max_version=(1, 0), copy=copy)
    tensor = tensor_in(capsule)
    assert (tensor.device_type, tensor.device_id) == (2, cuda.thread.device)
    is_brain = tensor.code == 4
    tensor.device_type, tensor.device_id, tensor.code = 1, 0, 1 if is_brain else tensor.code
    data = np.from_dlpack(SimpleNamespace(__dlpack__=lambda **options: capsule))
    pointer = MemoryPointer(UnownedMemory(data.ctypes.data, data.nbytes, data, cuda.thread.device), 0)
    return ndarray(data.shape, dtypes.bfloat16() if is_brain else data.dtype, pointer, data.strides)


@entry
def asarray(a):
    if hasattr(a, "__cuda_array_interface__"):
        interface = a.__cuda_array_interface__
        runtime.streamSynchronize(interface["stream"])
        pointer = MemoryPointer(UnownedMemory(interface["data"][0], 0, a, cuda.thread.device), 0)
        return ndarray(interface["shape"], interface["typestr"], pointer, interface["strides"])
    a = np.array(a)
    result = ndarray(a.shape, a.dtype)
    cuda.stream(get_current_stream().ptr).add(functools.partial(np.copyto, result._view, a))
    return result


def _views(arrays):
    for array in arrays:
        assert isinstance(array, ndarray | np.generic)
        require(isinstance(array, np.generic) or array.data.device_id == cuda.thread.device, "another device's array")
    return [x._view if isinstance(x, ndarray) else x for x in arrays]


@entry
def copyto(dst, src, casting="same_kind", where=None):
    cuda.stream(get_current_stream().ptr).add(functools.partial(np.copyto, *_views([dst, src])))


def _flushed(x):
    """CuPy compiles with -ftz=true."""
    return np.where(abs(x) < np.finfo(np.float32).tiny, np.copysign(0, x), x) if x.dtype == np.float32 else x


@entry
def _apply(ufunc, *operands, out):
    result, *values = _views([out, *operands])
    assert np.broadcast_shapes(result.shape, *(x.shape for x in values)) == result.shape
    _require_room_for_code()
    counts["ufuncs"] += 1

    def run():
        with np.errstate(all="ignore"):
            np.copyto(result, _flushed(ufunc(*map(_flushed, values))), casting="no")

    cuda.stream(get_current_stream().ptr).add(run)
    return out


def _ufunc(name):
    if not isinstance(getattr(np, name, None), np.ufunc):
        raise AttributeError(f"The stand-in for CuPy has no {name}.")
    return functools.partial(_apply, getattr(np, name))


cupy = ModuleType("cupy")
cupy.__spec__, cupy.__version__ = importlib.machinery.ModuleSpec("cupy", None), "emulated"
cupy.__getattr__ = _ufunc
vars(cupy).update({x.__name__: x for x in (ndarray, from_dlpack, asarray, copyto)})
cupy.cuda = SimpleNamespace(
    memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
    **{x.__name__: x for x in (runtime, driver, nvrtc, Event, Stream, Graph, Module, get_current_stream)},
    **{x.__name__: x for x in (get_elapsed_time, MemoryPool, PinnedMemoryPool, UnownedMemory, MemoryPointer)},
)
