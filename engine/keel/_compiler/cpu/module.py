"""A whole plan as an LLVM module, whose entry point runs every step."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keel._compiler.cpu import host
from keel._compiler.cpu.builder import Builder, Value
from keel._compiler.cpu.control import PlanRenderer
from keel._compiler.cpu.kernels import KernelRenderer
from keel._compiler.cpu.panels import Copy, render_copy
from keel._compiler.cpu.products import ProductRenderer
from keel._compiler.cpu.steps import ROOM
from keel._compiler.cpu.strips import Strip, render_strip
from keel._compiler.cpu.traffic import Traffic, plan_traffic
from keel._compiler.machine import Machine
from keel._compiler.memory import ALIGNMENT
from keel._compiler.rows import passes
from keel._core.dtypes import INT64, NDArray
from keel._core.loops import Buffer, Call, Kernel, Packing, Step
from keel._core.plans import Band, Host, Plan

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
    timed: Sequence[Band] = ()
    """The bands whose times it records, by their numbers."""


def _address_of(item: int, name: str) -> list[str]:
    """The instructions that put the data pointer of an item of the tuple in `name`."""
    return [
        f"{name}.slot = getelementptr i8, ptr %arrays, i64 {_FIRST_ITEM + item * _POINTER}",
        f"{name}.array = load ptr, ptr {name}.slot",
        f"{name}.field = getelementptr i8, ptr {name}.array, i64 {_DATA}",
        f"{name} = load ptr, ptr {name}.field",
    ]


class _Definitions:
    def __init__(self, outermost: Plan, machine: Machine, *, timed: bool) -> None:
        self._outermost, self._machine, self._timed = outermost, machine, timed
        self._routines: dict[Strip | Copy, str] = {}
        self._plans: dict[Plan, str] = {}
        self.declarations = {"llvm.ptrmask.p0.i64": "declare ptr @llvm.ptrmask.p0.i64(ptr, i64)"}
        self.functions: dict[tuple[str, str], str] = {}  # Names by text, so that a network's layers share their code.
        self.constants: list[NDArray] = []
        self.calls: list[Host] = []
        self.bands: list[Band] = []

    def _define(self, result: str, text: str) -> str:
        return self.functions.setdefault((result, text), f"step{len(self.functions)}")

    def _routine(self, routine: Strip | Copy) -> str:
        if routine not in self._routines:
            b = Builder(self.declarations)
            text = render_strip(b, routine) if isinstance(routine, Strip) else render_copy(b, routine)
            self._routines[routine] = self._define("void", text)
        return self._routines[routine]

    def steps(self, plan: Plan, band: Band) -> list[tuple[str, Sequence[Buffer]]]:
        # Only the outermost plan's buffers are known to be aligned, as stores past the caches need.
        traffic = plan_traffic(band, self._machine, aligned=plan is self._outermost)
        return [self._step(step, band, traffic.get(n, Traffic())) for n, step in enumerate(band.steps)]

    def _step(self, step: Step, band: Band, traffic: Traffic) -> tuple[str, Sequence[Buffer]]:
        assert not isinstance(step, Call)
        builder, each = Builder(self.declarations), passes(step, self._machine) // band.units
        span = tuple(units * each for units in (band.block, band.units % band.block) if units and band.blocks > 1)
        if isinstance(step, Kernel):
            renderer = KernelRenderer(builder, span, self._machine.lanes, traffic)
            renderer.kernel(step)
            return self._define("void", renderer.text()), list(renderer.buffers)
        tiled = ProductRenderer(builder, span, self._machine, self._routine)
        if not isinstance(step, Packing):
            tiled.product(step)
        elif step.panel:
            tiled.packing(step)
        else:
            tiled.transposition(step)
        return self._define("void", tiled.text()), list(tiled.buffers)

    def block(self, plan: Plan, band: Band, stride: int) -> tuple[str, Sequence[Buffer]]:
        """The table holds the workspace, and then the buffers."""
        b = Builder(self.declarations)
        table: dict[Buffer, int] = {}
        begin = b.integer("mul", Value("%block", INT64), band.block)
        end = b.least(b.add(begin, band.block), band.units)

        def pointer(buffer: Buffer) -> str:
            if buffer is not ROOM and buffer not in band.local:
                return b.assign(f"load ptr, ptr {b.address('%table', table.setdefault(buffer, len(table) + 1), INT64)}")
            # The address at which the whole buffer would start, if this block of it lies in the thread's room.
            place = b.add(band.local.get(buffer, 0), Value("%slot", INT64), stride)
            return b.address(b.assign("load ptr, ptr %table"), b.add(place, begin, -buffer.nbytes // band.units))

        for step, (name, buffers) in zip(band.steps, self.steps(plan, band), strict=True):
            assert not isinstance(step, Call)
            each = passes(step, self._machine) // band.units
            b.invoke(name, [b.integer("mul", begin, each), b.integer("mul", end, each), *map(pointer, buffers)])
        return self._define("void", b.text(["ptr %table", "i64 %block", "i64 %slot"])), list(table)

    def timed(self, band: Band) -> int | None:
        if not self._timed or (isinstance(first := band.steps[0], Call) and first.action.plans):
            return None
        self.bands.append(band)
        return len(self.bands) - 1

    def plan(self, plan: Plan) -> str:
        if plan not in self._plans:
            items = {buffer: n for n, buffer in enumerate([*plan.inputs, *plan.outputs]) if plan is self._outermost}
            self._plans[plan] = self._define("i1", PlanRenderer(self, plan, items).render())
        return self._plans[plan]

    def host(self, action: Host) -> int:
        self.declarations[host.SYMBOL] = f"declare void @{host.SYMBOL}(ptr, i64, ptr)"
        self.calls.append(action)
        return len(self.calls) - 1

    def constant(self, plan: Plan, buffer: Buffer) -> int:
        self.constants.append(np.require(plan.constants[buffer], requirements="C"))
        return len(self._outermost.inputs) + len(self._outermost.outputs) + len(self.constants)

    def item(self, number: int, name: str) -> list[str]:
        return _address_of(number, name)


def render(plan: Plan, machine: Machine, *, timed: bool = False) -> Module:
    """The entry point takes a tuple, and returns whether every host call succeeded.

    The tuple holds the inputs, the outputs, a workspace with `ALIGNMENT` bytes to spare, the module's constants and,
    if it has host calls or is `timed`, a `host.Frame`.
    """
    definitions = _Definitions(plan, machine, timed=timed)
    main = definitions.plan(plan)
    entry = [
        *_address_of(len(plan.inputs) + len(plan.outputs), "%room"),
        f"%beyond = getelementptr i8, ptr %room, i64 {ALIGNMENT - 1}",
        f"%workspace = call ptr @llvm.ptrmask.p0.i64(ptr %beyond, i64 -{ALIGNMENT})",
        f"%succeeded = call i1 @{main}(ptr %arrays, ptr %workspace, i1 true)",
        "ret i1 %succeeded",
    ]
    bits = machine.vector_bytes * 8
    lines = [
        *(f"define internal {result} @{name}{text}" for (result, text), name in definitions.functions.items()),
        *[f"define zeroext i1 @{ENTRY}(ptr %arrays) nounwind {{", *entry, "}"],
        *definitions.declarations.values(),
        f'attributes #0 = {{ noinline nounwind "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" }}',
    ]
    externals = [name for name in definitions.declarations if not name.startswith("llvm.")]
    return Module("\n".join(lines), externals, definitions.constants, definitions.calls, definitions.bands)
