"""The primitives behind `jit` and `checkpoint`. Each of their rules is the same call on a transformed program."""

from collections.abc import Sequence
from typing import Any

from keel._core.array import Array, from_numpy
from keel._core.dtypes import NDArray
from keel._core.loops import Operand, Step
from keel._core.plans import CallSite, Switch
from keel._core.primitive import EAGER, MappedAxis, Primitive, Rule, host_data
from keel._core.program import Program, interpret, prune, without_unused_inputs
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._primitives.nested import check_types, executable
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents
from keel._transforms.batching import batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import Mask, kept, merge, partition, presence, present, spread
from keel._transforms.partial import PartialTrace, split_program
from keel._transforms.transpose import transpose_program


def call_type(*types: ArrayType, program: Program, name: str, **_: Any) -> list[ArrayType]:
    check_types(f"{name} was compiled for", program.input_types, types)
    return program.output_types


def interpreted(*data: NDArray, program: Program, **_: Any) -> list[NDArray]:
    """An `evaluate` rule that runs a program one primitive at a time."""
    return list(map(host_data, EAGER.run(interpret, program, list(map(from_numpy, data)))))


def inlined(*operands: Array, program: Program, **_: Any) -> list[Array]:
    return interpret(program, operands)


def _family(name: str, split: Rule, **rules: Any) -> Primitive:
    def jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, *, program: Program, name: str) -> Any:
        derived, moving = program.derived(jvp_program, presence(tangents))
        results = p.bind(*primals, *present(tangents), program=derived, name=f"jvp({name})")
        return results[: len(moving)], spread(moving, results[len(moving) :])

    def transpose(cotangents: Tangents, *operands: MaybeLinear, program: Program, name: str) -> list[Array | None]:
        linear = tuple(isinstance(operand, ArrayType) for operand in operands)
        derived, reached = program.derived(transpose_program, linear, presence(cotangents))
        arrays = [value for value in (*operands, *cotangents) if isinstance(value, Array)]
        return spread(reached, primitive.bind(*arrays, program=derived, name=f"transpose({name})"))

    def batch(axis: MappedAxis, operands: Sequence[Array], axes: BatchAxes, *, program: Program, name: str) -> Any:
        derived, result_axes = program.derived(batch_program, axis, tuple(axes))
        return primitive.bind(*operands, program=derived, name=f"vmap({name})"), result_axes

    primitive = Primitive(
        name,
        infer=call_type,
        jvp=jvp,
        split=split,
        transpose=transpose,
        batch=batch,
        sees_axis=True,
        multiple_results=True,
        **rules,
    )
    return primitive


def _call_split(trace: PartialTrace, operands: Sequence[Array], *, program: Program, name: str) -> list[Array]:
    unknown = tuple(map(trace.owns, operands))
    split = program.derived(split_program, unknown)
    known_operands, unknown_operands = partition(unknown, operands)
    early = trace.parent.run(call_p.bind, *known_operands, program=split.now, name=name)
    given = [*(operands[position] for position in split.forwarded), *early[split.ready :], *unknown_operands]
    return merge(split.waiting, early, trace.record(call_p, given, {"program": split.later, "name": name}))


call_p: Primitive = _family(
    "jit", _call_split, evaluate=lambda *data, program, name: executable(program).run(data), expand=inlined
)


def without_calls(program: Program) -> Program:
    """The program with the body of each `jit` in place of its call."""

    def apply(primitive: Primitive, *operands: Array, **params: Any) -> Any:
        if primitive is call_p:
            return interpret(params["program"], operands, apply)
        return primitive.bind(*operands, **params)

    return stage_closed(lambda *xs: interpret(program, xs, apply), program.input_types, "inlining")


def _without_residuals(program: Program, unknown: Mask) -> tuple[Program, Program, Mask, Mask]:
    """The known part, a second part that computes its residuals again, the inputs of that, and its results."""
    split = program.derived(split_program, unknown)

    def again(*operands: Array) -> list[Array]:
        known, rest = partition(unknown, operands)
        residuals = interpret(split.now, known)[split.ready :]
        return interpret(split.later, [*(operands[position] for position in split.forwarded), *residuals, *rest])

    now = prune(Program(split.now.inputs, split.now.equations, split.now.outputs[: split.ready]))
    return now, *without_unused_inputs(prune(stage_closed(again, program.input_types, "checkpoint"))), split.waiting


def _checkpoint_split(trace: PartialTrace, operands: Sequence[Array], *, program: Program, name: str) -> list[Array]:
    unknown = tuple(map(trace.owns, operands))
    now, again, needed, waiting = program.derived(_without_residuals, unknown)
    early = trace.parent.run(interpret, now, partition(unknown, operands)[0])
    return merge(waiting, early, trace.record(recompute_p, kept(needed, operands), {"program": again, "name": name}))


def _recompute_call(site: CallSite, *operands: Operand, program: Program, name: str) -> list[Step]:
    return [site.call(Switch((site.plan(program),)), list(map(site.stored, operands)))]


checkpoint_p: Primitive = _family("checkpoint", _checkpoint_split, evaluate=interpreted, expand=inlined)

# It is compiled apart. Inlined, its work would be recognised as a repeat, and the first results kept after all.
recompute_p: Primitive = _family("recompute", _checkpoint_split, evaluate=interpreted, call=_recompute_call)
