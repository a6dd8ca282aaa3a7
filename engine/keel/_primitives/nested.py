"""What the primitives that hold programs have in common."""

import logging
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from keel._core.array import Array
from keel._core.cache import Cache
from keel._core.config import config
from keel._core.dtypes import NDArray
from keel._core.primitive import Params, Primitive, user_line
from keel._core.program import Atom, Equation, Literal, Program, Var, programs_in
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.rules import BatchAxes, Tangents
from keel._transforms.masks import Mask, either

if TYPE_CHECKING:
    from keel._compiler.cpu.executable import Executable


logger = logging.getLogger("keel")


def _compile(program: Program, donated: tuple[int, ...], cpu_threads: int) -> "Executable":
    """`cpu_threads` is part of the key under which the program keeps the result."""
    # Imported on first use: a process that only traces never loads LLVM.
    from keel._compiler.cpu.executable import Executable

    return Executable(program, donated)


def executable(program: Program, donated: tuple[int, ...] = (), *, name: str | None = None) -> "Executable":
    """The program's machine code. `name` is for the log, where `jit` has not explained the compilation already."""
    if name is not None and config.log_compiles and not program.has_derived(_compile, donated, config.cpu_threads):
        types = ", ".join(map(str, program.input_types))
        logger.warning("%s: compiling %s, because it has not run in this form on (%s).", user_line(), name, types)
    return program.derived(_compile, donated, config.cpu_threads)


def check_types(what: str, expected: Sequence[ArrayType], found: Sequence[ArrayType]) -> None:
    if len(found) != len(expected) or not all(map(ArrayType.matches, found, expected)):
        wanted, given = (", ".join(map(str, group)) for group in (expected, found))
        raise TypeError(f"{what} ({wanted}), but got ({given}).")


def settled(carry: Sequence[bool], after_a_pass: Callable[[Mask], Sequence[bool]]) -> Mask:
    """Which parts of a loop's carry have a property, such as a tangent, that can spread from one to another."""
    mask = tuple(carry)
    while (grown := either(mask, after_a_pass(mask)[: len(mask)])) != mask:
        mask = grown
    return mask


def with_zeros(mask: Sequence[bool], types: Sequence[ArrayType], tangents: Tangents) -> list[Array]:
    """The tangents where the mask is true, with zeros spelled out."""
    triples = zip(mask, types, tangents, strict=True)
    return [views.full(type, 0) if tangent is None else tangent for wanted, type, tangent in triples if wanted]


def in_front(mask: Sequence[bool], arrays: Sequence[Array], axes: BatchAxes, size: int) -> list[Array]:
    """The arrays, with a leading batch axis where the mask is true."""
    return [
        views.place_batch(x, axis, size) if wanted else x for wanted, x, axis in zip(mask, arrays, axes, strict=True)
    ]


def front_axes(mask: Sequence[bool]) -> tuple[int | None, ...]:
    return tuple(0 if batched else None for batched in mask)


def _fingerprint(program: Program) -> Hashable:
    """Equal for programs that compute the same in the same way."""
    numbers = {variable: n for n, variable in enumerate(program.inputs)}

    def of_atom(atom: Atom) -> Hashable:
        return (atom.type, atom.value.data.tobytes()) if isinstance(atom, Literal) else numbers[atom]

    def of_parameters(params: Params) -> Hashable:
        # A custom derivative is made anew at each trace, and has no bearing on the values.
        plain = [item for item in params.items() if item[0] != "rule" and not any(programs_in(dict([item])))]
        return tuple(plain), tuple(map(_fingerprint, programs_in(params)))

    steps = []
    for primitive, operands, params, results in program.equations:
        steps.append((primitive, tuple(map(of_atom, operands)), of_parameters(params)))
        numbers.update(zip(results, range(len(numbers), len(numbers) + len(results)), strict=True))
    return tuple(program.input_types), tuple(steps), tuple(map(of_atom, program.outputs))


LOOPS: Cache[Program] = Cache()


def run_compiled(primitive: Primitive, data: Sequence[NDArray], params: dict[str, Any]) -> list[NDArray]:
    """Evaluate a loop outside `jit`. Its body is traced at each call, so machine code is found again by content."""
    inputs = tuple(Var(ArrayType(x.shape, x.dtype)) for x in data)
    results = tuple(map(Var, primitive.infer(*[variable.type for variable in inputs], **params)))
    program = Program(inputs, (Equation(primitive, inputs, params, results),), results)
    key = _fingerprint(program)
    if (known := LOOPS.get(key)) is None:
        LOOPS.put(key, program, config.jit_cache_size)
    return executable(known or program, name=f"a {primitive} loop").run(list(data))
