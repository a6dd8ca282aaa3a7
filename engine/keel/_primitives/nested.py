"""What the primitives that hold programs have in common."""

import logging
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from keel._core import devices
from keel._core.array import Array
from keel._core.cache import Cache
from keel._core.config import config
from keel._core.devices import CPU, Device
from keel._core.dtypes import NDArray
from keel._core.places import Place, memory_on
from keel._core.primitive import Params, Primitive, user_line
from keel._core.program import Atom, Equation, Literal, Program, Var, programs_in
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.rules import BatchAxes, Tangents
from keel._transforms.masks import Mask, either

logger = logging.getLogger("keel")


def _compile(program: Program, donated: tuple[int, ...], device: Device, cpu_threads: int) -> Any:
    """`cpu_threads` is part of the key under which the program keeps the result."""
    if device is not CPU:
        return device.gpu.compile(program, donated)
    # Imported on first use: a process that only traces never loads LLVM.
    from keel._compiler.cpu.executable import Executable

    return Executable(program, donated)


def executable(
    program: Program, donated: tuple[int, ...] = (), *, name: str | None = None, device: Device = CPU
) -> Any:
    """The program's machine code. `name` is for the log, where `jit` has not explained the compilation already."""
    key = (donated, CPU, config.cpu_threads) if device.is_cpu else (donated, device, 0)
    if name is not None and config.log_compiles and not program.has_derived(_compile, *key):
        types = ", ".join(map(str, program.input_types))
        logger.warning("%s: compiling %s, because it has not run in this form on (%s).", user_line(), name, types)
    return program.derived(_compile, *key)


def run_on_gpu(program: Program, operands: Sequence[Array], name: str) -> list[Array]:
    """For an `on_gpu` rule: run a program's machine code on the default device."""
    device = devices.default()
    compiled = executable(program, name=name, device=device)
    return Place(device).arrays(compiled.run([memory_on(x, device) for x in operands]), compiled.result_types)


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


def fingerprint(program: Program) -> Hashable:
    """Equal for programs that compute the same in the same way."""
    numbers = {variable: n for n, variable in enumerate(program.inputs)}

    def of_atom(atom: Atom) -> Hashable:
        return (atom.type, atom.value.data.tobytes()) if isinstance(atom, Literal) else numbers[atom]

    def of_parameters(params: Params) -> Hashable:
        # A custom derivative is made anew at each trace, and has no bearing on the values.
        plain = [item for item in params.items() if item[0] != "rule" and not any(programs_in(dict([item])))]
        return tuple(plain), tuple(map(fingerprint, programs_in(params)))

    steps = []
    for primitive, operands, params, results in program.equations:
        steps.append((primitive, tuple(map(of_atom, operands)), of_parameters(params)))
        numbers.update(zip(results, range(len(numbers), len(numbers) + len(results)), strict=True))
    return tuple(program.input_types), tuple(steps), tuple(map(of_atom, program.outputs))


LOOPS: Cache[Program] = Cache()
EAGER_ROUTINES: Cache[Any] = Cache()
"""How each eager operation that a GPU has seen is run."""


def alone(primitive: Primitive, types: Sequence[ArrayType], params: Params) -> Program:
    """The program of one primitive."""
    inputs = tuple(map(Var, types))
    results = tuple(map(Var, primitive.listed(primitive.infer(*types, **params))))
    return Program(inputs, (Equation(primitive, inputs, params, results),), results)


def _known_loop(primitive: Primitive, types: Sequence[ArrayType], params: Params) -> Program:
    """The body of a loop outside `jit` is traced at each call, so its machine code is found again by content."""
    program = alone(primitive, types, params)
    key = fingerprint(program)
    if (known := LOOPS.get(key)) is None:
        LOOPS.put(key, program, config.jit_cache_size)
    return known or program


def run_compiled(primitive: Primitive, data: Sequence[NDArray], params: Params) -> list[NDArray]:
    """Evaluate a loop outside `jit`."""
    program = _known_loop(primitive, [ArrayType(x.shape, x.dtype) for x in data], params)
    results: list[NDArray] = executable(program, name=f"a {primitive} loop").run(list(data))
    return results


def loop_on_gpu(primitive: Primitive, operands: Sequence[Array], params: Params) -> list[Array]:
    return run_on_gpu(_known_loop(primitive, [x.type for x in operands], params), operands, f"a {primitive} loop")
