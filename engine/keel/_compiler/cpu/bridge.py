"""The native code between Python and a compiled function: a call, and an allocator for NumPy.

A call through ctypes, and a look at each argument's flags or address from Python, cost more than a small program
does. These few functions are given to the interpreter as built-in ones, as an extension module's would be.
"""

import contextvars
import ctypes
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from keel._core.blocks import CACHE_LINE, Pages
from keel._core.dtypes import NDArray

# Byte offsets in CPython's objects and in NumPy's `PyArrayObject`, whose layout is part of its ABI.
_TYPE = object.__basicsize__ - 8
_ITEMS = tuple.__basicsize__
_DATA = object.__basicsize__
_BASE, _FLAGS = _DATA + 32, _DATA + 48
_LIST_ITEMS = list.__basicsize__ - 16
_C_CONTIGUOUS, _WRITEABLE = 0x1, 0x400
_METH_O = 8
_SET_HANDLER = 304  # The place of `PyDataMem_SetHandler` in NumPy's table of C functions.

_DECLARATIONS = {
    "PyEval_SaveThread": "ptr @PyEval_SaveThread()",
    "PyEval_RestoreThread": "void @PyEval_RestoreThread(ptr)",
    "PyBool_FromLong": "ptr @PyBool_FromLong(i64)",
    "PyLong_FromVoidPtr": "ptr @PyLong_FromVoidPtr(ptr)",
    "Py_IncRef": "void @Py_IncRef(ptr)",
    "malloc": "ptr @malloc(i64)",
    "free": "void @free(ptr)",
    "memcpy": "ptr @memcpy(ptr, ptr, i64)",
    "memset": "ptr @memset(ptr, i32, i64)",
}
EXTERNALS = list(_DECLARATIONS)
_ALLOCATOR = ["keel_malloc", "keel_calloc", "keel_realloc", "keel_free"]
EXPORTS = ["keel_call", "keel_address", "keel_unshared", *_ALLOCATOR]

# `self` is an array that holds the entry point, the number of inputs, whether to keep the lock, ndarray and None.
_CALL = f"""
define ptr @keel_call(ptr %self, ptr %arrays) nounwind {{
entry:
  %facts.field = getelementptr i8, ptr %self, i64 {_DATA}
  %facts = load ptr, ptr %facts.field
  %all = load {{ptr, i64, i64, ptr, ptr}}, ptr %facts
  %function = extractvalue {{ptr, i64, i64, ptr, ptr}} %all, 0
  %inputs = extractvalue {{ptr, i64, i64, ptr, ptr}} %all, 1
  %brief = extractvalue {{ptr, i64, i64, ptr, ptr}} %all, 2
  %ndarray = extractvalue {{ptr, i64, i64, ptr, ptr}} %all, 3
  %none = extractvalue {{ptr, i64, i64, ptr, ptr}} %all, 4
  %items = getelementptr i8, ptr %arrays, i64 {_ITEMS}
  br label %next
next:
  %n = phi i64 [0, %entry], [%following, %layout]
  %more = icmp ult i64 %n, %inputs
  br i1 %more, label %class, label %ready
class:
  %item = getelementptr ptr, ptr %items, i64 %n
  %array = load ptr, ptr %item
  %type.field = getelementptr i8, ptr %array, i64 {_TYPE}
  %type = load ptr, ptr %type.field
  %plain = icmp eq ptr %type, %ndarray
  br i1 %plain, label %layout, label %refuse
layout:
  %flags.field = getelementptr i8, ptr %array, i64 {_FLAGS}
  %flags = load i32, ptr %flags.field
  %flag = and i32 %flags, {_C_CONTIGUOUS}
  %strided = icmp eq i32 %flag, 0
  %following = add i64 %n, 1
  br i1 %strided, label %refuse, label %next
refuse:
  call void @Py_IncRef(ptr %none)
  ret ptr %none
ready:
  %long = icmp eq i64 %brief, 0
  br i1 %long, label %unlock, label %run
unlock:
  %saved = call ptr @PyEval_SaveThread()
  br label %run
run:
  %thread = phi ptr [null, %ready], [%saved, %unlock]
  %succeeded = call zeroext i1 %function(ptr %arrays)
  br i1 %long, label %lock, label %leave
lock:
  call void @PyEval_RestoreThread(ptr %thread)
  br label %leave
leave:
  %number = zext i1 %succeeded to i64
  %result = call ptr @PyBool_FromLong(i64 %number)
  ret ptr %result
}}

define ptr @keel_address(ptr %self, ptr %array) nounwind {{
  %field = getelementptr i8, ptr %array, i64 {_DATA}
  %data = load ptr, ptr %field
  %result = call ptr @PyLong_FromVoidPtr(ptr %data)
  ret ptr %result
}}"""

