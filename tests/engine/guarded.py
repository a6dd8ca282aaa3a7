"""Running compiled code with every array next to a page that faults."""

import ctypes
import mmap

import numpy as np

import keel
from keel._compiler.cpu import native
from keel._compiler.cpu.module import render
from keel._compiler.machine import Machine
from keel._compiler.plan import make_plan
from keel._core.program import verify
from tests.engine.checks import assert_same

# LLVM splits a vector that is wider than the registers, so any processor can run the code planned for any other.
MACHINES = {
    "SSE2": Machine(16, 16, 1),
    "NEON": Machine(16, 32, 5),
    "AVX2": Machine(32, 16, 2),
    "AVX-512": Machine(64, 32, 3),
}


def between_guard_pages(values, at_end):
    """The values in memory that faults one byte beyond their end, or one byte before their start."""
    page = mmap.PAGESIZE
    room = -(-values.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), "uint8")
    for offset in (0, page + room):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + offset), ctypes.c_size_t(page), 0) == 0
    start = page + (room - values.nbytes) * at_end
    placed = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    placed[...] = values
    return placed


def check_guarded(function, args, machine, tolerance=1e-5):
    """Compare with the eager result, and return the plan. Memory starts as NaN, so reading it too early shows."""
    expected = keel.tree.leaves(function(*map(keel.numpy.asarray, args)))
    plan = make_plan(verify(keel.make_jaxpr(function)(*args)), machine)
    module = render(plan, machine)
    code = native.NativeFunction(module, native.host())
    for at_end in (False, True):
        results = [np.full(x.nbytes, 255, "uint8").view(x.dtype).reshape(x.shape) for x in expected]
        # A workspace at the end of its pages starts aligned, so the entry point skips none of it.
        workspace = np.full(plan.workspace_bytes or 64, 255, "uint8")
        arrays = tuple(between_guard_pages(x, at_end) for x in (*args, *results, workspace, *module.constants))
        assert code.call((*arrays, None))
        assert_same(arrays[len(args) : len(args) + len(results)], expected, tolerance)
    return plan
