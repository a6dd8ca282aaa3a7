"""A program compiled for one GPU."""

import sys
from collections import Counter
from collections.abc import Sequence

from keel._compiler.cost import cost
from keel._compiler.cuda.commands import ALIGNMENT, Module
from keel._compiler.listing import listing
from keel._core import recording
from keel._core.program import Program
from keel._cuda import blas, graphs, transfers
from keel._cuda.context import Context
from keel._cuda.memory import Memory
from keel._cuda.profiled import Profiled
from keel._cuda.walker import Code, Walker, launches
from keel.errors import OutOfMemoryError


def _references(items: Sequence[object], position: int) -> int:
    return sys.getrefcount(items[position])


_ALONE = _references([object()], 0)


class Executable:
    """Any number of threads may run it at once, and a callback in it may run it again."""

    def __init__(self, context: Context, program: Program, module: Module) -> None:
        self._gpu, self.plan = context.gpu, module.plan
        self.result_types = [output.type for output in program.outputs]
        positions = {buffer: position for position, buffer in enumerate(self.plan.inputs)}
        self.overwritten = {n: positions[buffer] for n, buffer in enumerate(self.plan.outputs) if buffer in positions}
        """For each result that is computed in a donated argument, the position of that argument."""
        self._input_bytes = [buffer.nbytes for buffer in self.plan.inputs]
        self._output_bytes = [buffer.nbytes for buffer in self.plan.outputs]
        constants = {b: transfers.upload(context, x) for plan in module.commands for b, x in plan.constants.items()}
        for buffer, memory in constants.items():
            memory.check(self._gpu, buffer.nbytes)
        kernels = context.load(module.source, module.kernels, self) if module.kernels else {}
        self._code = Code(module, kernels, constants)
        self._idle: dict[bool, list[Walker]] = {False: [], True: []}
        count, cuts = launches(module, self.plan) or (0, 0)
        # Each collective cuts the graph, and the next part is a launch of its own.
        is_worthwhile = graphs.FEWEST_LAUNCHES + cuts <= count <= graphs.MOST_LAUNCHES
        self._replayer = graphs.Replayer(context, self._code, count - cuts) if is_worthwhile else None
        self._profiled = Profiled(program, self._code)

    def run(self, arguments: list[Memory]) -> list[Memory]:
        """Queue the work. It waits for the GPU only where the host has to choose a branch or to compute something.

        A donated argument is overwritten if `arguments` alone holds it, and may be replaced in that list.
        """
        context = self._gpu.context
        if len(arguments) != len(self._input_bytes):
            raise TypeError(f"The compiled function takes {len(self._input_bytes)} arrays, but got {len(arguments)}.")
        with context.card.current():
            context.tidy()
            addresses = list(map(context.use, arguments, self._input_bytes))
            if any(address % ALIGNMENT for address in addresses):
                raise ValueError(f"An array on a GPU must start at a multiple of {ALIGNMENT} bytes.")
            for position in self.overwritten.values():
                if _references(arguments, position) != _ALONE or arguments[position].shared:
                    arguments[position] = transfers.duplicate(context, addresses[position], self._input_bytes[position])
                    addresses[position] = arguments[position].address
            new, overwritten = context.allocator.new, self.overwritten
            results = [
                arguments[overwritten[n]] if n in overwritten else new(nbytes)
                for n, nbytes in enumerate(self._output_bytes)
            ]
            addresses += [result.address for result in results]
            for result in results:
                result.ready = None
            self._queue(context, addresses)
            ready = context.card.mark(context.main)
        for result in results:
            result.ready = ready
        return results

    def _queue(self, context: Context, addresses: Sequence[int]) -> None:
        tf32, profile = blas.allows_tf32(), recording.active
        if profile is None and self._replayer is not None and self._replayer.replayed(addresses, tf32):
            return
        workspace = context.allocator.workspace(self.plan.workspace_bytes)
        idle = self._idle[tf32]
        try:
            walker = idle.pop()
        except IndexError:
            walker = None
        walker = walker or Walker(context, self._code, context.main, tf32)
        try:
            if profile is None:
                walker.run(addresses, workspace.address)
            else:
                self._profiled.call(context, profile, addresses, workspace.address, tf32)
        except OutOfMemoryError as error:
            error.used_up_arguments = bool(self.overwritten)
            raise
        idle.append(walker)

    def cost(self) -> Counter[str]:
        return cost(self.plan)

    def as_text(self) -> str:
        return listing(self.plan)
