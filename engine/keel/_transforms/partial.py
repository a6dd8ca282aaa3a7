"""Partial evaluation: run what depends on known values only, and record the rest as a program."""

from collections.abc import Sequence
from typing import Any

from keel._core.array import Array
from keel._core.primitive import Params, Primitive
from keel._core.program import Program, interpret, prune
from keel._core.staging import StagingTrace
from keel._transforms.masks import merge, partition


class PartialTrace(StagingTrace):
    """Its tracers are the unknown values. The known ones that its program captures are the residuals."""

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        if not any(map(self.owns, operands)):
            return self.parent.run(primitive.bind, *operands, **params)
        if primitive.split is not None:
            return primitive.split(self, operands, **params)
        return self.record(primitive, operands, params)


def split_program(program: Program, unknown: tuple[bool, ...]) -> tuple[Program, Program, list[bool]]:
    """Divide a program in two, and say which results must wait for the second part.

    The first part takes the known inputs, and returns the known results and the residuals. The second takes the
    residuals and the unknown inputs, and returns the other results.
    """
    known_types, unknown_types = partition(unknown, [variable.type for variable in program.inputs])
    with StagingTrace("partial evaluation") as outer:
        known = list(map(outer.new_input, known_types))
        with PartialTrace("partial evaluation") as inner:
            results = interpret(program, merge(unknown, known, map(inner.new_input, unknown_types)))
            waiting = list(map(inner.owns, results))
            ready, late = partition(waiting, results)
            later, residuals = inner.finish(late)
        now, captured = outer.finish([*ready, *residuals])
    assert not captured
    return prune(now), prune(later), waiting
