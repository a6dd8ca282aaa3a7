"""Forward-mode differentiation: every value carries its tangent along."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Params, Primitive, Trace, Tracer
from keel._core.program import Program, interpret
from keel._core.staging import stage_closed
from keel._transforms.masks import partition, spread


class JVPTracer(Tracer):
    """A value with a tangent. One whose tangent is zero is not traced at all, so no rule multiplies by zeros."""

    __slots__ = ("primal", "tangent")

    def __init__(self, trace: Trace, primal: Array, tangent: Array) -> None:
        self.owner = trace
        self.type = primal.type
        self.primal = primal
        self.tangent = tangent

    def concrete(self, use: str) -> NDArray:
        # A branch or an integer is constant around almost every point. A float would lose its derivative unnoticed.
        self.check_alive()
        return self.primal.concrete(use) if use in ("bool", "int") else super().concrete(use)


class JVPTrace(Trace):
    def pack(self, primal: Array, tangent: Array | None) -> Array:
        return primal if tangent is None else JVPTracer(self, primal, tangent)

    def unpack(self, arrays: Sequence[Array]) -> tuple[list[Array], list[Array | None]]:
        pairs = [(x.primal, x.tangent) if isinstance(x, JVPTracer) and x.owner is self else (x, None) for x in arrays]
        return [primal for primal, _ in pairs], [tangent for _, tangent in pairs]

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        primals, tangents = self.unpack(operands)
        if all(tangent is None for tangent in tangents):
            return self.parent.run(primitive.bind, *primals, **params)
        results, moved = self.parent.run(primitive.jvp, primitive, primals, tangents, **params)
        return primitive.unlisted(list(map(self.pack, primitive.listed(results), primitive.listed(moved))))


def jvp_flat(
    function: Callable[..., Sequence[Array]], primals: Sequence[Array], tangents: Sequence[Array | None], name: str
) -> tuple[list[Array], list[Array | None]]:
    with JVPTrace(name) as trace:
        return trace.unpack(function(*map(trace.pack, primals, tangents)))


def jvp_program(program: Program, moving: tuple[bool, ...]) -> tuple[Program, list[bool]]:
    """A program from (primals, tangents of the moving ones) to the same of the results, and which of those move."""
    moved: list[bool] = []

    def differentiated(*arguments: Array) -> list[Array]:
        primals, tangents = arguments[: len(moving)], spread(moving, arguments[len(moving) :])
        results, tangents = jvp_flat(lambda *xs: interpret(program, xs), primals, tangents, "jvp")
        moved.extend(tangent is not None for tangent in tangents)
        return [*results, *(tangent for tangent in tangents if tangent is not None)]

    types = [variable.type for variable in program.inputs]
    return stage_closed(differentiated, types + partition(moving, types)[1], "jvp"), moved
