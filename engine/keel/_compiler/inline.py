"""Replace nested calls, and other primitives that are defined by an expansion, with what they stand for."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.primitive import Params, Primitive
from keel._core.program import Program, interpret
from keel._core.staging import StagingTrace


class _Inlining(StagingTrace):
    def __init__(self, chosen: Callable[[Primitive], bool]) -> None:
        super().__init__("inlining")
        self._chosen = chosen

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        if primitive.expand is not None and self._chosen(primitive):
            return primitive.expand(*operands, **params)
        return self.record(primitive, operands, params)


def inline(program: Program, chosen: Callable[[Primitive], bool] = lambda primitive: True) -> Program:
    with _Inlining(chosen) as trace:
        flat, captured = trace.finish(interpret(program, [trace.new_input(var.type) for var in program.inputs]))
    assert not captured
    return flat
