"""Running a function that was written for whole arrays on members that each hold a part of some of them.

The function is traced with the whole shapes, so that whatever it decides by shape, it decides as in one process. Then
each equation is carried out on the parts if a rule here says how. Any other gets its operands gathered first, which
costs traffic but is never wrong. So no optimiser, penalty or layer has to know of this.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keel import lax
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import DType
from keel._core.primitive import Primitive
from keel._core.program import Atom, Equation, Literal, Program, Var, axis_names_in, prune
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.source import on_behalf_of
from keel._core.staging import stage_closed
from keel._core.types import ArrayType, ShapeDtypeStruct
from keel._primitives import reductions, views
from keel._primitives.call import without_calls
from keel._primitives.checkpoint import checkpoint_p
from keel._primitives.elementwise import convert_p
from keel._primitives.indexing import gather_p
from keel._primitives.promotion import cast
from keel._primitives.scan import scan_p
from keel._primitives.widening import widen
from keel._transforms.shapes import trace_function
from keel.train._compression import cut
from keel.train._lookups import look_up
from keel.train._splits import Split
from keel.train._strategy import AXIS


@dataclass(eq=False)
class Held:
    """What one member has of a value: all of it, or with a `split` its own part, whose padding may hold anything."""

    array: Array
    split: Split | None = None
    agreed: bool = True
    """Whether it is one value for the group. What comes from a member's own examples is not."""
    sources: frozenset[int] = frozenset()
    """The arguments of which it is a part still, by their place among the leaves."""
    recipe: "tuple[Equation, list[Held]] | None" = None
    """How a whole value was computed, if a part of it can be computed alone."""
    uncast: Array | None = None
    """The part that this one is a conversion of. Rows are taken from that, so a table is never converted whole."""
    forms: dict[Split | None, Array] = field(default_factory=dict, init=False)

    @property
    def whole_spec(self) -> ShapeDtypeStruct:
        shape = self.array.shape if self.split is None else self.split.whole_shape(self.array.shape)
        return ShapeDtypeStruct(shape, self.array.dtype, weak_type=self.array.weak_type)


class _Unfinished(NamedTuple):
    """A reduction of this member's part, which has yet to meet the others'."""

    result: Var
    primitive: Primitive
    array: Array


ACROSS: dict[Primitive, Callable[[Array, Hashable], Array]] = {
    reductions.sum_p: lax.psum,
    reductions.max_p: lax.pmax,
    reductions.min_p: lax.pmin,
}


def neutral(reduction: Primitive, x: ArrayType) -> Any:
    if reduction is reductions.sum_p:
        return 0
    if x.kind in "iu":
        lowest, highest = knp.iinfo(x.dtype).min, knp.iinfo(x.dtype).max
        return lowest if reduction is reductions.max_p else highest
    extremes = (False, True) if x.kind == "b" else (-math.inf, math.inf)
    return extremes[reduction is reductions.min_p]


def _axis_after(equation: Equation, axis: int) -> int | None:
    """Where an axis of the only operand stands in the result, if the equation treats its slices apart and alike."""
    primitive, params = equation.primitive, equation.params
    if primitive is views.broadcast_p:
        return int(params["axes"][axis])
    if primitive is views.transpose_p:
        return int(params["permutation"].index(axis))
    if primitive is views.reshape_p:
        old, new = equation.operands[0].type.shape, params["shape"]
        kept = (n for n, size in enumerate(new) if size == old[axis] and math.prod(new[:n]) == math.prod(old[:axis]))
        return next(kept, None)
    if primitive in ACROSS and axis not in params["axes"]:
        return axis - sum(reduced < axis for reduced in params["axes"])
    return None


