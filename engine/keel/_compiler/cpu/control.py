"""A plan as an LLVM function that calls its steps in order. It returns false as soon as a host call has failed."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Protocol

from keel._compiler.cpu import host, threads, timing
from keel._compiler.cpu.steps import ROOM
from keel._compiler.memory import ALIGNMENT, room_stride
from keel._core.loops import Buffer, Call
from keel._core.plans import Band, Host, Plan, Scan, Switch, While


class Definitions(Protocol):
    """The module that a plan's function goes into."""

    declarations: dict[str, str]

    def steps(self, plan: Plan, band: Band) -> list[tuple[str, Sequence[Buffer]]]:
        """The names of the functions of a band's steps, and their parameters."""

    def block(self, plan: Plan, band: Band, stride: int) -> tuple[str, Sequence[Buffer]]:
        """The name of the function that runs one block of a band, and the buffers in its table."""

    def timed(self, band: Band) -> int | None:
        """The number under which a band's times are recorded, if they are."""

    def plan(self, plan: Plan) -> str: ...

    def host(self, action: Host) -> int: ...

    def constant(self, plan: Plan, buffer: Buffer) -> int:
        """A constant's place in the tuple of arrays."""

    def item(self, number: int, name: str) -> list[str]:
        """The instructions that put the address of an array of the tuple in `name`."""


def parameters(plan: Plan) -> list[Buffer]:
    """What an inner plan's function takes after the tuple of arrays, its workspace, and whether this pass is first."""
    return list(dict.fromkeys([*plan.inputs, *plan.outputs]))


