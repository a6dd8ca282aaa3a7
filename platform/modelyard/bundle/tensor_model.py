"""An imported program that is called with its own tensors, and the outputs by which it proves itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from modelyard.bundle.keel_program import KeelProgram
from modelyard.bundle.manifest import BundleError, Tolerance
from modelyard.bundle.onnx_program import OnnxProgram
from modelyard.bundle.tensors import Arrays, TensorError, Tensors, checked
from modelyard.tables.wording import quote

TensorProgram = KeelProgram | OnnxProgram
PROGRAMS: dict[str, type[TensorProgram]] = {"keel": KeelProgram, "onnx": OnnxProgram}
# A prime, so that the repeats of an input's values fall in step with none of its axes.
KEPT_VALUES = 4093


class Sample(BaseModel):
    """An array's shape, and its first values in row-major order. An input repeats them until it is full."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    shape: list[Annotated[int, Field(ge=0)]]
    values: list[bool | int | float | str] = Field(max_length=KEPT_VALUES)

    @classmethod
    def of(cls, array: NDArray[Any]) -> Self:
        return cls(shape=list(array.shape), values=array.ravel()[:KEPT_VALUES].tolist())

    def array(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        return np.resize(np.array(self.values, dtype), self.shape)


class TensorReference(BaseModel):
    """Made-up inputs, and what the program gave for them. An output that is random is left out."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    inputs: dict[str, Sample]
    outputs: dict[str, Sample]


@dataclass(frozen=True)
class TensorModel:
    program: TensorProgram
    tensors: Tensors
    reference: TensorReference

    def __post_init__(self) -> None:
        check_program(self.program, self.tensors)

    def run(self, inputs: Mapping[str, Any]) -> Arrays:
        return self.program.run(checked(inputs, self.tensors.inputs))

    def example(self) -> Arrays:
        """Inputs that the program is known to take."""
        try:
            arrays = {
                spec.name: self.reference.inputs[spec.name].array(spec.numpy_dtype) for spec in self.tensors.inputs
            }
            return checked(arrays, self.tensors.inputs)
        except (KeyError, ValueError, OverflowError) as error:
            raise BundleError("The bundle's reference inputs do not suit its program.") from error

    def verify(self, tolerance: Tolerance) -> None:
        try:
            outputs = self.program.run(self.example())
        except TensorError as error:
            raise BundleError(f"The bundle does not reproduce its reference outputs. {error}") from error
        check_outputs(outputs, self.reference.outputs, tolerance)


def check_outputs(outputs: Arrays, recorded: Mapping[str, Sample], tolerance: Tolerance) -> None:
    for name, sample in recorded.items():
        if name not in outputs or list(outputs[name].shape) != sample.shape:
            raise BundleError(f"The bundle's reference output {quote(name)} does not suit its program.")
        given = outputs[name].ravel()[:KEPT_VALUES]
        try:
            expected = np.array(sample.values, given.dtype).reshape(given.shape)
        except (ValueError, OverflowError) as error:
            raise BundleError(f"The bundle's reference output {quote(name)} does not suit its program.") from error
        if len(wrong := np.flatnonzero(~agree(given, expected, tolerance))):
            raise BundleError(
                f"The bundle does not reproduce its reference output {quote(name)}: "
                f"value {wrong[0] + 1:,} is {given[wrong[0]]} where {expected[wrong[0]]} was recorded."
            )


def agree(given: NDArray[Any], expected: NDArray[Any], tolerance: Tolerance) -> NDArray[np.bool_]:
    """The absolute tolerance grows with the largest value, since rounding errors do."""
    if expected.dtype.kind != "f":
        return np.asarray(given == expected)
    given, expected = given.astype(np.float64), expected.astype(np.float64)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    return np.asarray(np.isclose(given, expected, tolerance.relative, tolerance.absolute * largest, equal_nan=True))


def check_program(program: TensorProgram, tensors: Tensors) -> None:
    for own, stated in ((program.inputs, tensors.inputs), (program.outputs, tensors.outputs)):
        if {spec.name: spec.dtype for spec in own} != {spec.name: spec.dtype for spec in stated}:
            raise BundleError("The bundle's program does not have the tensors that its manifest lists.")
    if isinstance(program, KeelProgram) and program.inputs != tensors.inputs:
        raise BundleError("The bundle's program does not take the shapes that its manifest lists.")
