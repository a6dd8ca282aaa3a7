"""A function of one row with its weights, which runs on batches of any size."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, from_numpy
from keel._core.files import PathLike
from keel._core.primitive import Tracer
from keel._core.program import Program, interpret
from keel._core.types import ShapeDtypeStruct
from keel._primitives.elementwise import convert
from keel._transforms.batching import vmap
from keel._transforms.flat import check_callable, name_of
from keel._transforms.jit import jit
from keel._transforms.placement import device_put
from keel._transforms.shapes import Traced, trace_function
from keel.export._archive import read_archive, write_archive
from keel.export._reading import read
from keel.export._schema import ExportError
from keel.export._storable import storable
from keel.export._writing import write


class Exported:
    """Made by `export`, `load` or `deserialize`.

    `in_specs` is a tuple with the shape and dtype of one row of each input. `out_specs` gives the same for the
    results, in the structure that the function returned.
    """

    def __init__(self, traced: Traced) -> None:
        self._traced = traced
        # The code for every number of rows shares one copy on the default device.
        program, weights, result_tree = traced.program, device_put(traced.captured), traced.result_tree
        self.in_specs = tuple(ShapeDtypeStruct(v.type.shape, v.type.dtype) for v in program.inputs[len(weights) :])
        self.out_specs: Any = traced.result_specs()

        def exported(*rows: Array) -> Any:
            return result_tree.unflatten(interpret(program, [*weights, *rows]))

        self._batched = jit(vmap(exported))

    def __call__(self, *batched_arrays: Any) -> Any:
        """The results for each row. Every input has a first axis of rows; each new number of rows compiles once."""
        if len(batched_arrays) != len(self.in_specs):
            raise TypeError(f"The exported function takes {len(self.in_specs)} arrays, but got {len(batched_arrays)}.")
        return self._batched(*map(_checked, range(len(self.in_specs)), batched_arrays, self.in_specs))

    def serialize(self) -> tuple[str, bytes]:
        """The program as JSON, and the weights as safetensors."""
        return write(self._traced)

    def save(self, path: PathLike) -> None:
        """Write both to one file, atomically."""
        write_archive(path, *self.serialize())


def _checked(position: int, value: Any, spec: ShapeDtypeStruct) -> Array:
    if type(value) is np.ndarray and value.dtype == spec.dtype and value.ndim and value.shape[1:] == spec.shape:
        return from_numpy(value.copy())
    batch = value if isinstance(value, Array) else np.asarray(value)
    if not batch.ndim or batch.shape[1:] != spec.shape:
        wanted = ", ".join(map(str, ("rows", *spec.shape)))
        raise ValueError(f"Input {position} of the exported function must have shape ({wanted}), not {batch.shape}.")
    given, held = (dtypes.FLOAT32 if dtype in dtypes.HALVES else dtype for dtype in (batch.dtype, spec.dtype))
    if not np.can_cast(given, held, "same_kind") and not {given.kind, held.kind} <= set("iu"):
        raise TypeError(f"Input {position} of the exported function must hold {spec.dtype}, not {batch.dtype}.")
    if dtypes.kind(spec.dtype) in "iu" and not np.can_cast(batch.dtype, spec.dtype) and not isinstance(batch, Tracer):
        limits, values = np.iinfo(spec.dtype), np.asarray(batch)
        if values.size and not limits.min <= int(values.min()) <= int(values.max()) <= limits.max:
            raise ValueError(f"Input {position} of the exported function has integers that {spec.dtype} cannot hold.")
    return convert(batch, spec.dtype) if isinstance(batch, Array) else from_numpy(batch.astype(spec.dtype))


def export(fn: Callable[..., Any], *row_specs: ShapeDtypeStruct) -> Exported:
    """Trace `fn` for one row of each input. The arrays that it closes over and uses become the weights."""
    check_callable(fn, "export")
    if not row_specs or not all(isinstance(spec, ShapeDtypeStruct) for spec in row_specs):
        raise TypeError("export takes a function and a keel.ShapeDtypeStruct for one row of each of its inputs.")
    program, captured, result_tree = trace_function(fn, row_specs, f"export({name_of(fn)})")
    if any(isinstance(array, Tracer) for array in captured):
        raise ExportError("The function closes over traced values. Call export outside jit, grad and vmap.")
    program, constants = storable(program)
    captured = constants + captured
    used = {*program.outputs, *(atom for equation in program.equations for atom in equation.operands)}
    weights = {variable: array for variable, array in zip(program.inputs, captured, strict=False) if variable in used}
    program = Program((*weights, *program.inputs[len(captured) :]), program.equations, program.outputs)
    # Going through the stored form means that what is saved is sure to load, and to compute what this does.
    return deserialize(*write(Traced(program, list(weights.values()), result_tree)))


def deserialize(program: str | bytes, weights: bytes) -> Exported:
    """Load what `Exported.serialize` gave. It runs no code from them, and raises `ExportError` if they are unsound."""
    if not isinstance(program, str | bytes) or not isinstance(weights, bytes | bytearray | memoryview):
        found = f"{type(program).__name__} and {type(weights).__name__}"
        raise TypeError(f"deserialize takes the program's text and then the weights' bytes, but got {found}.")
    return Exported(read(program, bytes(weights)))


def load(path: PathLike) -> Exported:
    """Read what `Exported.save` wrote, as safely as `deserialize` does."""
    return deserialize(*read_archive(path))
