"""Partial evaluation: run what depends on known values only, and record the rest as a program."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from keel._core.array import Array
from keel._core.primitive import Params, Primitive
from keel._core.program import Program, interpret, prune, used_inputs
from keel._core.source import for_any_caller
from keel._core.staging import StagedTracer, StagingTrace
from keel._transforms.masks import Mask, either, kept, merge, partition


class PartialTrace(StagingTrace):
    """Its tracers are the unknown values. The known ones that its program captures are the residuals."""

    @property
    def has_values(self) -> bool:
        return self.parent.has_values

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        if not any(map(self.owns, operands)):
            return self.parent.run(primitive.bind, *operands, **params)
        if primitive.split is not None:
            return primitive.split(self, operands, **params)
        return self.record(primitive, operands, params)


class Split(NamedTuple):
    now: Program
    """From the known inputs to the known results, followed by the residuals."""
    later: Program
    """From the forwarded inputs, the residuals and the unknown inputs to the other results."""
    waiting: Mask
    """Which results come from `later`."""
    forwarded: tuple[int, ...]
    """The positions of the known inputs that `later` reads itself, so that they need not be copied as residuals."""

    @property
    def ready(self) -> int:
        """How many results of `now` are not residuals."""
        return self.waiting.count(False)


def split_program(program: Program, unknown: Mask, forced: Mask = ()) -> Split:
    """Divide a program in two. The `forced` results are left to the second part even if they are known."""
    known_types, unknown_types = partition(unknown, program.input_types)
    with StagingTrace("partial evaluation", holds_constants=True) as outer:
        known = list(map(outer.new_input, known_types))
        with PartialTrace("partial evaluation", holds_constants=True) as inner:
            results = for_any_caller(interpret, program, merge(unknown, known, map(inner.new_input, unknown_types)))
            waiting = either(map(inner.owns, results), forced)
            ready, late = partition(waiting, results)
            later, captured = inner.finish(late)
        later = prune(later)
        needed = kept(used_inputs(later)[: len(captured)], list(zip(later.inputs, captured, strict=False)))
        positions = dict(zip(map(id, known), partition(unknown, range(len(unknown)))[0], strict=True))
        residuals, forwarded = partition([id(array) in positions for _, array in needed], needed)
        assert all(isinstance(array, StagedTracer) for _, array in needed)
        now, _ = outer.finish([*ready, *(array for _, array in residuals)])
    inputs = (*(variable for variable, _ in forwarded + residuals), *later.inputs[len(captured) :])
    later = Program(inputs, later.equations, later.outputs)
    return Split(prune(now), later, waiting, tuple(positions[id(array)] for _, array in forwarded))
