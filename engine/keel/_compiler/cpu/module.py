"""A whole plan as an LLVM module, whose entry point runs every step."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keel._compiler.cpu import host
from keel._compiler.cpu.control import PlanRenderer, parameters
from keel._compiler.cpu.kernels import StepRenderer
from keel._compiler.memory import ALIGNMENT
from keel._core.dtypes import NDArray
from keel._core.loops import Buffer, Kernel, Product
from keel._core.plans import Host, Plan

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
    constants: Sequence[NDArray] = ()
    calls: Sequence[Host] = ()


def _address_of(item: int, name: str) -> list[str]:
    """The instructions that put the data pointer of an item of the tuple in `name`."""
    return [
        f"{name}.slot = getelementptr i8, ptr %arrays, i64 {_FIRST_ITEM + item * _POINTER}",
        f"{name}.array = load ptr, ptr {name}.slot",
        f"{name}.field = getelementptr i8, ptr {name}.array, i64 {_DATA}",
        f"{name} = load ptr, ptr {name}.field",
    ]


class _Definitions:
    def __init__(self, outermost: Plan, lanes: int) -> None:
        self._outermost, self._lanes = outermost, lanes
        self._plans: dict[Plan, str] = {}
        self.declarations = {"llvm.ptrmask.p0.i64": "declare ptr @llvm.ptrmask.p0.i64(ptr, i64)"}
        self.functions: dict[tuple[str, str], str] = {}  # Names by text, so that a network's layers share their code.
        self.constants: list[NDArray] = []
        self.calls: list[Host] = []

    def _define(self, result: str, text: str) -> str:
        return self.functions.setdefault((result, text), f"step{len(self.functions)}")

    def step(self, step: Kernel | Product, streams: bool) -> tuple[str, Sequence[Buffer]]:
        renderer = StepRenderer(self.declarations, self._lanes, may_stream=streams)
        renderer.render(step)
        signature = ", ".join(f"ptr noalias {name}" for name in renderer.parameters.values())
        text = "\n".join([f"({signature}) #0 {{", *renderer.builder.lines, "ret void", "}"])
        return self._define("void", text), list(renderer.parameters)

    def plan(self, plan: Plan) -> str:
        if plan not in self._plans:
            self._plans[plan] = self._define("i1", PlanRenderer(self, plan, outermost=plan is self._outermost).render())
        return self._plans[plan]

    def host(self, action: Host) -> int:
        self.declarations[host.SYMBOL] = f"declare void @{host.SYMBOL}(ptr, i64, ptr)"
        self.calls.append(action)
        return len(self.calls) - 1

    def constant(self, plan: Plan, buffer: Buffer, name: str) -> list[str]:
        self.constants.append(np.require(plan.constants[buffer], requirements="C"))
        return _address_of(len(self._outermost.inputs) + len(self._outermost.outputs) + len(self.constants), name)


def render(plan: Plan, lanes: int) -> Module:
    """The entry point takes a tuple, and returns whether every host call succeeded.

    The tuple holds the inputs, the outputs, a workspace with `ALIGNMENT` bytes to spare, the module's constants and,
    if it has host calls, a `host.Frame`.
    """
    definitions = _Definitions(plan, lanes)
    main = definitions.plan(plan)
    items = {buffer: n for n, buffer in enumerate([*plan.inputs, *plan.outputs])}
    arguments = ["ptr %arrays", "ptr %workspace", *(f"ptr %data{items[buffer]}" for buffer in parameters(plan))]
    entry = [
        *(line for n in items.values() for line in _address_of(n, f"%data{n}")),
        *_address_of(len(plan.inputs) + len(plan.outputs), "%room"),
        f"%beyond = getelementptr i8, ptr %room, i64 {ALIGNMENT - 1}",
        f"%workspace = call ptr @llvm.ptrmask.p0.i64(ptr %beyond, i64 -{ALIGNMENT})",
        f"%succeeded = call i1 @{main}({', '.join(arguments)})",
        "ret i1 %succeeded",
    ]
    bits = lanes * 32
    lines = [
        *(f"define internal {result} @{name}{text}" for (result, text), name in definitions.functions.items()),
        *[f"define zeroext i1 @{ENTRY}(ptr %arrays) nounwind {{", *entry, "}"],
        *definitions.declarations.values(),
        f'attributes #0 = {{ noinline nounwind "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" }}',
    ]
    externals = [name for name in definitions.declarations if not name.startswith("llvm.")]
    return Module("\n".join(lines), externals, definitions.constants, definitions.calls)
