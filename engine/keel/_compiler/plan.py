"""The passes in order, from a tensor program to a plan that a back end can render."""

import functools

from keel._compiler.bands import into_bands
from keel._compiler.collapse import collapse_axes
from keel._compiler.complexes import real_twins, split_complex
from keel._compiler.cuda import passes as cuda
from keel._compiler.fuse import fuse
from keel._compiler.inline import inline
from keel._compiler.machine import Cuda, Machine
from keel._compiler.memory import plan_memory
from keel._compiler.merge import merge_kernels
from keel._compiler.products import lower_products, pack_operands
from keel._compiler.reductions import in_memory_order, split_reductions
from keel._compiler.sharing import carry_in_place, drop_copies, reuse_donated
from keel._compiler.simplify import simplify
from keel._compiler.spreading import spread
from keel._compiler.transposes import turn_operands
from keel._core import loops
from keel._core.plans import Plan
from keel._core.primitive import host_data
from keel._core.program import Program, verify


def make_plan(
    program: Program, machine: Machine | Cuda, donated: tuple[int, ...] = (), shared: int = 0, carried: int = 0
) -> Plan:
    """Any output may take the place of a `donated` input.

    In the body of a loop, the first `shared` inputs are the same in every pass, and the first `carried` outputs take
    the place of the inputs that follow them.
    """
    flat, captured = inline(program)
    nested = functools.partial(_nested, machine)
    sources, outputs, steps = fuse(verify(simplify(flat)), nested, repeats_rows=isinstance(machine, Cuda))
    held, inputs = sources[: len(captured)], sources[len(captured) :]
    if isinstance(machine, Cuda):
        steps = cuda.lower(steps)
    else:
        steps = split_reductions(in_memory_order(lower_products(steps, machine)))
    steps = merge_kernels(steps, outputs)
    steps = drop_copies(steps, {*sources, *outputs})
    if carried:
        steps = carry_in_place(steps, inputs[shared : shared + carried], outputs[:carried])
        outputs[:carried] = inputs[shared : shared + carried]
    elif donated:
        steps, outputs = reuse_donated(steps, [inputs[position] for position in donated], outputs)
    if twins := real_twins([*sources, *outputs, *(buffer for step in steps for buffer in loops.written(step))]):
        held, inputs, outputs = ([twins.get(buffer, buffer) for buffer in group] for group in (held, inputs, outputs))
    steps = turn_operands([collapse_axes(split_complex(step, twins)) for step in steps])
    external, invariant = {*held, *inputs, *outputs}, set(inputs[:shared])
    if isinstance(machine, Cuda):
        bands = cuda.arrange(steps)
    else:
        steps = pack_operands(spread(steps, machine), invariant, machine)
        bands = into_bands(steps, external, invariant, machine)
    constants = {buffer: host_data(array) for buffer, array in zip(held, captured, strict=True)}
    return check_plan(Plan(inputs, outputs, constants, bands, *plan_memory(bands, external)))


def _nested(machine: Machine | Cuda, program: Program, carry: range) -> Plan:
    return program.derived(make_plan, machine, (), carry.start, len(carry))


def check_plan(plan: Plan) -> Plan:
    """Prove that every access is inside its buffer, and that nothing is read before it is written.

    A sound program gives a sound plan. This is the last guard between a fault in a rule and native code.
    """
    filled = {*plan.inputs, *plan.constants}
    for step in plan.steps:
        if not all(buffer in filled or not buffer.size for buffer in loops.read(step)):
            raise RuntimeError("keel's compiler planned a read of memory that nothing has written.")
        for access in (*loops.loads(step), *loops.targets(step)):
            low, high = access.index.bounds()
            if low < 0 or high >= access.buffer.size:
                raise RuntimeError(
                    f"keel's compiler planned to touch elements {low} to {high} of {access.buffer.size}."
                )
        filled.update(loops.written(step))
    return plan
