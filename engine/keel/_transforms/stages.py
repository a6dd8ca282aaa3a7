"""A traced function on its way to machine code, and the call of that code."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from keel._core.array import Array, HostArray, as_array, delete_each
from keel._core.device_array import delete_anywhere, run_donating
from keel._core.devices import CPU, Device, several
from keel._core.places import Place, memory_on, place_of
from keel._core.primitive import EAGER, current_trace, host_data, user_line
from keel._core.pytree import put_together, take_apart
from keel._core.types import ArrayType
from keel._primitives.call import call_p
from keel._primitives.nested import executable
from keel._transforms.placement import device_put
from keel._transforms.shapes import Traced, argument_type


def place_for(leaves: list[Any], name: str, device: Device | None) -> Place:
    """Where a jitted function runs. Its own `device` overrules its arguments."""
    if not several():
        return Place(CPU)
    return place_of(leaves, name) if device is None else Place(device, True)


def _run_at(place: Place, traced: Traced, leaves: list[Any], donated: tuple[int, ...]) -> list[Array]:
    device, offset = place.device, len(traced.captured)
    positions, given_up = tuple([offset + n for n in donated]), [leaves[n] for n in donated]
    compiled = executable(traced.program, positions, device=device)
    arrays = (as_array(x, copy=False) for x in traced.captured + leaves)
    if not device.is_cpu:
        memories = [memory_on(x, device) for x in arrays]
        return place.arrays(run_donating(compiled.run, memories, given_up, positions), compiled.result_types)
    data = [host_data(x) for x in arrays]
    delete_anywhere(given_up)
    return place.arrays(compiled.run(data), compiled.result_types)


def run(
    traced: Traced, leaves: list[Any], name: str, donated: tuple[int, ...] = (), device: Device | None = None
) -> Any:
    """Run a program on leaves that are known to have the types of its inputs. Those at `donated` are used up."""
    program, captured, result_tree = traced
    results: Iterable[Array]
    if current_trace() is not EAGER:
        operands = map(as_array, leaves) if device is None else device_put(leaves, device)
        results = call_p.bind(*captured, *operands, program=program, name=name)
        return put_together(result_tree.structure, iter(results if device is None else device_put(results, device)))
    if several():
        results = _run_at(place_for(leaves, name, device), traced, leaves, donated)
        return put_together(result_tree.structure, iter(results))
    # What `bind` would do, less the checks already made, and without copying NumPy arguments.
    data = [x.data if type(x) is HostArray else host_data(as_array(x, copy=False)) for x in captured + leaves]
    compiled = executable(program, tuple([len(captured) + n for n in donated]))
    delete_each([leaves[n] for n in donated])
    results = map(HostArray, compiled.run(data), compiled.result_types)
    return put_together(result_tree.structure, results)


class Target(NamedTuple):
    device: Device
    """What to compile for: where the arguments of `lower` would have run."""
    forced: Device | None
    """The `device` of `jit`."""


class Lowered:
    """A function traced for one signature."""

    def __init__(self, traced: Traced, structure: Any, name: str, donated: tuple[int, ...], target: Target) -> None:
        self._traced, self._structure, self._name, self._donated = traced, structure, name, donated
        self._target = target

    def as_text(self) -> str:
        """The tensor program."""
        return str(self._traced.program)

    def compile(self) -> Compiled:
        return Compiled(self._traced, self._structure, self._name, self._donated, self._target)

    def cost_analysis(self) -> dict[str, float]:
        return self.compile().cost_analysis()


class MemoryAnalysis(NamedTuple):
    argument_size_in_bytes: int
    output_size_in_bytes: int
    alias_size_in_bytes: int
    """The part of the results that lies in donated arguments."""
    temp_size_in_bytes: int


class Compiled:
    """Machine code for one signature. Call it with the arguments that are not static."""

    def __init__(self, traced: Traced, structure: Any, name: str, donated: tuple[int, ...], target: Target) -> None:
        self._traced, self._structure, self._name, self._donated = traced, structure, name, donated
        positions = tuple(len(traced.captured) + n for n in donated)
        self._executable, self._forced = executable(traced.program, positions, device=target.device), target.forced

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        leaves, types = self._operands(args, kwargs)
        call_p.infer(*types, program=self._traced.program, name=self._name)
        return run(self._traced, leaves, self._name, self._donated, self._forced)

    def _operands(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[list[Any], list[ArrayType]]:
        """The leaves, and the types of the captured arrays and of them."""
        leaves: list[Any] = []
        if take_apart((args, kwargs), leaves) != self._structure:
            raise TypeError(
                f"{user_line()}: {self._name} was compiled for arguments of another structure. Leave out static ones."
            )
        return leaves, [argument_type(value, self._name) for value in (*self._traced.captured, *leaves)]

    def as_text(self) -> str:
        """The kernels, as loops over buffers."""
        return str(self._executable.as_text())

    def cost_analysis(self) -> dict[str, float]:
        """The "flops", "transcendentals" and "bytes accessed" of one call, counted in its kernels.

        A branch counts its dearest side, `while_loop` one pass, and a host call its bytes alone.
        """
        counts = self._executable.cost()
        return {name: float(counts[name]) for name in ("flops", "transcendentals", "bytes accessed")}

    def memory_analysis(self) -> MemoryAnalysis:
        plan = self._executable.plan
        groups = plan.inputs[len(self._traced.captured) :], plan.outputs, set(plan.inputs) & set(plan.outputs)
        arguments, results, shared = (sum(buffer.nbytes for buffer in group) for group in groups)
        return MemoryAnalysis(arguments, results, shared, plan.workspace_bytes)

    @property
    def kernel_count(self) -> int:
        """How many kernels one call runs. A host call counts as one, and so does a whole loop or branch."""
        return len(self._executable.plan.bands)

    @property
    def workspace_bytes(self) -> int:
        """The memory that one call needs beside its arguments and results."""
        return int(self._executable.plan.workspace_bytes)