# `self` is an array that holds ndarray, the class of the pool's memory, and a count of pairs that follow: a position in
# the list, and the bits of an address that must be 0. An object begins with the count of its references.
_UNSHARED = f"""
define ptr @keel_unshared(ptr %self, ptr %list) nounwind {{
entry:
  %facts.field = getelementptr i8, ptr %self, i64 {_DATA}
  %facts = load ptr, ptr %facts.field
  %all = load {{ptr, ptr, i64}}, ptr %facts
  %ndarray = extractvalue {{ptr, ptr, i64}} %all, 0
  %pages = extractvalue {{ptr, ptr, i64}} %all, 1
  %count = extractvalue {{ptr, ptr, i64}} %all, 2
  %pairs = getelementptr i64, ptr %facts, i64 3
  %items.field = getelementptr i8, ptr %list, i64 {_LIST_ITEMS}
  %items = load ptr, ptr %items.field
  br label %next
next:
  %n = phi i64 [0, %entry], [%following, %owner], [%following, %lent]
  %more = icmp ult i64 %n, %count
  br i1 %more, label %class, label %leave
class:
  %following = add i64 %n, 1
  %pair.field = getelementptr {{i64, i64}}, ptr %pairs, i64 %n
  %pair = load {{i64, i64}}, ptr %pair.field
  %position = extractvalue {{i64, i64}} %pair, 0
  %item = getelementptr ptr, ptr %items, i64 %position
  %array = load ptr, ptr %item
  %type.field = getelementptr i8, ptr %array, i64 {_TYPE}
  %type = load ptr, ptr %type.field
  %references = load i64, ptr %array
  %plain = icmp eq ptr %type, %ndarray
  %alone = icmp eq i64 %references, 1
  %ours = and i1 %plain, %alone
  br i1 %ours, label %layout, label %leave
layout:
  %flags.field = getelementptr i8, ptr %array, i64 {_FLAGS}
  %flags = load i32, ptr %flags.field
  %wanted = and i32 %flags, {_C_CONTIGUOUS | _WRITEABLE}
  %fits = icmp eq i32 %wanted, {_C_CONTIGUOUS | _WRITEABLE}
  %data.field = getelementptr i8, ptr %array, i64 {_DATA}
  %data = load i64, ptr %data.field
  %bits = extractvalue {{i64, i64}} %pair, 1
  %excess = and i64 %data, %bits
  %aligned = icmp eq i64 %excess, 0
  %usable = and i1 %fits, %aligned
  br i1 %usable, label %owner, label %leave
owner:
  %holder = phi ptr [%array, %layout], [%base, %view]
  %base.field = getelementptr i8, ptr %holder, i64 {_BASE}
  %base = load ptr, ptr %base.field
  %own = icmp eq ptr %base, null
  br i1 %own, label %next, label %lent
lent:
  %lender.field = getelementptr i8, ptr %base, i64 {_TYPE}
  %lender = load ptr, ptr %lender.field
  %pooled = icmp eq ptr %lender, %pages
  br i1 %pooled, label %next, label %view
view:
  %viewers = load i64, ptr %base
  %only = icmp eq i64 %viewers, 1
  %viewed = icmp eq ptr %lender, %ndarray
  %private = and i1 %only, %viewed
  br i1 %private, label %owner, label %leave
leave:
  %answer = phi i64 [1, %next], [0, %class], [0, %layout], [0, %view]
  %result = call ptr @PyBool_FromLong(i64 %answer)
  ret ptr %result
}}"""

