"""The primitive behind `jit`, and its family. Each of their rules is the same call on a transformed program."""

from collections.abc import Sequence
from typing import Any

from keel._core.array import Array, from_numpy
from keel._core.devices import CPU, with_default
from keel._core.dtypes import NDArray
from keel._core.primitive import EAGER, MappedAxis, Primitive, Rule, host_data
from keel._core.program import Program, interpret
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._primitives.nested import check_types, executable, run_on_gpu
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents
from keel._transforms.batching import batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import merge, partition, presence, present, spread
from keel._transforms.partial import PartialTrace, split_program
from keel._transforms.transpose import transpose_program


def call_type(*types: ArrayType, program: Program, name: str, **_: Any) -> list[ArrayType]:
    check_types(f"{name} was compiled for", program.input_types, types)
    return program.output_types


def interpreted(*data: NDArray, program: Program, **_: Any) -> list[NDArray]:
    """An `evaluate` rule that runs a program one primitive at a time."""
    return list(map(host_data, with_default(CPU, EAGER.run, interpret, program, list(map(from_numpy, data)))))


def inlined(*operands: Array, program: Program, **_: Any) -> list[Array]:
    return interpret(program, operands)


def call_family(name: str, split: Rule, **rules: Any) -> Primitive:
    def jvp(
        p: Primitive, primals: Sequence[Array], tangents: Tangents, *, program: Program, name: str, **rest: Any
    ) -> Any:
        derived, moving = program.derived(jvp_program, presence(tangents))
        results = p.bind(*primals, *present(tangents), program=derived, name=f"jvp({name})", **rest)
        return results[: len(moving)], spread(moving, results[len(moving) :])

    def transpose(
        cotangents: Tangents, *operands: MaybeLinear, program: Program, name: str, **rest: Any
    ) -> list[Array | None]:
        linear = tuple(isinstance(operand, ArrayType) for operand in operands)
        derived, reached = program.derived(transpose_program, linear, presence(cotangents))
        arrays = [value for value in (*operands, *cotangents) if isinstance(value, Array)]
        return spread(reached, primitive.bind(*arrays, program=derived, name=f"transpose({name})", **rest))

    def batch(
        axis: MappedAxis, operands: Sequence[Array], axes: BatchAxes, *, program: Program, name: str, **rest: Any
    ) -> Any:
        derived, result_axes = program.derived(batch_program, axis, tuple(axes))
        return primitive.bind(*operands, program=derived, name=f"vmap({name})", **rest), result_axes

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


def _call_value(*data: NDArray, program: Program, name: str) -> list[NDArray]:
    results: list[NDArray] = executable(program, name=name).run(list(data))
    return results


def _call_on_gpu(*operands: Array, program: Program, name: str) -> list[Array]:
    return run_on_gpu(program, operands, name)


call_p: Primitive = call_family("jit", _call_split, evaluate=_call_value, on_gpu=_call_on_gpu, expand=inlined)


def without_calls(program: Program) -> Program:
    """The program with the body of each `jit` in place of its call."""

    def apply(primitive: Primitive, *operands: Array, **params: Any) -> Any:
        if primitive is call_p:
            return interpret(params["program"], operands, apply)
        return primitive.bind(*operands, **params)

    return stage_closed(lambda *xs: interpret(program, xs, apply), program.input_types, "inlining")
