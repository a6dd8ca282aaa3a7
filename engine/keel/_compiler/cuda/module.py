"""A whole program as CUDA source and the commands that run it."""

import functools
from pathlib import Path

from keel._compiler.cuda.commands import ALIGNMENT, Command, Launch, Module
from keel._compiler.cuda.kernels import render_kernel
from keel._compiler.cuda.products import gemm_of
from keel._compiler.cuda.transposition import render_transposition
from keel._compiler.machine import Cuda
from keel._compiler.plan import make_plan
from keel._core.loops import Buffer, Call, Kernel, Product, Step
from keel._core.plans import Band, Plan
from keel._core.program import Program


@functools.cache
def prelude() -> str:
    return Path(__file__).with_name("prelude.cuh").read_text(encoding="ascii")


def lower(program: Program, donated: tuple[int, ...] = ()) -> Module:
    outermost = make_plan(program, Cuda(), donated)
    names: dict[str, str] = {}  # By text, so that a network's layers share their code.
    commands: dict[Plan, list[tuple[Band, Command]]] = {}

    def command(plan: Plan, step: Step) -> Command:
        def is_aligned(buffer: Buffer) -> bool:
            # What a nested plan is given may be any row of a sequence.
            return plan is outermost or buffer in plan.offsets or not buffer.nbytes % ALIGNMENT

        if isinstance(step, Call):
            for nested in step.action.plans:
                visit(nested)
            return step
        if isinstance(step, Product):
            return gemm_of(step)
        text, blocks, threads, buffers = (
            render_kernel(step, is_aligned) if isinstance(step, Kernel) else render_transposition(step)
        )
        return Launch(names.setdefault(text, f"kernel{len(names)}"), blocks, threads, buffers)

    def visit(plan: Plan) -> None:
        if plan not in commands:
            commands[plan] = [(band, command(plan, step)) for band in plan.bands for step in band.steps]

    visit(outermost)
    source = "\n\n".join([prelude(), *(text.replace("{name}", name) for text, name in names.items())])
    return Module(outermost, source, list(names.values()), commands)