# The two words before an array hold its size and what malloc returned. Using memalign would fragment glibc's heap.
_ALLOCATE = f"""
define ptr @keel_malloc(ptr %context, i64 %size) nounwind {{
  %padded = add i64 %size, {CACHE_LINE + 16}
  %room = call ptr @malloc(i64 %padded)
  %failed = icmp eq ptr %room, null
  br i1 %failed, label %fail, label %align
align:
  %beyond = getelementptr i8, ptr %room, i64 {CACHE_LINE + 15}
  %data = call ptr @llvm.ptrmask.p0.i64(ptr %beyond, i64 -{CACHE_LINE})
  %room.field = getelementptr i8, ptr %data, i64 -8
  %size.field = getelementptr i8, ptr %data, i64 -16
  store ptr %room, ptr %room.field
  store i64 %size, ptr %size.field
  ret ptr %data
fail:
  ret ptr null
}}

define void @keel_free(ptr %context, ptr %data, i64 %size) nounwind {{
  %absent = icmp eq ptr %data, null
  br i1 %absent, label %leave, label %release
release:
  %room.field = getelementptr i8, ptr %data, i64 -8
  %room = load ptr, ptr %room.field
  call void @free(ptr %room)
  br label %leave
leave:
  ret void
}}

define ptr @keel_calloc(ptr %context, i64 %count, i64 %each) nounwind {{
  %size = mul i64 %count, %each
  %data = call ptr @keel_malloc(ptr null, i64 %size)
  %failed = icmp eq ptr %data, null
  br i1 %failed, label %leave, label %clear
clear:
  call ptr @memset(ptr %data, i32 0, i64 %size)
  br label %leave
leave:
  ret ptr %data
}}

define ptr @keel_realloc(ptr %context, ptr %old, i64 %size) nounwind {{
  %data = call ptr @keel_malloc(ptr null, i64 %size)
  %failed = icmp eq ptr %data, null
  %absent = icmp eq ptr %old, null
  %nothing = or i1 %failed, %absent
  br i1 %nothing, label %leave, label %move
move:
  %size.field = getelementptr i8, ptr %old, i64 -16
  %before = load i64, ptr %size.field
  %kept = call i64 @llvm.umin.i64(i64 %before, i64 %size)
  call ptr @memcpy(ptr %data, ptr %old, i64 %kept)
  call void @keel_free(ptr null, ptr %old, i64 %before)
  br label %leave
leave:
  ret ptr %data
}}"""

_INTRINSICS = ["ptr @llvm.ptrmask.p0.i64(ptr, i64)", "i64 @llvm.umin.i64(i64, i64)"]
SOURCE = "\n".join(
    [_CALL, _UNSHARED, _ALLOCATE, *(f"declare {text}" for text in [*_INTRINSICS, *_DECLARATIONS.values()])]
)


def keep_forever(thing: object) -> None:
    """Even through the interpreter's shutdown, when native code may still refer to it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def _permanent(content: bytes) -> int:
    memory = ctypes.create_string_buffer(content)
    keep_forever(memory)
    return ctypes.addressof(memory)


def _python_function(name: str, result: Any, *parameters: Any) -> Any:
    """A prototype of our own, since the attributes of `ctypes.pythonapi` are shared with other libraries."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


class Bridge:
    """Made once, from the addresses of `EXPORTS`, which must stay loaded."""

    def __init__(self, addresses: Mapping[str, int]) -> None:
        pointer, thing = ctypes.c_void_p, ctypes.py_object
        self._builtin = _python_function("PyCFunction_NewEx", thing, pointer, thing, pointer)
        self._call, self._unshared, address = (
            _permanent(struct.pack("PPiP", _permanent(name.encode()), addresses[name], _METH_O, 0))
            for name in ("keel_call", "keel_unshared", "keel_address")
        )
        self.address: Callable[[NDArray], int] = self._builtin(address, None, None)

        handler = _permanent(struct.pack("127sB5P", b"keel", 1, 0, *(addresses[name] for name in _ALLOCATOR)))
        capsule = _python_function("PyCapsule_New", thing, pointer, pointer, pointer)
        numpy: Any = np
        table = _python_function("PyCapsule_GetPointer", pointer, thing, pointer)(
            numpy._core.multiarray._ARRAY_API, None
        )
        set_handler = ctypes.PYFUNCTYPE(thing, thing)(pointer.from_address(table + 8 * _SET_HANDLER).value or 0)
        self.aligned = contextvars.Context()
        """Arrays that NumPy makes in this context start on a cache line."""
        self.aligned.run(set_handler, capsule(handler, _permanent(b"mem_handler"), None))

    def caller(self, entry: int, inputs: int, brief: bool) -> Callable[[tuple[Any, ...]], bool | None]:
        """The entry point as a function. It returns None, and does nothing, if an input is not a contiguous array."""
        facts = np.array([entry, inputs, brief, id(np.ndarray), id(None)], np.uint64)
        function: Callable[[tuple[Any, ...]], bool | None] = self._builtin(self._call, facts, None)
        return function

    def unshared(self, alignments: Sequence[tuple[int, int]]) -> Callable[[list[NDArray]], bool]:
        """A quick test that a list alone can reach the memory of the arrays at some positions, each so aligned."""
        pairs = [number for position, alignment in alignments for number in (position, alignment - 1)]
        facts = np.array([id(np.ndarray), id(Pages), len(alignments), *pairs], np.uint64)
        function: Callable[[list[NDArray]], bool] = self._builtin(self._unshared, facts, None)
        return function