@dataclass
class Partitioner:
    in_model: bool
    """Whether the function is a model's forward pass. That is differentiated, and closes over the member's own
    examples. An optimiser's update is not, and is given nothing on which members differ but parts."""
    gathered: set[int] = field(default_factory=set)
    """The `sources` that have been needed whole."""
    looked_up: set[int] = field(default_factory=set)
    """The `sources` from which rows have been taken."""

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[list[Held], PyTreeDef]:
        """The leaves and the structure of `function(*arguments)`. The arguments' leaves are `Held`."""
        given, tree = tree_flatten(arguments)
        traced = trace_function(function, tree.unflatten(held.whole_spec for held in given), "ParameterServer")
        captured = [Held(x, agreed=not self.in_model) for x in traced.captured]
        return self._run(traced.program, [*captured, *given]), traced.result_tree

    def form(self, held: Held, split: Split | None) -> Array:
        """The whole value, or with a `split` this member's part of it."""
        if held.split == split:
            return held.array
        if split not in held.forms:
            held.forms[split] = self._whole(held) if split is None else self._part(held, split)
        return held.forms[split]

    def _whole(self, held: Held) -> Array:
        assert held.split is not None
        self.gathered |= held.sources
        return held.split.collected(lax.all_gather(held.array, AXIS))

    def _part(self, held: Held, split: Split) -> Array:
        if held.recipe is None:
            return split.own(self.form(held, None))
        # Nothing may read the whole value then, and zeros as large as a table are never made.
        equation, operands = held.recipe
        if equation.primitive.elementwise:
            return self._elementwise(equation, operands, split)
        axes = equation.params["axes"]
        inner = split._replace(axis=axes.index(split.axis)) if split.axis in axes else None
        return views.broadcast(self.form(operands[0], inner), split.part_shape(held.array.shape), axes)

    def _run(self, program: Program, arguments: Sequence[Held]) -> list[Held]:
        """Each round does all that it can, and then finishes its reductions together: a norm of 100 arrays is one."""
        program = prune(without_calls(program))
        values: dict[Var, Held] = dict(zip(program.inputs, arguments, strict=True))

        def read(atom: Atom) -> Held:
            return Held(atom.value) if isinstance(atom, Literal) else values[atom]

        waiting = list(program.equations)
        while waiting:
            later, unfinished = list[Equation](), list[_Unfinished]()
            for equation in waiting:
                lacks = any(isinstance(atom, Var) and atom not in values for atom in equation.operands)
                if lacks or (later and equation.has_effects()):
                    later.append(equation)
                    continue
                done = on_behalf_of(equation.line, self._apply, equation, list(map(read, equation.operands)))
                if isinstance(done, _Unfinished):
                    unfinished.append(done)
                else:
                    values.update(zip(equation.results, done, strict=True))
            values.update(self._finished(unfinished))
            waiting = later
        return list(map(read, program.outputs))

    def _finished(self, unfinished: Sequence[_Unfinished]) -> dict[Var, Held]:
        groups: dict[tuple[Primitive, DType], list[_Unfinished]] = defaultdict(list)
        for one in unfinished:
            groups[one.primitive, one.array.dtype].append(one)
        values = {}
        for (primitive, _), group in groups.items():
            totals = ACROSS[primitive](knp.concatenate([one.array.ravel() for one in group]), AXIS)
            for one, total in zip(group, cut(totals, [one.array.size for one in group]), strict=True):
                type = one.result.type
                values[one.result] = Held(cast(total.reshape(type.shape), type.dtype, weak=type.weak))
        return values

    def _apply(self, equation: Equation, operands: list[Held]) -> list[Held] | _Unfinished:
        splits = [held.split for held in operands if held.split is not None]
        done = self._on_parts(equation, operands, splits[0]) if splits else None
        return self._on_wholes(equation, operands) if done is None else done

    def _on_wholes(self, equation: Equation, operands: list[Held]) -> list[Held]:
        primitive, params = equation.primitive, equation.params
        results = primitive.listed(primitive.bind(*(self.form(held, None) for held in operands), **params))
        agreed = not self.in_model or (all(x.agreed for x in operands) and AXIS not in axis_names_in(params))
        recipe = (equation, operands) if primitive.elementwise or primitive is views.broadcast_p else None
        return [Held(result, agreed=agreed, recipe=recipe) for result in results]

    def _on_parts(self, equation: Equation, operands: list[Held], split: Split) -> list[Held] | _Unfinished | None:
        primitive, params, first = equation.primitive, equation.params, operands[0]
        if primitive.elementwise and all(held.agreed for held in operands):
            sources = frozenset[int]().union(*(held.sources for held in operands))
            uncast = first.array if primitive is convert_p and first.array.kind == "f" else None
            return [Held(self._elementwise(equation, operands, split), split, sources=sources, uncast=uncast)]
        if primitive is gather_p and len(operands) == 2 and first.split and first.split.cyclic and not split.axis:
            self.looked_up |= first.sources
            table = first.array if first.uncast is None else first.uncast
            rows = look_up(table, self.form(operands[1], None), split, first.array.dtype)
            return [Held(rows, agreed=operands[1].agreed)]
        if (axis := _axis_after(equation, split.axis)) is not None:
            after = split._replace(axis=axis)
            local = params | {"shape": after.part_shape(params["shape"])} if "shape" in params else params
            return [Held(primitive(first.array, **local), after, sources=first.sources)]
        if primitive in ACROSS:
            part = split.padded_with(neutral(primitive, first.array.type), first.array)
            return _Unfinished(equation.results[0], primitive, primitive(widen(part), **params))
        if primitive is checkpoint_p:
            return self._checkpoint(equation, operands)
        if primitive is scan_p:
            return self._scan(equation, operands)
        return None

    def _elementwise(self, equation: Equation, operands: Sequence[Held], split: Split) -> Array:
        parts = (self.form(held, split if held.array.ndim else None) for held in operands)
        result = equation.primitive(*parts, **equation.params)
        # The slope of a square root in the padding is infinite, and must not reach a real weight's gradient as NaN.
        return split.padded_with(0, result) if self.in_model else result

    def _checkpoint(self, equation: Equation, operands: list[Held]) -> list[Held]:
        inner: list[Held] = []

        def body(*arrays: Array) -> list[Array]:
            inner.extend(self._run(equation.params["program"], list(map(_as, operands, arrays))))
            return [held.array for held in inner]

        arrays = [held.array for held in operands]
        program = stage_closed(body, [x.type for x in arrays], "checkpoint")
        results = checkpoint_p.bind(*arrays, **equation.params | {"program": program})
        return list(map(_as, inner, results))

    def _scan(self, equation: Equation, operands: list[Held]) -> list[Held]:
        """What every pass sees stays in parts. Every member makes as many passes, so they can exchange rows in each."""
        whole, count, agreed = equation.params["body"], equation.params["shared"], not self.in_model
        shared = operands[:count]

        def body(*arrays: Array) -> list[Array]:
            given = [*map(_as, shared, arrays), *(Held(x, agreed=agreed) for x in arrays[count:])]
            return [self.form(held, None) for held in self._run(whole, given)]

        program = stage_closed(body, [*(held.array.type for held in shared), *whole.input_types[count:]], "scan")
        arrays = [*(held.array for held in shared), *(self.form(held, None) for held in operands[count:])]
        return [Held(x, agreed=agreed) for x in scan_p.bind(*arrays, **equation.params | {"body": program})]


def _as(held: Held, array: Array) -> Held:
    """The same value on the other side of a nested program's border."""
    return dataclasses.replace(held, array=array, recipe=None, uncast=None)
