"""A compiled program."""

from collections import Counter

import numpy as np

from keel._compiler.cost import cost
from keel._compiler.cpu import native, pool, threads
from keel._compiler.cpu.host import Frame
from keel._compiler.cpu.module import Module, render
from keel._compiler.cpu.profiled import Profiled
from keel._compiler.listing import listing
from keel._compiler.plan import make_plan
from keel._core import blocks, recording
from keel._core.dtypes import UINT8, NDArray
from keel._core.loops import Call
from keel._core.plans import Plan
from keel._core.program import Program, programs_in

_NO_WORKSPACE = np.empty(blocks.CACHE_LINE, UINT8)
_BRIEF = 4096
"""The most elements that a brief program reads, and the most that it computes."""


def _lower(program: Program, donated: tuple[int, ...], target: native.Target) -> tuple[Plan, Module]:
    machine = target.machine(threads.count())
    plan = make_plan(program, machine, donated)
    return plan, render(plan, machine)


def _elements(program: Program) -> int:
    return sum(
        sum(result.type.size for result in equation.results) + sum(map(_elements, programs_in(equation.params)))
        for equation in program.equations
    )


def _is_brief(program: Program, plan: Plan) -> bool:
    """Another thread that takes the interpreter lock may keep it for milliseconds, so a tiny call holds on to it."""
    if sum(type.size for type in program.input_types) > _BRIEF or any(isinstance(step, Call) for step in plan.steps):
        return False
    return _elements(program) <= _BRIEF


class Executable:
    """Calls share no mutable state, and all but brief ones release the interpreter lock, so threads may run them."""

    def __init__(self, program: Program, donated: tuple[int, ...] = ()) -> None:
        target = native.host()
        self.plan, module = _lower(program, donated, target)
        self.result_types = [output.type for output in program.outputs]
        self._function = native.NativeFunction(module, target, len(self.plan.inputs), _is_brief(program, self.plan))
        self._constants, self._calls = module.constants, module.calls
        self._profiled = Profiled(program, self.plan, target, threads.count())
        positions = {buffer: position for position, buffer in enumerate(self.plan.inputs)}
        self.overwritten = {n: positions[buffer] for n, buffer in enumerate(self.plan.outputs) if buffer in positions}
        """For each result that is computed in a donated argument, the position of that argument."""
        self._results = pool.Results(self.result_types, self.overwritten, native.bridge())
        self._workspace = self.plan.workspace_bytes and pool.workspace_size(self.plan.workspace_bytes)

    def run(self, arguments: list[NDArray]) -> list[NDArray]:
        """The caller has checked that the arguments have the shapes and dtypes of the program's inputs.

        A donated argument is overwritten if `arguments` alone holds it, and may be replaced in that list.
        """
        results = self._results.new(arguments)
        block = blocks.take(self._workspace) if self._workspace else None
        workspace = _NO_WORKSPACE if block is None else block.array
        frame = Frame(self._calls) if self._calls else None
        if (profile := recording.active) is not None:
            inputs = map(np.ascontiguousarray, arguments)
            succeeded, frame = self._profiled.call(profile, (*inputs, *results, workspace))
        else:
            succeeded = self._function.call((*arguments, *results, workspace, *self._constants, frame))
        if succeeded is None:
            contiguous = map(np.ascontiguousarray, arguments)
            succeeded = self._function.call((*contiguous, *results, workspace, *self._constants, frame))
        if block is not None:
            blocks.give_back(block)
        if not succeeded:
            assert frame is not None
            raise frame.failure()
        return results

    def cost(self) -> Counter[str]:
        return cost(self.plan)

    def as_text(self) -> str:
        return listing(self.plan)
