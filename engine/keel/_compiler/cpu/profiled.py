"""A plan compiled a second time, with a clock around each band, for calls that are made during a profile."""

from typing import Any

from keel._compiler.captions import describe
from keel._compiler.cpu import native
from keel._compiler.cpu.host import Frame
from keel._compiler.cpu.module import Module, render
from keel._core.plans import Plan
from keel._core.program import Program, Var
from keel._core.recording import KernelFacts, Label, Recording, now
from keel._core.source import user_line

_HANDED_OVER_AT = 4096


class _Times(list[tuple[int, int, int]]):
    """A frame's times. They go to the recording in batches, so a long loop does not pile them up."""

    def __init__(self, recording: Recording, kernels: list[KernelFacts]) -> None:
        self._recording, self._kernels = recording, kernels

    def append(self, times: tuple[int, int, int]) -> None:
        super().append(times)
        if len(self) >= _HANDED_OVER_AT:
            self.hand_over()

    def hand_over(self) -> None:
        self._recording.add((self._kernels[number], start, stop) for number, start, stop in self)
        self.clear()


class Profiled:
    """It does not refer to the program, which holds it and would then be freed only by the collector."""

    def __init__(self, program: Program, plan: Plan, target: native.Target, threads: int) -> None:
        self._name = program.name or "a loop"
        self._result_lines = [x.line if isinstance(x, Var) else None for x in program.outputs]
        self._plan, self._target, self._threads = plan, target, threads
        self._code: tuple[native.NativeFunction, Module, list[KernelFacts]] | None = None

    def call(self, recording: Recording, arrays: tuple[Any, ...]) -> tuple[bool | None, Frame]:
        """`arrays` are the inputs, which are contiguous, the outputs and the workspace."""
        if self._code is None:
            start = now()
            module = render(self._plan, self._target.machine(self._threads), timed=True)
            function = native.NativeFunction(module, self._target, len(self._plan.inputs))
            self._code = function, module, describe(self._name, self._result_lines, self._plan, module.timed)
            recording.add([(Label("compilation", f"adding clocks to {self._name}", {}), start, now())])
        function, module, kernels = self._code
        frame = Frame(module.calls)
        times = frame.times = _Times(recording, kernels)
        start = now()
        succeeded = function.call((*arrays, *module.constants, frame))
        stop = now()
        recording.add([(Label("call", self._name, {"line": user_line()}), start, stop)])
        times.hand_over()
        return succeeded, frame
