"""A plan is a whole function in the loop IR. Loops and branches are steps that run other plans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

from keel._core.dtypes import NDArray
from keel._core.loops import Buffer, Operand, Step
from keel._core.primitive import Params, Primitive
from keel._core.program import Program
from keel._core.types import ArrayType


class Band(NamedTuple):
    """Steps that run as one kernel.

    The outermost loop of each is cut into `units` equal parts, and `block` of these at a time go through all the
    steps. Blocks do not depend on each other, so `threads` threads share them out.
    """

    steps: tuple[Step, ...]
    units: int = 1
    block: int = 1
    threads: int = 1
    local: Mapping[Buffer, int] = {}
    """The temporaries of which only one block exists at a time, and where that lies in a thread's room."""
    room_bytes: int = 0
    """A room begins with what products need for their own copies."""
    once: bool = False
    """In the body of a loop, it gives the same in every pass, and need run only in the first."""

    @property
    def blocks(self) -> int:
        return -(-self.units // self.block)


@dataclass(frozen=True, eq=False)
class Plan:
    inputs: list[Buffer]
    outputs: list[Buffer]
    """One that is among the inputs too is updated in place."""
    constants: dict[Buffer, NDArray]
    bands: list[Band]
    offsets: dict[Buffer, int]
    """Where each temporary lies in the workspace, which begins with the threads' rooms."""
    workspace_bytes: int

    @property
    def steps(self) -> list[Step]:
        return [step for band in self.bands for step in band.steps]


class Host(NamedTuple):
    """Leave native code to evaluate a primitive. It reads the operands and writes the results."""

    primitive: Primitive
    params: Params
    operands: tuple[ArrayType, ...]
    results: tuple[ArrayType, ...]

    @property
    def plans(self) -> tuple[Plan, ...]:
        return ()


class Switch(NamedTuple):
    """Run one plan. If there are several, it first reads an int32 that says which, clamped into range."""

    plans: tuple[Plan, ...]


class Scan(NamedTuple):
    """Run `body` `length` times. It reads (shared, carry, sequences) and writes (carry, stacks), the carry in place."""

    body: Plan
    length: int
    reverse: bool
    shared: int
    carried: int

    @property
    def plans(self) -> tuple[Plan, ...]:
        return (self.body,)


class While(NamedTuple):
    """Run `body` as long as `test` gives true. Both read (shared, carry), and `body` writes the carry in place."""

    test: Plan
    body: Plan

    @property
    def plans(self) -> tuple[Plan, ...]:
        return (self.test, self.body)


Action: TypeAlias = Host | Switch | Scan | While


class CallSite(Protocol):
    """The results that a primitive's `call` rule is to compute."""

    @property
    def results(self) -> Sequence[Buffer]: ...

    def stored(self, operand: Operand) -> Buffer:
        """The buffer that holds an operand. It must not be written."""

    def copy(self, operand: Operand, buffer: Buffer) -> list[Step]:
        """The steps that fill a buffer with an operand."""

    def plan(self, program: Program, carry: range = range(0)) -> Plan:
        """Compile a program. Its first outputs take the place of the inputs at `carry`."""

    def call(self, action: Action, reads: Sequence[Buffer]) -> Step:
        """The step that writes the results."""
