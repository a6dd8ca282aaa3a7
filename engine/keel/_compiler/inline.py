"""Replace nested calls, and other primitives that are defined by an expansion, with what they stand for."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from keel._compiler.rewriter import Simplified
from keel._core.array import Array
from keel._core.primitive import Params, Primitive
from keel._core.program import Literal, Program, Var, interpret
from keel._core.staging import StagingTrace
from keel._primitives.scan import scan_p
from keel._primitives.while_loop import while_p


class _Inlining(StagingTrace):
    def __init__(self, chosen: Callable[[Primitive], bool]) -> None:
        super().__init__("inlining")
        self._chosen = chosen

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        if primitive is scan_p or primitive is while_p:
            return self._loop(primitive, operands, params)
        if primitive.expand is None or not self._chosen(primitive):
            return self.record(primitive, operands, params)
        types = [operand.type for operand in operands]
        if primitive.runs_on_host(types, params):
            return self.record(primitive, operands, params)
        results = primitive.expand(*operands, **params)
        # Results get memory for the declared types, so an expansion of other types would write beyond it.
        declared = primitive.listed(primitive.infer(*types, **params))
        for result, type in zip(primitive.listed(results), declared, strict=True):
            if not result.type.matches(type):
                raise RuntimeError(f"{primitive} expanded to {result.type}, but its type rule says {type}.")
        return results

    def _loop(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        """A loop's programs are made flat too, so that work can leave them. Their constants become shared operands."""
        flat = {name: params[name].derived(inline, self._chosen) for name in ("test", "body") if name in params}
        held = [array for _, arrays in flat.values() for array in arrays]
        changed, start = {"shared": params["shared"] + len(held)}, 0
        for name, (program, arrays) in flat.items():
            if len(arrays) < len(held):
                constants = [Var(array.type) for array in held]
                constants[start : start + len(arrays)] = program.inputs[: len(arrays)]
                program = Program((*constants, *program.inputs[len(arrays) :]), program.equations, program.outputs)
            changed[name], start = program, start + len(arrays)
        return self.record(primitive, [*held, *operands], params | changed)


def _is_flat(program: Program) -> bool:
    """Whether tracing it again would change nothing, not even by giving an equation the line of this call."""
    if any(e.primitive.expand or e.primitive in (scan_p, while_p) or e.line is None for e in program.equations):
        return False
    atoms = itertools.chain(program.outputs, *(equation.operands for equation in program.equations))
    return not any(isinstance(atom, Literal) and atom.type.shape for atom in atoms)


def inline(
    program: Program, chosen: Callable[[Primitive], bool] = lambda primitive: True
) -> tuple[Program, list[Array]]:
    """The flat program, and the constant arrays that were inside it. They are its first inputs."""
    if isinstance(program, Simplified) or _is_flat(program):
        return program, []
    with _Inlining(chosen) as trace:
        return trace.finish(interpret(program, [trace.new_input(var.type) for var in program.inputs]))
