"""The passes in order, from a tensor program to a plan that any back end can render."""

from typing import NamedTuple

from keel._compiler.collapse import collapse_axes
from keel._compiler.fuse import fuse
from keel._compiler.inline import inline
from keel._compiler.memory import plan_memory
from keel._compiler.merge import merge_kernels
from keel._compiler.products import lower_products
from keel._compiler.simplify import simplify
from keel._core import loops
from keel._core.loops import Buffer, Kernel, Load, Step
from keel._core.program import Program, verify


class Plan(NamedTuple):
    inputs: list[Buffer]
    outputs: list[Buffer]
    steps: list[Step]
    offsets: dict[Buffer, int]
    """Where each temporary lies in the workspace."""
    workspace_bytes: int


def make_plan(program: Program) -> Plan:
    inputs, outputs, steps = fuse(verify(simplify(inline(program))))
    steps = lower_products(steps)
    steps = merge_kernels(steps, outputs)
    steps = list(map(collapse_axes, steps))
    return check_plan(Plan(inputs, outputs, steps, *plan_memory(steps, {*inputs, *outputs})))


def check_plan(plan: Plan) -> Plan:
    """Prove that every access is inside its buffer, and that nothing is read before it is written.

    A sound program gives a sound plan. This is the last guard between a fault in a rule and native code.
    """
    filled = set(plan.inputs)
    for step in plan.steps:
        loads = loops.loads(step)
        stores = [Load(s.buffer, s.index) for s in step.stores] if isinstance(step, Kernel) else [step.result]
        if not all(load.buffer in filled for load in loads):
            raise RuntimeError("keel's compiler planned a read of memory that nothing has written.")
        for access in (*loads, *stores):
            low, high = access.index.bounds()
            if low < 0 or high >= access.buffer.size:
                raise RuntimeError(
                    f"keel's compiler planned to touch elements {low} to {high} of {access.buffer.size}."
                )
        filled.update(loops.written(step))
    return plan
