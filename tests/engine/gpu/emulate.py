"""Gives keel two emulated GPUs, of which the first is then the default device. What they compute, the CPU computes.

For one test:       the fixture `emulated_gpus`
For a whole run:    python -m pytest -p tests.engine.gpu.emulate ...
For a process:      python -m tests.engine.gpu.emulate (-c CODE | -m MODULE | SCRIPT) ..., or a call of `install()`

Inside, `import cupy` gives the stand-in, and `fake_cuda.counts` says how much was launched, replayed and awaited.
"""

import contextlib
import functools
import runpy
import sys
from types import SimpleNamespace

import pytest


def _replace_libraries(patch):
    from keel._cuda import discovery
    from tests.engine.gpu import fake_cublas, fake_cupy, fake_nccl

    def load(name):
        return SimpleNamespace(abs_path={"cublas": fake_cublas, "nccl": fake_nccl}[name].library())

    patch.setitem(sys.modules, "cupy", fake_cupy.cupy)
    patch.setitem(sys.modules, "cuda.pathfinder", SimpleNamespace(load_nvidia_dynamic_lib=load))
    patch.setattr(discovery, "_LIBRARY", fake_cublas.library())


@functools.cache
def _both():
    """The same two each time, since compiled functions outlive a test."""
    from keel._cuda import runtime

    return [runtime.Gpu(id, "Emulated GPU") for id in range(2)]


def leave_groups():
    """The GPUs outlive a test, and one that has peers waits in another way."""
    if nccl := sys.modules.get("keel._parallel.nccl"):
        nccl.disconnect()


def emulate_with(patch):
    from keel._core.config import Config
    from keel._cuda import runtime

    _replace_libraries(patch)
    leave_groups()
    patch.setattr(runtime, "_found", _both())
    patch.setattr(Config, "platforms", None)
    return _both()


@contextlib.contextmanager
def emulated():
    with pytest.MonkeyPatch.context() as patch:
        yield emulate_with(patch)


def install():
    """For the rest of the process. The GPUs are found as real ones are, so CUDA_VISIBLE_DEVICES applies."""
    from keel._cuda import discovery, runtime

    _replace_libraries(pytest.MonkeyPatch())
    runtime._found = _both()[: len(discovery.visible())]


@pytest.hookimpl(trylast=True)
def pytest_configure():
    install()


def _main(arguments):
    install()
    if arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        exec(arguments[1], {"__name__": "__main__"})
    elif arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    # The module that others import, so that there is one pair of GPUs.
    from tests.engine.gpu.emulate import _main

    _main(sys.argv[1:])
