"""Running a keel export on any number of rows with a bounded number of compilations."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self, get_args

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError, RuntimeName
from modelyard.bundle.tensors import FREE, Arrays, DType, TensorError, TensorSpec
from modelyard.tables.wording import quote

BATCH_SIZES = (1, 8, 64, 512)
# A batch of wide rows, such as images, stops at a smaller size.
VALUES_AT_ONCE = 2**22
PROGRAM = "program.json"
WEIGHTS = "weights.safetensors"


class KeelProgram:
    """It runs on keel's default device. keel is imported only when a bundle is loaded.

    An export names none of its inputs, so they are `input`, or `input_0`, `input_1`… Its outputs are named alike,
    except that a dict gives its keys.
    """

    NAME: ClassVar[RuntimeName] = "keel"
    MEMBERS = (PROGRAM, WEIGHTS)
    skipped: Sequence[str] = ()

    def __init__(self, program: str, weights: bytes) -> None:
        import keel.export

        try:
            self._exported = keel.export.deserialize(program, weights)
        except keel.export.ExportError as error:
            raise BundleError(f"The bundle's program cannot be loaded: {quote(str(error), 300)}.") from error
        self.members = {PROGRAM: program.encode(), WEIGHTS: weights}
        width = sum(math.prod(spec.shape) for spec in self._exported.in_specs)
        self._sizes = [size for size in BATCH_SIZES if size == 1 or size * width <= VALUES_AT_ONCE]
        self._gives_one = hasattr(self._exported.out_specs, "dtype")

    @classmethod
    def from_members(cls, members: Mapping[str, bytes]) -> Self:
        return cls(members[PROGRAM].decode(errors="replace"), members[WEIGHTS])

    @cached_property
    def inputs(self) -> list[TensorSpec]:
        specs = self._exported.in_specs
        return [_spec(*named) for named in _leaves(specs if len(specs) > 1 else specs[0], "input")]

    @cached_property
    def outputs(self) -> list[TensorSpec]:
        return [_spec(*named) for named in _leaves(self._exported.out_specs, "")]

    @property
    def device(self) -> str:
        import keel

        return str(keel.default_backend())

    def warm_up(self, example: Arrays | None = None) -> None:
        for size in self._sizes:
            zeros = [np.zeros((size, *spec.shape[1:]), spec.numpy_dtype) for spec in self.inputs]
            # The first call compiles, and the second writes keel's quick way of calling.
            for _ in range(2):
                self.run_rows(zeros)

    def run(self, inputs: Arrays) -> Arrays:
        """`inputs` are in the order of `self.inputs`."""
        arrays = list(inputs.values())
        if len(arrays) > 1 and len({len(array) for array in arrays}) > 1:
            lengths = ", ".join(f"{quote(name)} has {len(array):,}" for name, array in inputs.items())
            raise TensorError(f"The inputs need the same number of rows, but {lengths}.")
        return {spec.name: array for spec, array in zip(self.outputs, self.run_rows(arrays), strict=True)}

    def run_rows(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        rows, most = len(arrays[0]), self._sizes[-1]
        if rows > most:
            parts = [self.run_rows([array[start : start + most] for array in arrays]) for start in range(0, rows, most)]
            return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
        if rows not in self._sizes:
            size = next(size for size in self._sizes if size >= rows)
            return [result[:rows] for result in self.run_rows([_padded(array, size) for array in arrays])]
        results = self._exported(*arrays)
        leaves = [results] if self._gives_one else [leaf for _, leaf in _leaves(results, "")]
        return [np.asarray(leaf, spec.numpy_dtype) for leaf, spec in zip(leaves, self.outputs, strict=True)]


def _padded(array: NDArray[Any], size: int) -> NDArray[Any]:
    """With copies of the first row, since a loop in the program might never end on a row of zeros."""
    padded = np.empty((size, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    padded[len(array) :] = array[0] if len(array) else 0
    return padded


def _leaves(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict):
        for key in sorted(tree):
            yield from _leaves(tree[key], f"{name}_{key}" if name else str(key))
    elif isinstance(tree, tuple | list):
        for place, branch in enumerate(tree):
            yield from _leaves(branch, f"{name or 'output'}_{place}")
    elif tree is not None:
        yield name or "output", tree


def _spec(name: str, row: Any) -> TensorSpec:
    dtype: Any = "float32" if row.dtype.name == "bfloat16" else row.dtype.name
    if dtype not in get_args(DType):
        raise BundleError(f"The program's {quote(name)} holds {dtype}, which no serving protocol carries.")
    return TensorSpec(name=name, dtype=dtype, shape=(FREE, *row.shape))
