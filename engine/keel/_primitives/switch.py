"""The primitive behind `cond` and `switch`. Its first operand, clamped into range, picks a program for the others."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

from keel._core.array import Array
from keel._core.dtypes import INT32, NDArray
from keel._core.loops import Operand, Step
from keel._core.plans import CallSite, Switch
from keel._core.primitive import MappedAxis, Primitive
from keel._core.program import Equation, Program, Var, interpret, prune, used_inputs
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.call import interpreted
from keel._primitives.elementwise import select_p, stop_gradient_p
from keel._primitives.nested import check_types, front_axes, with_zeros
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents
from keel._transforms.batching import batch_flat, batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import either, kept, merge, partition, presence, present, spread
from keel._transforms.partial import PartialTrace, Split, split_program
from keel._transforms.transpose import transpose_program

Branches: TypeAlias = tuple[Program, ...]


def _switch_type(index: ArrayType, *operands: ArrayType, branches: Branches) -> list[ArrayType]:
    if not branches or not index.matches(ArrayType((), INT32)):
        raise TypeError(f"switch needs an int32 scalar and a branch, but got {index} and {len(branches)} branches.")
    for branch in branches:
        check_types("A branch takes", branch.input_types, operands)
        check_types("Every branch must return", branches[0].output_types, branch.output_types)
    alternatives = zip(*(branch.output_types for branch in branches), strict=True)
    return [types[0]._replace(weak=all(type.weak for type in types)) for types in alternatives]


def _taken(index: Array | NDArray, branches: Branches) -> Program:
    return branches[min(max(int(index), 0), len(branches) - 1)]


def _switch_value(index: NDArray, *data: NDArray, branches: Branches) -> list[NDArray]:
    return interpreted(*data, program=_taken(index, branches))


def _switch_call(site: CallSite, *operands: Operand, branches: Branches) -> list[Step]:
    return [site.call(Switch(tuple(map(site.plan, branches))), list(map(site.stored, operands)))]


def _switch_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, *, branches: Branches) -> Any:
    given = presence(tangents[1:])
    moving = either(*(branch.derived(jvp_program, given)[1] for branch in branches))
    derived = tuple(branch.derived(jvp_program, given, moving)[0] for branch in branches)
    results = p.bind(*primals, *present(tangents), branches=derived)
    return results[: len(moving)], spread(moving, results[len(moving) :])


def _slots(split: Split) -> list[tuple[ArrayType, int]]:
    """A name for each residual. Only one branch runs, so residuals of one type in two branches can share a result."""
    seen: Counter[ArrayType] = Counter()
    slots = []
    for type in split.now.output_types[split.ready :]:
        seen[type] += 1
        slots.append((type, seen[type]))
    return slots


def _switch_split(trace: PartialTrace, operands: Sequence[Array], *, branches: Branches) -> list[Array]:
    index, *arguments = operands
    if trace.owns(index):
        return list(trace.record(switch_p, operands, {"branches": branches}))
    unknown = tuple(map(trace.owns, arguments))
    waiting = either(*(branch.derived(split_program, unknown).waiting for branch in branches))
    splits = [branch.derived(split_program, unknown, waiting) for branch in branches]
    slots = list(dict.fromkeys(slot for split in splits for slot in _slots(split)))
    forwarded = sorted({position for split in splits for position in split.forwarded})

    def now(split: Split) -> Program:
        def filled(*known: Array) -> list[Array]:
            results = interpret(split.now, known)
            own = dict(zip(_slots(split), results[split.ready :], strict=True))
            return [*results[: split.ready], *(own[s] if s in own else views.full(s[0], 0) for s in slots)]

        return stage_closed(filled, split.now.input_types, "partial evaluation")

    def later(split: Split) -> Program:
        names = [*split.forwarded, *_slots(split)]
        own = dict(zip(names, split.later.inputs, strict=False))
        types: dict[object, ArrayType] = {position: arguments[position].type for position in forwarded}
        types.update({slot: slot[0] for slot in slots})
        inputs = (*(own.get(name) or Var(type) for name, type in types.items()), *split.later.inputs[len(names) :])
        return Program(inputs, split.later.equations, split.later.outputs)

    known_arguments, unknown_arguments = partition(unknown, arguments)
    early = trace.parent.run(switch_p.bind, index, *known_arguments, branches=tuple(map(now, splits)))
    given = [index, *(arguments[position] for position in forwarded), *early[splits[0].ready :], *unknown_arguments]
    return merge(waiting, early, trace.record(switch_p, given, {"branches": tuple(map(later, splits))}))


def _switch_transpose(cotangents: Tangents, index: Array, *operands: MaybeLinear, branches: Branches) -> Tangents:
    linear = tuple(isinstance(operand, ArrayType) for operand in operands)
    transposed = [branch.derived(transpose_program, linear, presence(cotangents)) for branch in branches]
    reached = either(*(mask for _, mask in transposed))

    def filled(program: Program, own: Sequence[bool]) -> Program:
        return stage_closed(
            lambda *xs: with_zeros(reached, branches[0].input_types, spread(own, interpret(program, xs))),
            program.input_types,
            "transposition",
        )

    arrays = [value for value in (*operands, *cotangents) if isinstance(value, Array)]
    return [None, *spread(reached, switch_p.bind(index, *arrays, branches=tuple(filled(*t) for t in transposed)))]


def _every_branch(index: Array, *operands: Array, branches: Branches) -> list[Array]:
    """Run them all and keep the results of one, as examples that disagree need."""
    chosen: list[Array] = []
    for n, branch in enumerate(branches):
        taken = (index <= 0) if n == 0 else (index >= n) if n == len(branches) - 1 else (index == n)
        # A branch that is not taken gets a zero cotangent, which it may turn into NaN. This keeps that from leaving.
        guarded = [select_p(taken, x, stop_gradient_p(x)) if x.kind in "fc" else x for x in operands]
        results = interpret(branch, guarded if len(branches) > 1 else operands)
        chosen = [select_p(taken, *pair) for pair in zip(results, chosen, strict=True)] if n else results
    return chosen


def _switch_batch(axis: MappedAxis, operands: Sequence[Array], axes: BatchAxes, *, branches: Branches) -> Any:
    if axes[0] is not None:
        return batch_flat(lambda *xs: _every_branch(*xs, branches=branches), operands, axes, axis, "vmap")
    given = tuple(axes[1:])
    batched = either(*(presence(branch.derived(batch_program, axis, given)[1]) for branch in branches))
    derived = tuple(branch.derived(batch_program, axis, given, batched)[0] for branch in branches)
    return switch_p.bind(*operands, branches=derived), front_axes(batched)


def _switch_trim(equation: Equation, used: Sequence[bool], effects: bool) -> Equation:
    if all(used):
        return equation
    cut = [Program(b.inputs, b.equations, tuple(kept(used, b.outputs))) for b in equation.params["branches"]]
    pruned = [prune(branch, effects=effects) for branch in cut]
    needed = either(*map(used_inputs, pruned))
    branches = tuple(Program(tuple(kept(needed, b.inputs)), b.equations, b.outputs) for b in pruned)
    operands = tuple(kept((True, *needed), equation.operands))
    return Equation(switch_p, operands, {"branches": branches}, tuple(kept(used, equation.results)))


switch_p: Primitive = Primitive(
    "switch",
    infer=_switch_type,
    evaluate=_switch_value,
    on_gpu=lambda index, *operands, branches: interpret(_taken(index, branches), operands),
    jvp=_switch_jvp,
    split=_switch_split,
    transpose=_switch_transpose,
    batch=_switch_batch,
    sees_axis=True,
    trim=_switch_trim,
    call=_switch_call,
    multiple_results=True,
)
