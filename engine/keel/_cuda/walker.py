"""A module's commands, prepared so that queueing one costs little more than the call into CUDA."""

from __future__ import annotations

import ctypes
import functools
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from keel._compiler.cuda.commands import Command, Gemm, Launch, Module
from keel._core.dtypes import BOOL, INT32
from keel._core.loops import Buffer, Call
from keel._core.plans import Band, Host, Plan, Scan, Switch, While
from keel._core.primitive import evaluate_checked
from keel._core.types import ArrayType
from keel._cuda import transfers
from keel._cuda.context import Context
from keel._cuda.driver import WITHIN_DEVICE
from keel._cuda.memory import Memory, bytes_of

Step: TypeAlias = Callable[[], None]


class Code(NamedTuple):
    """A module as it lies on a GPU."""

    module: Module
    kernels: Mapping[str, int]
    constants: Mapping[Buffer, Memory]


def is_collective(command: object) -> bool:
    return isinstance(command, Call) and isinstance(command.action, Host) and bool(command.action.primitive.exchange)


def launches(module: Module, plan: Plan) -> tuple[int, int] | None:
    """At most how many kernels and how many collectives a run queues, or None if the host takes another part in it."""
    kernels = collectives = 0
    for _, command in module.commands[plan]:
        if not isinstance(command, Call):
            kernels += 1
            continue
        if is_collective(command):
            collectives += 1
            continue
        action = command.action
        is_fixed = isinstance(action, Scan | Switch) and len(action.plans) == 1
        if not is_fixed or (each := launches(module, action.plans[0])) is None:
            return None
        passes = action.length if isinstance(action, Scan) else 1
        kernels, collectives = kernels + passes * each[0], collectives + passes * each[1]
    return kernels, collectives


class Walker:
    """Queues a module on one stream. It holds the addresses of the call in progress, so it serves one at a time.

    `around` may put a step of its own in the place of each band's. `on_collective` is handed each collective as it
    comes up, with its addresses bound, and may keep it for later. Collectives always go to the main stream.
    """

    def __init__(
        self,
        context: Context,
        code: Code,
        stream: int,
        tf32: bool,
        around: Callable[[Band, Step], Step] | None = None,
        on_collective: Callable[[Step], None] = operator.call,
    ) -> None:
        self.context, self.code, self.stream, self.tf32 = context, code, stream, tf32
        self.around, self.on_collective = around, on_collective
        routines: dict[Plan, _Routine] = {}
        self.run = _Routine(self, code.module.plan, routines).run


