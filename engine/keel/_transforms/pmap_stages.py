"""A `pmap` that has been traced for one signature, and the call of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from keel._core.array import Array, as_array
from keel._core.primitive import EAGER, Params, current_trace
from keel._core.pytree import PyTreeDef, put_together
from keel._primitives.pmap import pmap_p, run_on_devices
from keel._transforms.shapes import Traced
from keel._transforms.stages import Compiled


class Call(NamedTuple):
    """All that a call needs besides its arrays."""

    params: Params
    captured: list[Array]
    donated: tuple[int, ...]
    """Positions among the operands: the captured arrays, and then the leaves."""
    shared: tuple[int, ...]
    """The results whose `out_axes` is None."""
    result_tree: PyTreeDef

    def run(self, leaves: Sequence[Any]) -> Any:
        """The leaves are known to fit."""
        if current_trace() is EAGER:
            unlogged: Params = {**self.params, "name": None}  # Tracing has explained the compilation.
            results = run_on_devices([*self.captured, *leaves], self.donated, **unlogged)
        else:
            results = pmap_p.bind(*self.captured, *map(as_array, leaves), **self.params)
        for n in self.shared:
            results[n] = results[n][0]
        return put_together(self.result_tree.structure, iter(results))


class CompiledPmap(Compiled):
    """Its listing, costs and memory are those of one device."""

    def __init__(self, call: Call, structure: Any) -> None:
        self._call, self._structure, self._name = call, structure, call.params["name"]
        self._traced = Traced(call.params["program"], call.captured, call.result_tree)
        self._executable = call.params["device_group"].compiled(self._traced.program, call.donated)[0]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        leaves, types = self._operands(args, kwargs)
        pmap_p.infer(*types, **self._call.params)
        return self._call.run(leaves)


class LoweredPmap:
    def __init__(self, call: Call, structure: Any) -> None:
        self._call, self._structure = call, structure

    def as_text(self) -> str:
        """One device's tensor program."""
        return str(self._call.params["program"])

    def compile(self) -> CompiledPmap:
        return CompiledPmap(self._call, self._structure)

    def cost_analysis(self) -> dict[str, float]:
        return self.compile().cost_analysis()
