"""`pmap` inside `pmap`, as one program on a grid of devices that has an axis for each level.

Every device of a row runs the outer function on that row's slice. At an inner `pmap` it goes on with its own part
alone, and the row then gathers the results. This is done last, so transformations see two ordinary calls.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from keel import lax
from keel._core.array import Array
from keel._core.devices import Device
from keel._core.primitive import Params, Primitive, user_line
from keel._core.program import Program, interpret, programs_in
from keel._core.sharded_array import Part
from keel._core.staging import stage_closed
from keel._parallel.member import Member, Seat, members
from keel._primitives import views
from keel._primitives.collectives import all_gather_p, axis_index_p


@dataclass(frozen=True)
class _Level:
    """The name of an inner axis. The user's may be missing, repeat an outer one, or differ between two calls."""

    depth: int

    def __str__(self) -> str:
        return f"level {self.depth}"


def inner_shape(program: Program) -> tuple[int, ...]:
    """The sizes of the axes of the `pmap`s in a program, from the outermost one inwards."""
    shapes: list[tuple[int, ...]] = [()]
    for _, _, params, _ in program.equations:
        own = (params["device_group"].size,) if "device_group" in params else ()
        shapes += [own + held.derived(inner_shape) for held in programs_in(params)]
    return max(shapes, key=len)


def _flattened(program: Program, shape: tuple[int, ...], inner_names: tuple[Hashable, ...] = ()) -> Program:
    """One device's program, for a place inside the inner `pmap`s that have these names."""
    levels = {name: _Level(depth) for depth, name in enumerate(inner_names, 1)}

    def inlined(
        *operands: Array, program: Program, device_group: Any, in_axes: Any, out_axes: Any, name: str
    ) -> list[Array]:
        level, size = _Level(len(inner_names) + 1), device_group.size
        if shape[level.depth :][:1] != (size,):
            raise ValueError(
                f"{user_line()}: {name} maps an axis of size {size}, but the pmap around it has arranged its devices "
                f"as {' × '.join(map(str, shape))}. The pmaps of one level must have one size; make the others vmaps."
            )
        index = axis_index_p(axis_name=level)
        pairs = zip(operands, in_axes, strict=True)
        own = [x if at is None else lax.dynamic_index_in_dim(x, index, at, keepdims=False) for x, at in pairs]
        results = interpret(program.derived(_flattened, shape, (*inner_names, device_group.axis_name)), own)
        stacks = [all_gather_p(result, axis_name=level, size=size) for result in results]
        return [views.move_axis(stack, 0, at) for stack, at in zip(stacks, out_axes, strict=True)]

    def apply(primitive: Primitive, *operands: Array, **params: Any) -> Any:
        if "device_group" in params:
            return inlined(*operands, **params)
        changed: Params = {}
        for key, value in params.items():
            if held := [each.derived(_flattened, shape, inner_names) for each in programs_in({key: value})]:
                changed[key] = held[0] if isinstance(value, Program) else tuple(held)
            elif key == "axis_name":
                changed[key] = levels.get(value, value)
        return primitive.bind(*operands, **params | changed)

    return stage_closed(lambda *xs: interpret(program, xs, apply), program.input_types, program.name)


class Grid(NamedTuple):
    devices: tuple[Device, ...]
    """In row-major order."""
    shape: tuple[int, ...]

    @property
    def width(self) -> int:
        """How many devices share a slice of the outer axis. The first of them holds its operands and results."""
        return math.prod(self.shape[1:])

    def flattened(self, program: Program) -> Program:
        return program.derived(_flattened, self.shape)

    def seats(self, axis_name: Hashable) -> Sequence[Seat]:
        """Every line of the grid is a group of its own."""
        seats: list[dict[Hashable, Member]] = [{} for _ in self.devices]
        numbers = np.arange(len(self.devices)).reshape(self.shape)
        for depth, size in enumerate(self.shape):
            for line in np.moveaxis(numbers, depth, -1).reshape(-1, size).tolist():
                for n, member in zip(line, members([self.devices[n] for n in line], local=True), strict=True):
                    seats[n][_Level(depth) if depth else axis_name] = member
        return seats

    def spread(self, rows: Sequence[list[Part]]) -> list[list[Part]]:
        """Each device's arguments, from those of the first device of each row."""
        return [
            [x if device.is_cpu or n % self.width == 0 else device.gpu.copy_from(x) for x in rows[n // self.width]]
            for n, device in enumerate(self.devices)
        ]
