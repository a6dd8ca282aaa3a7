"""Transposition: running a linear program backwards."""

from collections.abc import Sequence

from keel._core.array import Array
from keel._core.program import Atom, Equation, Literal, Program
from keel._core.source import on_behalf_of, user_line
from keel._core.staging import stage_closed
from keel._core.types import ArrayType
from keel._transforms.masks import partition, spread


def backward(
    program: Program, arguments: Sequence[Array | None], cotangents: Sequence[Array | None]
) -> list[Array | None]:
    """The cotangent of each input, given those of the outputs. The program is linear in the arguments that are None."""
    known: dict[Atom, Array] = {
        variable: value for variable, value in zip(program.inputs, arguments, strict=True) if value is not None
    }

    def read(atom: Atom) -> Array | ArrayType:
        return atom.value if isinstance(atom, Literal) else known.get(atom, atom.type)

    linear = []
    for equation in program.equations:
        primitive, operands = equation.primitive, list(map(read, equation.operands))
        arrays = [operand for operand in operands if isinstance(operand, Array)]
        if len(arrays) == len(operands):
            computed = on_behalf_of(equation.line, primitive.bind, *arrays, **equation.params)
            known.update(zip(equation.results, primitive.listed(computed), strict=True))
        else:
            linear.append(equation)

    totals: dict[Atom, Array] = {}

    def accumulate(atoms: Sequence[Atom], shares: Sequence[Array | None]) -> None:
        for atom, share in zip(atoms, shares, strict=True):
            if share is not None and isinstance(read(atom), ArrayType):
                totals[atom] = totals[atom] + share if atom in totals else share

    def pull_back(equation: Equation) -> None:
        primitive, atoms, params, results = equation
        arrived = [totals.pop(result, None) for result in results]
        operands = list(map(read, atoms))
        if primitive.transpose is None or not primitive.is_linear([isinstance(x, ArrayType) for x in operands]):
            raise TypeError(
                f"{user_line()}: a derivative applies {primitive} to a tangent, but {primitive} is not linear in "
                "it. A rule may only add tangents, rearrange them, and multiply them by values made of primals."
            )
        accumulate(atoms, primitive.transpose(primitive.unlisted(arrived), *operands, **params))

    accumulate(program.outputs, cotangents)
    for equation in reversed(linear):
        if any(reached := [result in totals for result in equation.results]):
            # A loop would carry zeros for the other results, perhaps through something that has no transpose.
            trim = equation.primitive.trim
            on_behalf_of(equation.line, pull_back, trim(equation, reached, False) if trim else equation)
    return [totals.get(variable) for variable in program.inputs]


def transpose_program(
    program: Program, linear: tuple[bool, ...], seeded: tuple[bool, ...]
) -> tuple[Program, list[bool]]:
    """A program from (fixed inputs, cotangents of the seeded outputs) to cotangents, and which inputs get one."""
    fixed = partition(linear, [variable.type for variable in program.inputs])[0]
    seeds = partition(seeded, [output.type for output in program.outputs])[1]
    reached: list[bool] = []

    def transposed(*values: Array) -> list[Array]:
        arguments = spread([not flag for flag in linear], values[: len(fixed)])
        cotangents = backward(program, arguments, spread(seeded, values[len(fixed) :]))
        reached.extend(cotangent is not None for cotangent in cotangents)
        return [cotangent for cotangent in cotangents if cotangent is not None]

    return stage_closed(transposed, fixed + seeds, "transposition"), reached
