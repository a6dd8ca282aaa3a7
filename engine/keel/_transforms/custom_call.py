"""One call of a function with a custom derivative: it is staged now, and its rules run later."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from keel import errors
from keel._core.array import Array
from keel._core.primitive import Params, Primitive, Trace, Tracer, current_trace, user_line
from keel._core.program import Program, Var
from keel._core.pytree import PyTreeDef
from keel._core.staging import stage
from keel._core.types import ArrayType
from keel._primitives.custom import Named, custom_p
from keel._primitives.rules import Tangents
from keel._transforms.closures import mentioned_tracers
from keel._transforms.flat import flatten_arrays, name_of
from keel._transforms.forward import JVPTrace
from keel._transforms.masks import merge, partition, presence
from keel._transforms.partial import PartialTrace

if TYPE_CHECKING:
    from keel._transforms.custom import _Custom


class StandIns(Trace):
    """A rule runs long after it was written. This gives it the present values of the tracers that it closed over."""

    def __init__(self, originals: Sequence[Array], values: Sequence[Array]) -> None:
        super().__init__("a custom rule")
        self._values = {id(x): value for x, value in zip(originals, values, strict=True) if isinstance(x, Tracer)}
        self.revived = frozenset(self._values)

    @property
    def has_values(self) -> bool:
        return not self._values and self.parent.has_values

    def current(self, x: Any) -> Any:
        return self._values.get(id(x), x)

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        return self.parent.run(primitive.bind, *map(self.current, operands), **params)


def _closure_error(name: str) -> TypeError:
    return TypeError(
        f"{user_line()}: {name} is differentiated with respect to a value that it closes over, or takes in "
        "nondiff_argnums, and its rule says nothing of that value. Make it an ordinary argument, or wrap it in "
        "keel.lax.stop_gradient."
    )


class Call:
    """One call of a function with a custom derivative, on flat arrays."""

    program: Program
    used = 0
    """How many of the captured arrays the function itself uses."""
    result_tree: PyTreeDef | None = None
    result_types: Sequence[ArrayType] | None = None
    captured: Sequence[Array] = ()
    """What the function closes over, followed by the traced values that only its rules do."""

    def __init__(self, owner: _Custom, args: Sequence[Any]) -> None:
        self.owner, self.name = owner, name_of(owner.fun)
        self.is_fixed = [position in {n % len(args) for n in owner.fixed} for position in range(len(args))]
        moving, self.fixed = partition(self.is_fixed, args)
        self.operands, self.tree = flatten_arrays(tuple(moving), f"The arguments of {self.name}")

    def arguments(self, leaves: Sequence[Array]) -> list[Any]:
        return merge(self.is_fixed, self.tree.unflatten(leaves), self.fixed)

    def results(self, returned: Any, source: str) -> list[Array]:
        """The leaves of what the function or a rule returned. All must agree with the first."""
        leaves, tree = flatten_arrays(returned, f"The results of {source}")
        found = [leaf.type for leaf in leaves]
        if self.result_types is None:
            self.result_tree, self.result_types = tree, found
        elif tree != self.result_tree or not all(map(ArrayType.matches, found, self.result_types)):
            assert self.result_tree is not None
            ours, theirs = self.result_tree.unflatten(map(str, self.result_types)), tree.unflatten(map(str, found))
            raise TypeError(f"{user_line()}: {source} must give the result of {self.name}, {ours}, but gives {theirs}.")
        return leaves

    def function(self, *leaves: Array) -> list[Array]:
        return self.results(self.owner.fun(*self.arguments(leaves)), self.name)

    def rule(self, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
        count = len(self.captured)
        if any(presence(tangents[: self.used])):
            raise _closure_error(self.name)
        if count > self.used and not any(presence(tangents[count:])):
            return self._apply(primals), [None] * len(self.program.outputs)
        with StandIns(self.captured, primals[:count]) as trace:
            results, moved = self.owner.differentiate(self, primals[count:], tangents[count:])
            return list(map(trace.current, results)), moved

    def _stage(self, types: Sequence[ArrayType]) -> None:
        program, captured = stage(self.function, types, self.name)
        # The rules run when the traces around this call have ended, so what they close over must travel with it.
        known = set(map(id, captured))
        extra = [x for x in mentioned_tracers([*self.owner.rules(), *self.fixed]) if id(x) not in known]
        self.captured, self.used = [*captured, *extra], len(captured)
        inputs = (*program.inputs[: self.used], *(Var(x.type) for x in extra), *program.inputs[self.used :])
        self.program = Program(inputs, program.equations, program.outputs)

    def _apply(self, operands: Sequence[Array]) -> list[Array]:
        rule = Named(f"{self.name}'s", self.rule)
        return list(custom_p.bind(*operands, program=self.program, name=self.name, rule=rule))

    def bind(self, operands: Sequence[Array]) -> list[Array]:
        trace = current_trace()
        if not trace.has_values:
            self._stage([operand.type for operand in operands])
            return self._apply([*self.captured, *operands])
        # With values at hand nothing is traced, so the function and its rule may branch on them in Python.
        if isinstance(trace, JVPTrace):
            return self._differentiate(trace, operands)
        if isinstance(trace, StandIns) or (isinstance(trace, PartialTrace) and not any(map(trace.owns, operands))):
            return list(trace.parent.run(self.bind, operands))
        return self.function(*operands)

    def _differentiate(self, trace: JVPTrace, operands: Sequence[Array]) -> list[Array]:
        primals, tangents = trace.unpack(operands)
        try:
            if not any(presence(tangents)):
                return list(trace.parent.run(self.bind, primals))
            return list(map(trace.pack, *trace.parent.run(self.rule, primals, tangents)))
        except errors.UnexpectedTracerError as error:
            if getattr(error, "owner", None) is trace:
                raise _closure_error(self.name) from None
            raise
