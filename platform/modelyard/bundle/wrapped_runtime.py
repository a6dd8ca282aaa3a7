"""An imported program behind preprocessing: its inputs are filled in turn with the features of a row."""

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError
from modelyard.bundle.tensor_model import TensorProgram, check_program
from modelyard.bundle.tensors import FREE, Arrays, Tensors, checked


class WrappedRuntime:
    """Gives the output that `tensors.scores` names, or else the first, flat."""

    def __init__(self, program: TensorProgram, tensors: Tensors) -> None:
        check_program(program, tensors)
        if not all(spec.shape and spec.row_size and spec.dtype != "bytes" for spec in tensors.inputs):
            raise BundleError("The bundle's program does not take rows of numbers.")
        self.NAME, self.members = program.NAME, program.members
        self._program, self._inputs = program, tensors.inputs
        name = tensors.scores.output if tensors.scores else tensors.outputs[0].name
        self._output = next(spec for spec in tensors.outputs if spec.name == name)
        first = tensors.inputs[0].shape[0]
        # How many rows each call must have, if it matters.
        self._rows = None if tensors.batchable else 1 if first == FREE else max(first, 1)

    @property
    def device(self) -> str:
        return self._program.device

    def check_shapes(self, features: int, outputs: int) -> None:
        if sum(spec.row_size or 0 for spec in self._inputs) != features:
            raise BundleError(f"The bundle's program does not take the {features:,} features it is given.")
        if self._output.row_size not in (outputs, 1 if outputs == 2 else outputs):
            raise BundleError(f"The bundle's program does not give the {outputs:,} outputs that its manifest needs.")

    def warm_up(self, features: int) -> None:
        self._program.warm_up(self._fed(np.zeros((self._rows or 1, features), np.float32)))

    def run(self, features: NDArray[np.floating]) -> NDArray[np.float64]:
        if self._rows is None:
            return self._call(features)
        size = self._rows
        parts = [features[start : start + size] for start in range(0, len(features), size)]
        results = [self._call(np.resize(part, (size, features.shape[1]))) for part in parts]
        return np.concatenate(results)[: len(features)]

    def _call(self, features: NDArray[np.floating]) -> NDArray[np.float64]:
        result = self._program.run(self._fed(features))[self._output.name]
        return result.astype(np.float64).reshape(len(features), -1)

    def _fed(self, features: NDArray[np.floating]) -> Arrays:
        arrays, start = {}, 0
        for spec in self._inputs:
            stop = start + (spec.row_size or 0)
            arrays[spec.name], start = features[:, start:stop].reshape(len(features), *spec.shape[1:]), stop
        return checked(arrays, self._inputs)
