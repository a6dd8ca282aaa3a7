"""From LLVM IR to a function in this process."""

import ctypes
import functools
import itertools
import os
import threading
import weakref
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from keel._compiler.cpu import bridge as bridging
from keel._compiler.cpu import host as callbacks
from keel._compiler.cpu import threads, timing
from keel._compiler.cpu.module import ENTRY, Module
from keel._compiler.machine import Machine

_lock = threading.RLock()
# A child must not inherit LLVM in the middle of another thread's call.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
_serial = itertools.count()

# A linker keeps about 9 KB for each library that it has ever loaded, so one serves this many and is then replaced.
LIBRARIES_PER_LINKER = 64


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str

    def machine(self, threads: int) -> Machine:
        features = self.features.split(",")
        if "+avx512f" in features:
            return Machine(64, 32, threads)
        if "+avx" in features:
            return Machine(32, 16, threads)
        return Machine(16, 32 if self.triple.startswith(("aarch64", "arm64")) else 16, threads)


@functools.cache
def host() -> Target:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""  # Some systems do not say, and the name of the CPU then implies them.
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


@functools.cache
def _machine(target: Target) -> Any:
    # Position-independent code reaches libraries through a table, however far away they were loaded.
    return llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=2, reloc="pic", codemodel="small"
    )


@functools.lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    return llvm.create_lljit_compiler(use_jit_link=True)


def object_code(module: Module, target: Target) -> bytes:
    """The IR arrives vectorised and hoisted, so LLVM's optimiser is skipped: only its code generator runs."""
    with _lock, llvm.create_context() as context, llvm.parse_assembly(module.text, context) as parsed:
        parsed.triple, parsed.data_layout = target.triple, str(_machine(target).target_data)
        parsed.verify()
        code: bytes = _machine(target).emit_object(parsed)
        return code


@functools.cache
def _address(symbol: str) -> int:
    if symbol == callbacks.SYMBOL:
        return callbacks.ADDRESS
    if symbol == timing.SYMBOL:
        return timing.ADDRESS
    if symbol == threads.SYMBOL:
        with _lock:
            return _thread_pool()
    library = ctypes.CDLL(None)
    if not hasattr(library, symbol):
        from ctypes.util import find_library  # Slow to import, and seldom needed.

        library = ctypes.CDLL(find_library("m"))
    if not hasattr(library, symbol):
        raise RuntimeError(f"Compiled code needs the function {symbol}, which no library on this machine provides.")
    return ctypes.cast(getattr(library, symbol), ctypes.c_void_p).value or 0


def _unload(code: Any, linker: Any) -> None:
    """Taking `linker` keeps it alive until its code is gone, in whatever order the collector would free the two."""
    code.close()


def _link(module: Module, target: Target, *exports: str) -> tuple[Any, Any]:
    library = llvm.JITLibraryBuilder().add_object_img(object_code(module, target))
    for symbol in exports:
        library.export_symbol(symbol)
    for symbol in module.externals:
        library.import_symbol(symbol, _address(symbol))
    # The code generator may add calls of its own, such as memset. Linking raises if it cannot find one.
    with _lock:
        serial = next(_serial)
        linker = _linker(serial // LIBRARIES_PER_LINKER)
        return library.add_current_process().link(linker, f"keel{serial}"), linker


@functools.cache
def _thread_pool() -> int:
    target = host()
    code, linker = _link(
        Module(threads.source(target.triple), threads.EXTERNALS), target, threads.SYMBOL, threads.STATE
    )
    # Workers run this code until the process ends, so not even the interpreter's shutdown may free it.
    bridging.keep_forever((code, linker))
    os.register_at_fork(after_in_child=functools.partial(ctypes.memset, code[threads.STATE], 0, threads.STATE_BYTES))
    return int(code[threads.SYMBOL])


@functools.cache
def bridge() -> bridging.Bridge:
    code, linker = _link(Module(bridging.SOURCE, bridging.EXTERNALS), host(), *bridging.EXPORTS)
    bridging.keep_forever((code, linker))  # Any array may be the last to be freed.
    return bridging.Bridge({name: code[name] for name in bridging.EXPORTS})


class NativeFunction:
    """Linked machine code. It is unloaded when this object is dropped."""

    def __init__(self, module: Module, target: Target, inputs: int = 0, brief: bool = False) -> None:
        code, linker = _link(module, target, ENTRY)
        weakref.finalize(self, _unload, code, linker).atexit = False
        self.address: int = code[ENTRY]
        self.call = bridge().caller(self.address, inputs, brief)