class _Routine:
    """One plan. Launches point into its table of addresses, so filling that in gives them all their arguments.

    Its steps refer neither to it nor to the walker, so constants are freed without waiting for the collector.
    """

    def __init__(self, walker: Walker, plan: Plan, routines: dict[Plan, _Routine]) -> None:
        given = [*plan.inputs, *plan.outputs]
        buffers = [*given, *plan.offsets, *plan.constants]
        self._slots = {buffer: slot for slot, buffer in enumerate(buffers)}
        self._given, self._offsets = len(given), list(plan.offsets.values())
        # The last slot stays null. It stands for empty arrays, which may have no place.
        self._table = (ctypes.c_uint64 * (len(buffers) + 1))()
        self._workspace: int | None = None
        for buffer in plan.constants:
            self._table[self._slots[buffer]] = walker.code.constants[buffer].address
        self._first: list[Step] = []
        self._later: list[Step] = []
        for _, group in itertools.groupby(walker.code.module.commands[plan], lambda pair: id(pair[0])):
            bands, commands = zip(*group, strict=True)
            steps = [self._step(walker, command, routines) for command in commands]
            if walker.around is not None:
                steps = [walker.around(bands[0], _in_turn(steps))]
            self._first += steps
            self._later += () if bands[0].once else steps

    def run(self, addresses: Sequence[int], workspace: int, first: bool = True) -> None:
        """`addresses` are those of the inputs and then the outputs."""
        table, given = self._table, self._given
        table[:given] = [*addresses]
        if workspace != self._workspace:
            table[given : given + len(self._offsets)] = [workspace + offset for offset in self._offsets]
            self._workspace = workspace
        for step in self._first if first else self._later:
            step()

    def _slot(self, buffer: Buffer) -> int:
        return self._slots[buffer] if buffer.size else len(self._table) - 1

    def _step(self, walker: Walker, command: Command, routines: dict[Plan, _Routine]) -> Step:
        table = self._table
        if isinstance(command, Launch):
            return _launch(walker, command, [ctypes.addressof(table) + 8 * self._slot(b) for b in command.buffers])
        if isinstance(command, Gemm):
            multiply = walker.context.blas(walker.stream).prepare(command, walker.tf32)
            a, b, c = (self._slot(matrix.buffer) for matrix in (command.a, command.b, command.c))
            return lambda: multiply(table[a], table[b], table[c])
        for plan in command.action.plans:
            if plan not in routines:
                routines[plan] = _Routine(walker, plan, routines)
        inner = [routines[plan] for plan in command.action.plans]
        reads, writes = ([self._slot(buffer) for buffer in group] for group in (command.reads, command.writes))
        context, stream, action, scratch = walker.context, walker.stream, command.action, self._slot(command.scratch)
        if isinstance(action, Host) and is_collective(command):
            from keel._cuda import collectives  # A program without any does not pay for the import.

            hand, slots = walker.on_collective, reads + writes
            return lambda: hand(functools.partial(collectives.queue, context, action, [table[slot] for slot in slots]))

        def call() -> None:
            operands, results = [table[slot] for slot in reads], [table[slot] for slot in writes]
            match action:
                case Host():
                    _host(context, stream, action, operands, results)
                case Switch((plan,)):
                    inner[0].run([*operands[len(operands) - len(plan.inputs) :], *results], table[scratch])
                case Switch():
                    index = int(transfers.read(context, operands[0], ArrayType((), INT32), stream))
                    inner[min(max(index, 0), len(inner) - 1)].run([*operands[1:], *results], table[scratch])
                case Scan():
                    _scan(action, inner[0], operands, results, table[scratch])
                case While():
                    flag = context.allocator.new(1)
                    while True:
                        inner[0].run([*operands, flag.address], table[scratch])
                        if not transfers.read(context, flag.address, ArrayType((), BOOL), stream):
                            break
                        inner[1].run([*operands, *results], table[scratch])

        return call


def _in_turn(steps: Sequence[Step]) -> Step:
    def run() -> None:
        for step in steps:
            step()

    return run


def _launch(walker: Walker, launch: Launch, places: Sequence[int]) -> Step:
    parameters = (ctypes.c_uint64 * len(places))(*places)
    queue, kernel, stream = walker.context.card.launch, walker.code.kernels[launch.kernel], walker.stream
    blocks, threads = launch.blocks, launch.threads
    if not blocks:
        return lambda: None
    return lambda: queue(kernel, blocks, threads, stream, ctypes.addressof(parameters))


def _host(context: Context, stream: int, host: Host, operands: Sequence[int], results: Sequence[int]) -> None:
    if host.primitive.gpu_kernel is not None:
        # Copies, since the kernel may keep its arrays after the workspace has gone.
        given = [transfers.duplicate(context, at, bytes_of(t)) for at, t in zip(operands, host.operands, strict=True)]
        found = host.primitive.gpu_kernel(context.gpu, given, host.operands, host.params)
        for address, memory in zip(results, found, strict=True):
            if memory.nbytes:
                context.card.copy(address, context.use(memory, memory.nbytes), memory.nbytes, WITHIN_DEVICE, stream)
        return
    data = [transfers.read(context, at, type, stream) for at, type in zip(operands, host.operands, strict=True)]
    values = evaluate_checked(host.primitive, data, host.params, host.results)
    for address, value in zip(results, values, strict=True):
        transfers.write(context, address, value, stream)


def _scan(scan: Scan, body: _Routine, operands: Sequence[int], results: Sequence[int], scratch: int) -> None:
    whole = scan.shared + scan.carried
    strides = [buffer.nbytes * (n >= whole) for n, buffer in enumerate(scan.body.inputs)]
    strides += [buffer.nbytes * (n >= scan.carried) for n, buffer in enumerate(scan.body.outputs)]
    starts = list(zip([*operands, *results], strides, strict=True))
    for count in range(scan.length):
        row = scan.length - 1 - count if scan.reverse else count
        body.run([start + row * stride for start, stride in starts], scratch, first=not count)
