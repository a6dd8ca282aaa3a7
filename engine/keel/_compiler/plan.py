"""The passes in order, from a tensor program to a plan that any back end can render."""

from keel._compiler.collapse import collapse_axes
from keel._compiler.complexes import real_twins, split_complex
from keel._compiler.fuse import fuse
from keel._compiler.inline import inline
from keel._compiler.memory import plan_memory
from keel._compiler.merge import merge_kernels
from keel._compiler.products import lower_products
from keel._compiler.sharing import carry_in_place, drop_copies, reuse_donated
from keel._compiler.simplify import simplify
from keel._core import loops
from keel._core.loops import Kernel, Load, Product
from keel._core.plans import Plan
from keel._core.primitive import host_data
from keel._core.program import Program, verify


def make_plan(program: Program, carry: range = range(0), donated: tuple[int, ...] = ()) -> Plan:
    """The first outputs take the place of the inputs at `carry`. Any output may take that of a `donated` one."""
    flat, captured = inline(program)
    sources, outputs, steps = fuse(verify(simplify(flat)), _nested)
    held, inputs = sources[: len(captured)], sources[len(captured) :]
    steps = lower_products(steps)
    steps = merge_kernels(steps, outputs)
    steps = drop_copies(steps, {*sources, *outputs})
    if carry:
        steps = carry_in_place(steps, inputs[carry.start : carry.stop], outputs[: len(carry)])
        outputs[: len(carry)] = inputs[carry.start : carry.stop]
    elif donated:
        steps, outputs = reuse_donated(steps, [inputs[position] for position in donated], outputs)
    if twins := real_twins([*sources, *outputs, *(buffer for step in steps for buffer in loops.written(step))]):
        held, inputs, outputs = ([twins.get(buffer, buffer) for buffer in group] for group in (held, inputs, outputs))
    steps = [collapse_axes(split_complex(step, twins)) for step in steps]
    constants = {buffer: host_data(array) for buffer, array in zip(held, captured, strict=True)}
    return check_plan(Plan(inputs, outputs, constants, steps, *plan_memory(steps, {*held, *inputs, *outputs})))


def _nested(program: Program, carry: range) -> Plan:
    return program.derived(make_plan, carry)


def check_plan(plan: Plan) -> Plan:
    """Prove that every access is inside its buffer, and that nothing is read before it is written.

    A sound program gives a sound plan. This is the last guard between a fault in a rule and native code.
    """
    filled = {*plan.inputs, *plan.constants}
    for step in plan.steps:
        if not all(buffer in filled or not buffer.size for buffer in loops.read(step)):
            raise RuntimeError("keel's compiler planned a read of memory that nothing has written.")
        accesses = loops.loads(step)
        if isinstance(step, Kernel):
            accesses += [Load(store.buffer, store.index) for store in step.stores]
        elif isinstance(step, Product):
            accesses.append(step.result)
        for access in accesses:
            low, high = access.index.bounds()
            if low < 0 or high >= access.buffer.size:
                raise RuntimeError(
                    f"keel's compiler planned to touch elements {low} to {high} of {access.buffer.size}."
                )
        filled.update(loops.written(step))
    return plan
