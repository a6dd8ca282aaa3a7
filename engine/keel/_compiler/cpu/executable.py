"""A compiled program."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from keel._compiler.cost import cost
from keel._compiler.cpu import kernels, native, pool
from keel._compiler.cpu.host import Frame
from keel._compiler.cpu.module import render
from keel._compiler.listing import listing
from keel._compiler.memory import ALIGNMENT
from keel._compiler.plan import make_plan
from keel._core.dtypes import UINT8, DType, NDArray
from keel._core.program import Program
from keel._core.types import ArrayType, Shape


def _references(arrays: Sequence[NDArray], position: int) -> tuple[int, int]:
    data = arrays[position]
    return sys.getrefcount(data), sys.getrefcount(data.base)


_UNSHARED = _references([np.empty(2)[:1]], 0)


def _can_be_overwritten(arguments: Sequence[NDArray], position: int) -> bool:
    """Whether nothing but `arguments` can reach this memory: no view, no other array, no other library."""
    own, of_base = _references(arguments, position)
    data = arguments[position]
    if own != _UNSHARED[0] or not (data.flags.c_contiguous and data.flags.writeable):
        return False
    if data.base is not None and (of_base != _UNSHARED[1] or not pool.owns_its_memory(data.base)):
        return False
    return data.nbytes < kernels.STREAMED_FROM or not data.ctypes.data % ALIGNMENT


class Executable:
    """Calls share no mutable state, and release the interpreter lock, so threads may run one at the same time."""

    def __init__(self, program: Program, donated: tuple[int, ...] = ()) -> None:
        target = native.host()
        self.plan = make_plan(program, donated=donated)
        self.result_types = [output.type for output in program.outputs]
        module = render(self.plan, target.lanes)
        self._function = native.NativeFunction(module, target)
        self._constants, self._calls = module.constants, module.calls
        positions = {buffer: position for position, buffer in enumerate(self.plan.inputs)}
        self.overwritten = {n: positions[buffer] for n, buffer in enumerate(self.plan.outputs) if buffer in positions}
        """For each result that is computed in a donated argument, the position of that argument."""
        workspace = ArrayType((self.plan.workspace_bytes + ALIGNMENT,), UINT8)
        self._allocations: list[tuple[Callable[[Shape, DType], NDArray], Shape, DType]] = [
            (pool.allocate if type.size * type.dtype.itemsize >= pool.POOLED_FROM else np.empty, type.shape, type.dtype)
            for type in (*self.result_types, workspace)
        ]

    def run(self, arguments: Sequence[NDArray]) -> list[NDArray]:
        """The caller has checked that the arguments have the shapes and dtypes of the program's inputs."""
        return self._call(arguments, [allocate(shape, dtype) for allocate, shape, dtype in self._allocations])

    def run_over(self, arguments: Sequence[NDArray]) -> list[NDArray]:
        """`run` with donation. An argument that something else can still see is copied, and the copy overwritten."""
        fresh = []
        for n, (allocate, shape, dtype) in enumerate(self._allocations):
            position = self.overwritten.get(n)
            if position is not None and _can_be_overwritten(arguments, position):
                fresh.append(arguments[position].reshape(shape))
            else:
                fresh.append(allocate(shape, dtype))
                if position is not None:
                    fresh[-1].reshape(arguments[position].shape)[...] = arguments[position]
        return self._call(arguments, fresh)

    def _call(self, arguments: Sequence[NDArray], fresh: list[NDArray]) -> list[NDArray]:
        frame = Frame(self._calls) if self._calls else None
        if not self._function.call((*map(np.ascontiguousarray, arguments), *fresh, *self._constants, frame)):
            assert frame is not None
            raise frame.failure()
        return fresh[:-1]

    def cost(self) -> Counter[str]:
        return cost(self.plan)

    def as_text(self) -> str:
        return listing(self.plan)
