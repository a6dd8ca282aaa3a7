"""A whole plan as an LLVM module, whose entry point runs every step."""

import ctypes
from typing import NamedTuple

import numpy as np

from keel._compiler.cpu.kernels import StepRenderer
from keel._compiler.memory import ALIGNMENT
from keel._compiler.plan import Plan

ENTRY = "keel_run"

# The entry point takes a Python tuple of NumPy arrays, and reads their data pointers itself: asking for one from
# Python costs about a microsecond, which for a training step would be more than the rest of the dispatch.
_POINTER = ctypes.sizeof(ctypes.c_void_p)
_FIRST_ITEM = tuple.__basicsize__
_DATA = object.__basicsize__


def _check_object_layout() -> None:
    probe = (np.zeros(1),)
    item = ctypes.c_void_p.from_address(id(probe) + _FIRST_ITEM).value
    if item != id(probe[0]) or ctypes.c_void_p.from_address(id(probe[0]) + _DATA).value != probe[0].ctypes.data:
        raise RuntimeError("keel.jit needs 64-bit CPython: this interpreter lays its objects out differently.")


_check_object_layout()


class Module(NamedTuple):
    text: str
    externals: list[str]
    """The functions that it calls and does not define."""


def render(plan: Plan, lanes: int) -> Module:
    """The entry point's tuple holds the inputs, the outputs and a workspace with `ALIGNMENT` bytes to spare."""
    declarations: dict[str, str] = {}
    functions: dict[str, str] = {}  # Names by text, so that the layers of a network share their code.
    buffers = [*plan.inputs, *plan.outputs]
    pointers = {buffer: f"%data{n}" for n, buffer in enumerate([*buffers, None])}
    entry = []
    for n, pointer in enumerate(pointers.values()):
        entry += [
            f"%slot{n} = getelementptr i8, ptr %arrays, i64 {_FIRST_ITEM + n * _POINTER}",
            f"%array{n} = load ptr, ptr %slot{n}",
            f"%field{n} = getelementptr i8, ptr %array{n}, i64 {_DATA}",
            f"{pointer} = load ptr, ptr %field{n}",
        ]
    entry += [
        f"%beyond = getelementptr i8, ptr {pointers[None]}, i64 {ALIGNMENT - 1}",
        f"%workspace = call ptr @llvm.ptrmask.p0.i64(ptr %beyond, i64 -{ALIGNMENT})",
    ]
    declarations["llvm.ptrmask.p0.i64"] = "declare ptr @llvm.ptrmask.p0.i64(ptr, i64)"
    for n, (buffer, offset) in enumerate(plan.offsets.items()):
        pointers[buffer] = f"%temporary{n}"
        entry.append(f"%temporary{n} = getelementptr i8, ptr %workspace, i64 {offset}")

    for step in plan.steps:
        renderer = StepRenderer(declarations, lanes)
        renderer.render(step)
        parameters = ", ".join(f"ptr noalias {name}" for name in renderer.parameters.values())
        text = "\n".join([f"({parameters}) #0 {{", *renderer.builder.lines, "ret void", "}"])
        name = functions.setdefault(text, f"step{len(functions)}")
        entry.append(f"call void @{name}({', '.join(f'ptr {pointers[buffer]}' for buffer in renderer.parameters)})")

    bits = lanes * 32
    lines = [
        *(f"define internal void @{name}{text}" for text, name in functions.items()),
        *[f"define void @{ENTRY}(ptr %arrays) nounwind {{", *entry, "ret void", "}"],
        *declarations.values(),
        f'attributes #0 = {{ noinline nounwind "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" }}',
    ]
    return Module("\n".join(lines), [name for name in declarations if not name.startswith("llvm.")])