class PlanRenderer:
    def __init__(self, definitions: Definitions, plan: Plan, items: Mapping[Buffer, int]) -> None:
        """`items` are the buffers that are found in the tuple of arrays, and so are not parameters."""
        self._definitions, self._plan, self._items = definitions, plan, dict(items)
        self._numbers = itertools.count()
        self._pointers = {buffer: f"%data{n}" for n, buffer in enumerate(parameters(plan)) if buffer not in items}
        self._entry: list[str] = []
        self._lines: list[str] = []
        self._longest = 1

    def render(self) -> str:
        """The function's text, from its parameters on."""
        signature = ", ".join(
            ["ptr %arrays, ptr %workspace, i1 %first", *(f"ptr {p}" for p in self._pointers.values())]
        )
        for buffer in self._plan.constants:
            self._items[buffer] = self._definitions.constant(self._plan, buffer)
        for band in self._plan.bands:
            following = self._name()
            if band.once:
                self._go_on_if("%first", following)
            self._timed(band)
            if band.once:
                self._lines.append(f"br label {following}")
                self._start(following)
        self._entry.append(f"%table = alloca [{self._longest} x ptr], align {ALIGNMENT}")
        ending = ["ret i1 true", "failed:", "ret i1 false", "}"]
        return "\n".join([f"({signature}) nounwind {{", "entry:", *self._entry, *self._lines, *ending])

    def _pointer(self, buffer: Buffer) -> str:
        if buffer is ROOM:
            return "%workspace"
        if buffer in self._pointers:
            return self._pointers[buffer]
        # Worked out at each use, since an address that is kept costs the register allocator more.
        if buffer in self._items:
            self._lines += self._definitions.item(self._items[buffer], name := self._name())
            return name
        return self._assign(f"getelementptr i8, ptr %workspace, i64 {self._plan.offsets[buffer]}")

    def _timed(self, band: Band) -> None:
        number = self._definitions.timed(band)
        if number is None:
            self._band(band)
            return
        self._definitions.declarations.update(timing.DECLARATIONS)
        times = self._stack("[4 x i64]")
        self._lines.append(timing.read_clock(times))
        self._band(band)
        self._lines.append(timing.read_clock(self._assign(f"getelementptr i64, ptr {times}, i64 2")))
        self._lines.append(f"call void @{timing.SYMBOL}(ptr %arrays, i64 {number}, ptr {times})")

    def _band(self, band: Band) -> None:
        if isinstance(band.steps[0], Call):
            self._call(band.steps[0])
        elif band.blocks == 1:
            for name, buffers in self._definitions.steps(self._plan, band):
                self._lines.append(f"call void @{name}({', '.join([f'ptr {self._pointer(b)}' for b in buffers])})")
        else:
            name, buffers = self._definitions.block(self._plan, band, room_stride(self._plan.bands))
            table = self._table(["%workspace", *map(self._pointer, buffers)])
            self._definitions.declarations[threads.SYMBOL] = f"declare void @{threads.SYMBOL}(ptr, ptr, i64, i64)"
            self._lines.append(
                f"call void @{threads.SYMBOL}(ptr @{name}, ptr {table}, i64 {band.blocks}, i64 {band.threads})"
            )

    def _table(self, pointers: Sequence[str]) -> str:
        """The function has one table, as long as its longest."""
        self._longest = max(self._longest, len(pointers))
        for n, pointer in enumerate(pointers):
            # LLVM compares plain stores with each other in pairs, which for a long table takes seconds.
            place = self._assign(f"getelementptr ptr, ptr %table, i64 {n}")
            self._lines.append(f"store volatile ptr {pointer}, ptr {place}")
        return "%table"

    def _name(self) -> str:
        return f"%v{next(self._numbers)}"

    def _assign(self, instruction: str) -> str:
        name = self._name()
        self._lines.append(f"{name} = {instruction}")
        return name

    def _start(self, label: str) -> None:
        self._lines.append(f"{label[1:]}:")

    def _stack(self, type: str) -> str:
        name = self._name()
        self._entry.append(f"{name} = alloca {type}, align {ALIGNMENT // 8}")
        return name

    def _go_on_if(self, condition: str, otherwise: str = "%failed") -> None:
        following = self._name()
        self._lines.append(f"br i1 {condition}, label {following}, label {otherwise}")
        self._start(following)

    def _run(
        self, plan: Plan, scratch: str, inputs: Sequence[str], outputs: Sequence[str], first: str = "true"
    ) -> None:
        given: Mapping[Buffer, str] = dict(zip([*plan.inputs, *plan.outputs], [*inputs, *outputs], strict=True))
        arguments = ", ".join(
            [f"ptr %arrays, ptr {scratch}, i1 {first}", *(f"ptr {given[b]}" for b in parameters(plan))]
        )
        self._go_on_if(self._assign(f"call i1 @{self._definitions.plan(plan)}({arguments})"))

    def _call(self, call: Call) -> None:
        # Nothing writes an empty array, so it may have no place.
        reads, writes = ([self._pointer(b) if b.size else "null" for b in group] for group in (call.reads, call.writes))
        scratch = self._pointer(call.scratch)
        match call.action:
            case Host() as action:
                self._host(action, [*reads, *writes])
            case Switch((plan,)):
                self._run(plan, scratch, reads[len(reads) - len(plan.inputs) :], writes)
            case Switch(plans):
                self._switch(plans, scratch, reads, writes)
            case Scan() as action:
                self._scan(action, scratch, reads, writes)
            case While() as action:
                self._while(action, scratch, reads, writes)

    def _host(self, action: Host, pointers: Sequence[str]) -> None:
        table = self._table(["null", *pointers])
        self._lines.append(f"call void @{host.SYMBOL}(ptr %arrays, i64 {self._definitions.host(action)}, ptr {table})")
        self._go_on_if(self._assign(f"icmp ne ptr {self._assign(f'load ptr, ptr {table}')}, null"))

    def _switch(self, plans: Sequence[Plan], scratch: str, reads: Sequence[str], writes: Sequence[str]) -> None:
        index, done = self._assign(f"load i32, ptr {reads[0]}, align 1"), self._name()
        for n, plan in enumerate(plans):
            following = self._name()
            self._go_on_if(self._assign(f"icmp sle i32 {index}, {n}") if n < len(plans) - 1 else "true", following)
            self._run(plan, scratch, reads[1:], writes)
            self._lines.append(f"br label {done}")
            self._start(following)
        self._lines.append("unreachable")
        self._start(done)

    def _scan(self, scan: Scan, scratch: str, reads: Sequence[str], writes: Sequence[str]) -> None:
        before, head, latch, done, count, following = (self._name() for _ in range(6))
        self._lines += [f"br label {before}", f"{before[1:]}:", f"br label {head}", f"{head[1:]}:"]
        self._lines.append(f"{count} = phi i64 [0, {before}], [{following}, {latch}]")
        self._go_on_if(self._assign(f"icmp ne i64 {count}, {scan.length}"), done)
        position = self._assign(f"sub i64 {scan.length - 1}, {count}") if scan.reverse else count

        def rows(wholes: Sequence[str], buffers: Sequence[Buffer], start: int) -> list[str]:
            pairs = zip(wholes[start:], buffers[start:], strict=True)
            sliced = [self._assign(f"getelementptr [{row.nbytes} x i8], ptr {at}, i64 {position}") for at, row in pairs]
            return [*wholes[:start], *sliced]

        inputs = rows(reads, scan.body.inputs, scan.shared + scan.carried)
        first = self._assign(f"icmp eq i64 {count}, 0")
        self._run(scan.body, scratch, inputs, rows(writes, scan.body.outputs, scan.carried), first)
        self._lines += [f"br label {latch}", f"{latch[1:]}:", f"{following} = add i64 {count}, 1", f"br label {head}"]
        self._start(done)

    def _while(self, loop: While, scratch: str, reads: Sequence[str], writes: Sequence[str]) -> None:
        flag, (before, head, latch, done, first) = self._stack("i8"), (self._name() for _ in range(5))
        self._lines += [f"br label {before}", f"{before[1:]}:", f"br label {head}", f"{head[1:]}:"]
        # The test has the same workspace. If it uses any, what the body's first pass left there is lost.
        again = "true" if loop.test.workspace_bytes else "false"
        self._lines.append(f"{first} = phi i1 [true, {before}], [{again}, {latch}]")
        self._run(loop.test, scratch, reads, [flag])
        self._go_on_if(self._assign(f"icmp ne i8 {self._assign(f'load i8, ptr {flag}')}, 0"), done)
        self._run(loop.body, scratch, reads, writes, first)
        self._lines += [f"br label {latch}", f"{latch[1:]}:", f"br label {head}"]
        self._start(done)
