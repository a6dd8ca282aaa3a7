"""From LLVM IR to a function in this process."""

import ctypes
import functools
import itertools
import os
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from keel._compiler.cpu import bridge as bridging
from keel._compiler.cpu import codegen, own_pool, threads, timing
from keel._compiler.cpu import host as callbacks
from keel._compiler.cpu.module import ENTRY, Module
from keel._compiler.machine import Machine
from keel._core.config import config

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


@functools.lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    return llvm.create_lljit_compiler(use_jit_link=True)


def object_code(module: Module, target: Target) -> bytes:
    """The module as one object file, for this machine or another."""
    return codegen.object_files(module.text, target)[0]


def _objects(module: Module, target: Target, level: int) -> list[bytes]:
    count = threads.count()
    build = functools.partial(codegen.object_files, module.text, target, level, count)
    if not (config.enable_compilation_cache and config.compilation_cache_max_size):
        return build()
    from keel._compiler import disk_cache  # Its imports take longer than compiling a small program.

    return disk_cache.cached([llvmlite.__version__, *target, str(level), str(count), module.text], build)


@functools.cache
def _address(symbol: str) -> int:
    if symbol == callbacks.SYMBOL:
        return callbacks.ADDRESS
    if symbol == timing.SYMBOL:
        return timing.ADDRESS
    if symbol == threads.SYMBOL:
        with codegen.lock:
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


def _link(module: Module, target: Target, exports: Sequence[str], level: int = 2) -> tuple[Any, Any]:
    library = llvm.JITLibraryBuilder()
    for code in _objects(module, target, level):
        library.add_object_img(code)
    for symbol in exports:
        library.export_symbol(symbol)
    for symbol in module.externals:
        library.import_symbol(symbol, _address(symbol))
    # The code generator may add calls of its own, such as memset. Linking raises if it cannot find one.
    with codegen.lock:
        serial = next(_serial)
        linker = _linker(serial // LIBRARIES_PER_LINKER)
        return library.add_current_process().link(linker, f"keel{serial}"), linker


def _link_runtime(module: Module, exports: Sequence[str]) -> dict[str, int]:
    """Code that waits or calls others gains nothing from optimising, which would add 20 ms to a first call."""
    code, linker = _link(module, host(), exports, level=0)
    # Workers run it, and arrays are freed by it, even during the interpreter's shutdown.
    bridging.keep_forever((code, linker))
    return {name: code[name] for name in exports}


@functools.cache
def _thread_pool() -> int:
    module = Module(threads.source(host().triple), threads.EXTERNALS)
    addresses = _link_runtime(module, [threads.SYMBOL, threads.STATE, threads.KEY])
    ctypes.c_uint64.from_address(addresses[threads.KEY]).value = own_pool.key()
    os.register_at_fork(after_in_child=lambda: ctypes.memset(addresses[threads.STATE], 0, threads.STATE_BYTES))
    return addresses[threads.SYMBOL]


@functools.cache
def bridge() -> bridging.Bridge:
    return bridging.Bridge(_link_runtime(Module(bridging.SOURCE, bridging.EXTERNALS), bridging.EXPORTS))


class NativeFunction:
    """Linked machine code. It is unloaded when this object is dropped."""

    def __init__(self, module: Module, target: Target, inputs: int = 0, brief: bool = False) -> None:
        code, linker = _link(module, target, [ENTRY])
        weakref.finalize(self, _unload, code, linker).atexit = False
        self.address: int = code[ENTRY]
        self.call = bridge().caller(self.address, inputs, brief)
