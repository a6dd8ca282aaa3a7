"""Forward-mode differentiation: every value carries its tangent along."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.devices import Device
from keel._core.dtypes import NDArray
from keel._core.primitive import Params, Primitive, Trace, Tracer
from keel._core.program import Program, interpret
from keel._core.staging import stage_closed
from keel._primitives.views import full
from keel._transforms.masks import Mask, either, kept, presence, spread


class JVPTracer(Tracer):
    """A value with a tangent. One whose tangent is zero is not traced at all, so no rule multiplies by zeros."""

    __slots__ = ("primal", "tangent")

    def __init__(self, trace: Trace, primal: Array, tangent: Array) -> None:
        self.owner = trace
        self.type = primal.type
        self.primal = primal
        self.tangent = tangent

    @property
    def device(self) -> Device:
        return self.primal.device

    @property
    def committed(self) -> bool:
        return self.primal.committed

    def concrete(self, use: str) -> NDArray:
        # A branch or an integer is constant around almost every point. A float would lose its derivative unnoticed.
        self.check_alive()
        return self.primal.concrete(use) if use in ("bool", "int") else super().concrete(use)


class JVPTrace(Trace):
    @property
    def has_values(self) -> bool:
        return self.parent.has_values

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


def jvp_program(program: Program, moving: Mask, forced: Mask = ()) -> tuple[Program, Mask]:
    """A program from (primals, tangents of the moving ones) to the same of the results, and which of those move.

    The `forced` results get a tangent even if it is zero.
    """
    moved: list[bool] = []

    def differentiated(*arguments: Array) -> list[Array]:
        primals, tangents = arguments[: len(moving)], spread(moving, arguments[len(moving) :])
        results, tangents = jvp_flat(lambda *xs: interpret(program, xs), primals, tangents, "jvp")
        moved[:] = either(presence(tangents), forced)
        pairs = kept(moved, list(zip(results, tangents, strict=True)))
        return [*results, *(full(result.type, 0) if tangent is None else tangent for result, tangent in pairs)]

    types = program.input_types
    return stage_closed(differentiated, types + kept(moving, types), "jvp"), tuple(moved)
