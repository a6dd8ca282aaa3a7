"""The primitive behind `jit`. It holds a program, and each of its rules is the same call on a transformed program."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._core.program import Program, interpret
from keel._core.types import ArrayType
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents, batch_size
from keel._transforms.batching import batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import merge, partition, spread
from keel._transforms.partial import PartialTrace, split_program
from keel._transforms.transpose import transpose_program

if TYPE_CHECKING:
    from keel._compiler.cpu.executable import Executable


def _compile(program: Program) -> "Executable":
    # Imported on first use: a process that only traces never loads LLVM.
    from keel._compiler.cpu.executable import Executable

    return Executable(program)


def executable(program: Program) -> "Executable":
    return program.derived(_compile)


def _call_type(*types: ArrayType, program: Program, name: str) -> list[ArrayType]:
    expected = [variable.type for variable in program.inputs]
    if len(types) != len(expected) or not all(map(ArrayType.matches, types, expected)):
        wanted, found = (", ".join(map(str, group)) for group in (expected, types))
        raise TypeError(f"{name} was compiled for ({wanted}), but got ({found}).")
    return [output.type for output in program.outputs]


def _call_value(*data: NDArray, program: Program, name: str) -> list[NDArray]:
    return executable(program).run(data)


def _call_jvp(
    p: Primitive, primals: Sequence[Array], tangents: Tangents, *, program: Program, name: str
) -> tuple[list[Array], list[Array | None]]:
    derived, moving = program.derived(jvp_program, tuple(tangent is not None for tangent in tangents))
    results = p.bind(*primals, *(t for t in tangents if t is not None), program=derived, name=f"jvp({name})")
    return results[: len(moving)], spread(moving, results[len(moving) :])


def _call_split(trace: PartialTrace, operands: Sequence[Array], *, program: Program, name: str) -> list[Array]:
    unknown = tuple(map(trace.owns, operands))
    now, later, waiting = program.derived(split_program, unknown)
    known_operands, unknown_operands = partition(unknown, operands)
    early = trace.parent.run(call_p.bind, *known_operands, program=now, name=name)
    known, residuals = early[: waiting.count(False)], early[waiting.count(False) :]
    late = trace.record(call_p, [*residuals, *unknown_operands], {"program": later, "name": name})
    return merge(waiting, known, late)


def _call_transpose(cotangents: Tangents, *operands: MaybeLinear, program: Program, name: str) -> list[Array | None]:
    linear = tuple(isinstance(operand, ArrayType) for operand in operands)
    derived, reached = program.derived(transpose_program, linear, tuple(ct is not None for ct in cotangents))
    arrays = [value for value in (*operands, *cotangents) if isinstance(value, Array)]
    return spread(reached, call_p.bind(*arrays, program=derived, name=f"transpose({name})"))


def _call_batch(
    p: Primitive, operands: Sequence[Array], axes: BatchAxes, *, program: Program, name: str
) -> tuple[list[Array], BatchAxes]:
    derived, result_axes = program.derived(batch_program, batch_size(operands, axes), tuple(axes))
    return p.bind(*operands, program=derived, name=f"vmap({name})"), result_axes


call_p: Primitive = Primitive(
    "jit",
    infer=_call_type,
    evaluate=_call_value,
    jvp=_call_jvp,
    split=_call_split,
    transpose=_call_transpose,
    batch=_call_batch,
    expand=lambda *operands, program, name: interpret(program, operands),
    multiple_results=True,
)
