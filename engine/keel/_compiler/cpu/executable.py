"""A compiled program."""

from collections.abc import Callable, Sequence

import numpy as np

from keel._compiler.cpu import native, pool
from keel._compiler.cpu.module import render
from keel._compiler.listing import listing
from keel._compiler.memory import ALIGNMENT
from keel._compiler.plan import make_plan
from keel._core.dtypes import SUPPORTED, DType, NDArray
from keel._core.program import Program
from keel._core.types import ArrayType, Shape


class Executable:
    """Calls share no mutable state, and release the interpreter lock, so threads may run one at the same time."""

    def __init__(self, program: Program) -> None:
        target = native.host()
        self.plan = make_plan(program)
        self.result_types = [output.type for output in program.outputs]
        self._function = native.NativeFunction(render(self.plan, target.lanes), target)
        workspace = ArrayType((self.plan.workspace_bytes + ALIGNMENT,), SUPPORTED["uint8"])
        self._allocations: list[tuple[Callable[[Shape, DType], NDArray], Shape, DType]] = [
            (pool.allocate if type.size * type.dtype.itemsize >= pool.POOLED_FROM else np.empty, type.shape, type.dtype)
            for type in (*self.result_types, workspace)
        ]

    def run(self, arguments: Sequence[NDArray]) -> list[NDArray]:
        """The caller has checked that the arguments have the shapes and dtypes of the program's inputs."""
        fresh = [allocate(shape, dtype) for allocate, shape, dtype in self._allocations]
        self._function.call((*map(np.ascontiguousarray, arguments), *fresh))
        return fresh[:-1]

    def as_text(self) -> str:
        return listing(self.plan)
