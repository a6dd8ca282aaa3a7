"""A plan as an LLVM function that calls its steps in order. It returns false as soon as a host call has failed."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Protocol

from keel._compiler.cpu import host
from keel._compiler.memory import ALIGNMENT
from keel._core.loops import Buffer, Call, Kernel, Product
from keel._core.plans import Host, Plan, Scan, Switch, While


class Definitions(Protocol):
    """The module that a plan's function goes into."""

    def step(self, step: Kernel | Product, streams: bool) -> tuple[str, Sequence[Buffer]]:
        """The name of a step's function, and its parameters."""

    def plan(self, plan: Plan) -> str: ...

    def host(self, action: Host) -> int: ...

    def constant(self, plan: Plan, buffer: Buffer, name: str) -> list[str]:
        """The instructions that put the address of a constant in `name`."""


def parameters(plan: Plan) -> list[Buffer]:
    """What a plan's function takes after the tuple of arrays and its workspace."""
    return list(dict.fromkeys([*plan.inputs, *plan.outputs]))


class PlanRenderer:
    def __init__(self, definitions: Definitions, plan: Plan, *, outermost: bool) -> None:
        self._definitions, self._plan, self._outermost = definitions, plan, outermost
        self._numbers = itertools.count()
        self._pointers = {buffer: f"%data{n}" for n, buffer in enumerate(parameters(plan))}
        self._entry: list[str] = []
        self._lines: list[str] = []

    def render(self) -> str:
        """The function's text, from its parameters on."""
        signature = ", ".join(f"ptr {name}" for name in ("%arrays", "%workspace", *self._pointers.values()))
        for buffer in self._plan.constants:
            self._pointers[buffer] = self._name()
            self._entry += self._definitions.constant(self._plan, buffer, self._pointers[buffer])
        for buffer, offset in self._plan.offsets.items():
            self._pointers[buffer] = self._assign(f"getelementptr i8, ptr %workspace, i64 {offset}")
        for step in self._plan.steps:
            if isinstance(step, Call):
                self._call(step)
            else:
                # Only the outermost plan's buffers are known to be aligned, as stores past the caches need.
                name, buffers = self._definitions.step(step, self._outermost)
                self._lines.append(f"call void @{name}({', '.join(f'ptr {self._pointers[b]}' for b in buffers)})")
        ending = ["ret i1 true", "failed:", "ret i1 false", "}"]
        return "\n".join([f"({signature}) nounwind {{", "entry:", *self._entry, *self._lines, *ending])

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

    def _run(self, plan: Plan, scratch: str, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        given: Mapping[Buffer, str] = dict(zip([*plan.inputs, *plan.outputs], [*inputs, *outputs], strict=True))
        arguments = ", ".join(f"ptr {name}" for name in ("%arrays", scratch, *(given[b] for b in parameters(plan))))
        self._go_on_if(self._assign(f"call i1 @{self._definitions.plan(plan)}({arguments})"))

    def _call(self, call: Call) -> None:
        # Nothing writes an empty array, so it may have no place.
        reads, writes = (
            [self._pointers[b] if b.size else "null" for b in group] for group in (call.reads, call.writes)
        )
        scratch = self._pointers[call.scratch]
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
        table = self._stack(f"[{len(pointers) + 1} x ptr]")
        for n, pointer in enumerate(["null", *pointers]):
            self._lines.append(f"store ptr {pointer}, ptr {self._assign(f'getelementptr ptr, ptr {table}, i64 {n}')}")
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
        self._run(scan.body, scratch, inputs, rows(writes, scan.body.outputs, scan.carried))
        self._lines += [f"br label {latch}", f"{latch[1:]}:", f"{following} = add i64 {count}, 1", f"br label {head}"]
        self._start(done)

    def _while(self, loop: While, scratch: str, reads: Sequence[str], writes: Sequence[str]) -> None:
        flag, head, done = self._stack("i8"), self._name(), self._name()
        self._lines.append(f"br label {head}")
        self._start(head)
        self._run(loop.test, scratch, reads, [flag])
        self._go_on_if(self._assign(f"icmp ne i8 {self._assign(f'load i8, ptr {flag}')}, 0"), done)
        self._run(loop.body, scratch, reads, writes)
        self._lines.append(f"br label {head}")
        self._start(done)
