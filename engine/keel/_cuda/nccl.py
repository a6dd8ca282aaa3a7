"""NCCL's C interface. CuPy's binding of it lacks the text of an error, which is most of what there is to go on.

Buffers and streams are plain addresses. A call gives up the interpreter lock, and returns once its work is queued.
"""

import contextlib
import ctypes
import importlib
import time
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

from keel._core.dtypes import DType

ID_BYTES = 128

# The values of ncclDataType_t, ncclRedOp_t and ncclResult_t.
DATA_TYPES = {
    "int8": 0,
    "uint8": 1,
    "int32": 2,
    "uint32": 3,
    "int64": 4,
    "uint64": 5,
    "float16": 6,
    "float32": 7,
    "float64": 8,
    "bfloat16": 9,
}
OPERATIONS = {"sum": 0, "max": 2, "min": 3}
_IN_PROGRESS = 7
_BYTE = DATA_TYPES["uint8"]


class _Id(ctypes.Structure):
    _fields_ = (("internal", ctypes.c_ubyte * ID_BYTES),)


_QUEUE = c_void_p, c_void_p  # The communicator and the stream.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "ncclGetVersion": (c_int, POINTER(c_int)),
    "ncclGetErrorString": (c_char_p, c_int),
    "ncclGetLastError": (c_char_p, c_void_p),
    "ncclGetUniqueId": (c_int, POINTER(_Id)),
    "ncclCommInitRank": (c_int, POINTER(c_void_p), c_int, _Id, c_int),
    "ncclCommGetAsyncError": (c_int, c_void_p, POINTER(c_int)),
    "ncclCommDestroy": (c_int, c_void_p),
    "ncclCommAbort": (c_int, c_void_p),
    "ncclGroupStart": (c_int,),
    "ncclGroupEnd": (c_int,),
    "ncclAllReduce": (c_int, c_void_p, c_void_p, c_size_t, c_int, c_int, *_QUEUE),
    "ncclReduceScatter": (c_int, c_void_p, c_void_p, c_size_t, c_int, c_int, *_QUEUE),
    "ncclAllGather": (c_int, c_void_p, c_void_p, c_size_t, c_int, *_QUEUE),
    "ncclSend": (c_int, c_void_p, c_size_t, c_int, c_int, *_QUEUE),
    "ncclRecv": (c_int, c_void_p, c_size_t, c_int, c_int, *_QUEUE),
}
"""The type of the result, and then those of the parameters."""


class Unavailable(RuntimeError):
    pass


class Piece(NamedTuple):
    """Bytes that go to one rank, or come from it."""

    peer: int
    address: int
    nbytes: int


class Library:
    def __init__(self, path: str) -> None:
        self.functions = ctypes.CDLL(path)
        for name, (result, *parameters) in PROTOTYPES.items():
            function = getattr(self.functions, name)
            function.restype, function.argtypes = result, parameters

    def call(self, name: str, *arguments: object) -> bool:
        """Whether the call is complete. It is not where NCCL_COMM_BLOCKING=0 leaves it to a thread of NCCL's."""
        status = getattr(self.functions, name)(*arguments)
        if status not in (0, _IN_PROGRESS):
            raise RuntimeError(f"{name} failed: {self.describe(status)}")
        return not status

    def describe(self, status: int) -> str:
        texts = self.functions.ncclGetErrorString(status), self.functions.ncclGetLastError(None)
        said = ". ".join(text.decode(errors="replace").strip(". \n") for text in texts if text)
        return f"{said}." if "NCCL_DEBUG" in said else f"{said}. NCCL_DEBUG=INFO makes NCCL say more."

    def version(self) -> str:
        code = c_int()
        self.call("ncclGetVersion", ctypes.byref(code))
        return f"{code.value // 10000}.{code.value // 100 % 100}.{code.value % 100}"

    def unique_id(self) -> bytes:
        """It holds the address at which this process now waits for the ranks of one new communicator."""
        id = _Id()
        self.call("ncclGetUniqueId", ctypes.byref(id))
        return bytes(id)

    @contextlib.contextmanager
    def group(self, communicators: Sequence["Communicator"]) -> Iterator[None]:
        """What these are asked for inside starts together at the end, so one thread can serve several GPUs."""
        self.call("ncclGroupStart")
        try:
            yield
        except BaseException:
            # Or every later call of this thread would fall into the group, and never start.
            self.functions.ncclGroupEnd()
            raise
        if not self.call("ncclGroupEnd"):
            for communicator in communicators:
                communicator.complete()


def load() -> Library:
    """The copy that the process has loaded, which may be PyTorch's, or else that of the wheel or of the system."""
    try:
        return Library(importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib("nccl").abs_path)
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise Unavailable(f"NCCL, which the extras cuda12 and cuda13 install, does not load ({cause})") from error


class Communicator:
    """One rank of several. It joins and queues inside a `group`, with its GPU current, on one thread at a time."""

    def __init__(self, library: Library, stream: int) -> None:
        self._library, self._handle = library, c_void_p()
        self._queue = self._handle, stream

    def join(self, id: bytes, rank: int, size: int) -> None:
        """The end of the group waits for all the ranks that have this id."""
        self._library.call("ncclCommInitRank", ctypes.byref(self._handle), size, _Id.from_buffer_copy(id), rank)

    def all_reduce(self, source: int, target: int, count: int, dtype: DType, operation: str) -> None:
        codes = DATA_TYPES[dtype.name], OPERATIONS[operation]
        self._library.call("ncclAllReduce", source, target, count, *codes, *self._queue)

    def reduce_scatter(self, source: int, target: int, count: int, dtype: DType, operation: str) -> None:
        """`count` is that of the target."""
        codes = DATA_TYPES[dtype.name], OPERATIONS[operation]
        self._library.call("ncclReduceScatter", source, target, count, *codes, *self._queue)

    def all_gather(self, source: int, target: int, nbytes: int) -> None:
        """`nbytes` is that of the source."""
        self._library.call("ncclAllGather", source, target, nbytes, _BYTE, *self._queue)

    def exchange(self, sent: Sequence[Piece], received: Sequence[Piece]) -> None:
        """The pieces between two ranks are matched in order. A rank may be its own peer."""
        for name, pieces in (("ncclSend", sent), ("ncclRecv", received)):
            for peer, address, nbytes in pieces:
                if nbytes:
                    self._library.call(name, address, nbytes, _BYTE, peer, *self._queue)

    def fault(self) -> str | None:
        """What has gone wrong in queued work, such as a broken connection. That work will never end.

        Any thread may ask.
        """
        status = self._status()
        return None if status in (0, _IN_PROGRESS) else self._library.describe(status)

    def destroy(self) -> None:
        """It waits until the peers have all that was sent, which can be later than the end of the kernel."""
        self._library.call("ncclCommDestroy", self._handle)

    def abort(self) -> None:
        """Its kernels give up, and leave their results unwritten."""
        self._library.call("ncclCommAbort", self._handle)

    def complete(self) -> None:
        """Wait for a call that is in progress. Until then its work is not in the stream, and could be overtaken."""
        while (status := self._status()) == _IN_PROGRESS:
            time.sleep(0)
        if status:
            raise RuntimeError(f"NCCL failed: {self._library.describe(status)}")

    def _status(self) -> int:
        status = c_int()
        self._library.call("ncclCommGetAsyncError", self._handle, ctypes.byref(status))
        return status.value
