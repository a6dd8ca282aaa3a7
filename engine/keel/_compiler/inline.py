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
        types = [operand.type for operand in operands]
        if primitive.expand is None or not self._chosen(primitive) or primitive.runs_on_host(types, params):
            return self.record(primitive, operands, params)
        results = primitive.expand(*operands, **params)
        # Results get memory for the declared types, so an expansion of other types would write beyond it.
        declared = primitive.listed(primitive.infer(*types, **params))
        for result, type in zip(primitive.listed(results), declared, strict=True):
            if not result.type.matches(type):
                raise RuntimeError(f"{primitive} expanded to {result.type}, but its type rule says {type}.")
        return results


def inline(
    program: Program, chosen: Callable[[Primitive], bool] = lambda primitive: True
) -> tuple[Program, list[Array]]:
    """The flat program, and the constant arrays that were inside it. They are its first inputs."""
    with _Inlining(chosen) as trace:
        return trace.finish(interpret(program, [trace.new_input(var.type) for var in program.inputs]))
