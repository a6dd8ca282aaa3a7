"""Calls that are made during a profile. They have events around each band, use no graph, and wait for the GPU."""

import dataclasses
from collections.abc import Sequence

from keel._compiler.captions import describe
from keel._compiler.cuda.commands import Launch
from keel._core.loops import Call
from keel._core.plans import Band, Host
from keel._core.program import Program, Var
from keel._core.recording import KernelFacts, Label, Recording, now
from keel._core.source import user_line
from keel._cuda.context import Context
from keel._cuda.driver import Event
from keel._cuda.walker import Code, Step, Walker

_HANDED_OVER_AT = 1024


class _Clock:
    """Events tell only the time between them, so one that is awaited ties them to the host's clock."""

    def __init__(self, context: Context, recording: Recording) -> None:
        self._context, self._recording = context, recording
        self._spans: list[tuple[KernelFacts, Event, Event]] = []
        self._set()

    def _mark(self) -> Event:
        return self._context.card.mark(self._context.main, timed=True)

    def _set(self) -> None:
        self._context.card.finish(self._context.main)
        self._zero = now()
        self._origin = self._mark()

    def time(self, facts: KernelFacts, step: Step) -> None:
        start = self._mark()
        step()
        self._spans.append((facts, start, self._mark()))
        if len(self._spans) >= _HANDED_OVER_AT:
            self.hand_over()

    def hand_over(self) -> None:
        card, times = self._context.card, []
        card.finish(self._context.main)
        for facts, start, stop in self._spans:
            began = self._zero + round(1e6 * card.milliseconds(self._origin, start))
            times.append((facts, began, began + round(1e6 * card.milliseconds(start, stop))))
        self._recording.add(times)
        self._spans.clear()
        self._set()


class Profiled:
    """It does not refer to the program, which holds it and would then be freed only by the collector."""

    def __init__(self, program: Program, code: Code) -> None:
        self._name, self._code = program.name or "a loop", code
        self._result_lines = [x.line if isinstance(x, Var) else None for x in program.outputs]
        self._facts: dict[int, KernelFacts] | None = None

    def call(self, context: Context, profile: Recording, addresses: Sequence[int], workspace: int, tf32: bool) -> None:
        if self._facts is None:
            self._facts = self._describe()
        facts = self._facts

        def timed(band: Band, step: Step) -> Step:
            return (lambda: clock.time(facts[id(band)], step)) if id(band) in facts else step

        walker = Walker(context, self._code, context.main, tf32, timed)
        start, clock = now(), _Clock(context, profile)
        try:
            walker.run(addresses, workspace)
        finally:
            clock.hand_over()
            profile.add([(Label("call", self._name, {"line": user_line(), "gpu": context.gpu.id}), start, now())])

    def _describe(self) -> dict[int, KernelFacts]:
        module = self._code.module
        bands: dict[int, Band] = {}
        threads: dict[int, int] = {}
        for commands in module.commands.values():
            for band, command in commands:
                if not isinstance(command, Call) or isinstance(command.action, Host):
                    bands[id(band)] = band
                    count = command.blocks * command.threads if isinstance(command, Launch) else 0
                    threads[id(band)] = max(count, threads.get(id(band), 0))
        facts = describe(self._name, self._result_lines, module.plan, bands.values())
        return {key: dataclasses.replace(each, threads=threads[key]) for key, each in zip(bands, facts, strict=True)}
