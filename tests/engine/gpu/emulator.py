"""CUDA source, compiled by the host's C++ compiler and run on the CPU with blocks, barriers, shuffles and atomics.

What is undefined in C, such as a misaligned pack or a signed overflow, stops the process.
"""

import ctypes
import functools
import hashlib
import re
import subprocess
import tempfile
import threading
from pathlib import Path

HERE = Path(__file__).parent
KERNEL = re.compile(
    r'^extern "C" __global__ void (?:__launch_bounds__\((\d+)\) )?(\w+)\((.*?)\) \{$(.*?)^\}$', re.M | re.S
)
UNDEFINED = "alignment,bool,bounds,float-cast-overflow,integer-divide-by-zero,shift,signed-integer-overflow"
FAULTS = {1: "waits for threads that never come", 2: "shuffles with a lane outside its mask"}

_lock = threading.Lock()


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="keel-emulator-")


def _build(source, *options):
    path = Path(_folder().name) / f"{hashlib.sha256(source.encode()).hexdigest()}.so"
    if not path.exists():
        command = [
            "g++",
            "-std=c++20",
            "-shared",
            "-fPIC",
            "-pipe",
            "-o",
            path,
            "-x",
            "c++",
            "-",
            "-x",
            "none",
            *options,
        ]
        built = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
        if built.returncode:
            raise RuntimeError(f"g++ refused the source:\n{built.stderr[:4000]}")
    return ctypes.CDLL(str(path))


@functools.cache
def _scheduler():
    library = _build((HERE / "emulator.cpp").read_text(), "-O2")
    library.launch.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint, ctypes.c_bool]
    return library


class HostModule:
    def __init__(self, source):
        self._kernels, callers = {}, []
        for bound, name, parameters, body in KERNEL.findall(source):
            count = parameters.count("*")
            waits = bool(re.search(r"across<|update\(|__syncthreads|__shfl|atomicCAS", body))
            self._kernels[name] = int(bound or 1024), count, waits
            arguments = ", ".join(f"Address{{at[{n}]}}" for n in range(count))
            callers.append(f'extern "C" void call_{name}(void** at) {{ {name}({arguments}); }}')
        options = [
            "-ffp-contract=off",
            "-fno-strict-aliasing",
            f"-fsanitize={UNDEFINED}",
            "-fsanitize-undefined-trap-on-error",
            # Linking C++'s library would take as long as compiling does.
            *("-fno-exceptions", "-fno-asynchronous-unwind-tables", "-nostdlib", "-lgcc", "-lm"),
        ]
        with _lock:
            text = "\n".join([(HERE / "emulator.h").read_text(), source, *callers])
            # Shared memory is static, and must not be one with that of a kernel of the same name in another module.
            self._library = _build(text, *options, "-fno-gnu-unique", _scheduler()._name) if callers else None

    def launch(self, kernel, blocks, threads, addresses):
        bound, count, waits = self._kernels[kernel]
        if not (0 < blocks < 2**31 and 0 < threads <= bound and len(addresses) == count):
            raise ValueError(f"{kernel} cannot run as {blocks} × {threads} threads with {len(addresses)} arguments.")
        function = ctypes.cast(getattr(self._library, f"call_{kernel}"), ctypes.c_void_p)
        with _lock:
            fault = _scheduler().launch(function, (ctypes.c_void_p * count)(*addresses), blocks, threads, waits)
        if fault:
            raise RuntimeError(f"{kernel} {FAULTS[fault]}.")
