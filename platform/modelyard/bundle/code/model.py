"""A model of a user's code, with the `infer` that endpoints and batch predictions call on any bundle."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from modelyard.bundle.code import items
from modelyard.bundle.code.child import CodeError, Refused
from modelyard.bundle.code.program import CodeProgram
from modelyard.bundle.manifest import BundleError, Manifest, ModelCode
from modelyard.bundle.recipe import BadRow
from modelyard.bundle.runtime import BATCH_SIZES
from modelyard.bundle.scores import with_predictions
from modelyard.bundle.tensor_model import Sample, check_outputs
from modelyard.bundle.tensors import Arrays, TensorSpec, checked
from modelyard.tables import Field as Column
from modelyard.tables import TableError, from_rows

# A list of typed values for each of a table's columns, or an array for each tensor.
Inputs = Mapping[str, Any]

_MOST_ROWS_AT_ONCE = 4096
_SHARE_OF_THE_TIMEOUT = 0.25


class WholeSample(Sample):
    values: list[bool | int | float | str] = Field()


class CodeReference(BaseModel):
    """The example, as `rows` or as `inputs`, and what the code gave for it. An output that is random is left out."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    rows: list[dict[str, bool | int | float | str | None]] = []
    inputs: dict[str, WholeSample] = {}
    outputs: dict[str, Sample]


class Feeder:
    """Calls a program with its inputs in the form that its example had."""

    def __init__(self, program: CodeProgram, code: ModelCode, columns: list[Column], specs: list[TensorSpec]) -> None:
        self._program, self._code, self._columns, self._specs = program, code, columns, specs
        self._lists = set(code.lists)

    def __call__(self, inputs: Inputs) -> Arrays:
        columns, lists, rows = self._columns, self._lists, rows_of(inputs)
        if columns and self._code.form == "single" and columns[0].type != "image":
            matrix = np.array([inputs[column.name] for column in columns], np.float64).T
            inputs, columns = checked({self._specs[0].name: matrix}, self._specs), []
        if columns:
            given = [items.of_column(one, inputs[one.name], as_list=one.name in lists) for one in columns]
        else:
            given = [items.of_array(name, array, as_list=name in lists) for name, array in inputs.items()]
        return self._program.run(self._code.form, given, rows)


def rows_of(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def sliced(inputs: Inputs, start: int, stop: int) -> Inputs:
    return {name: values[start:stop] for name, values in inputs.items()}


class CodeModel:
    """It is safe to call from several threads."""

    profile = None

    def __init__(self, manifest: Manifest, reference: CodeReference, program: CodeProgram) -> None:
        tensors = manifest.tensors or manifest.wrapped
        assert manifest.code and tensors
        self.manifest, self.reference = manifest, reference
        self._tensors, self._timeout = tensors, program.settings.timeout
        self._feed = Feeder(program, manifest.code, manifest.inputs, tensors.inputs)
        self._labels = np.array(manifest.classes or [], dtype=object)
        self._rows_at_once = BATCH_SIZES[1]

    def example(self) -> pl.DataFrame | Arrays:
        try:
            if not self.manifest.tensors:
                return from_rows(self.reference.rows, self.manifest.inputs)
            return {one.name: self.reference.inputs[one.name].array(one.numpy_dtype) for one in self._tensors.inputs}
        except (KeyError, ValueError, OverflowError) as error:
            raise BundleError("The bundle's reference inputs do not suit its signature.") from error

    def verify(self) -> None:
        """Raise BundleError unless the code reproduces the reference outputs within the tolerance."""
        try:
            outputs = self._outputs(self._typed(self.example()))
        except TableError as error:
            raise BundleError(f"The bundle does not reproduce its reference outputs. {error}") from error
        check_outputs(outputs, self.reference.outputs, self.manifest.tolerance)

    def infer(self, inputs: pl.DataFrame | Inputs) -> Arrays:
        """As `Bundle.infer`. It also raises CodeError."""
        outputs, scores = self._outputs(self._typed(inputs)), self._tensors.scores
        if scores is None:
            return outputs
        labelled = with_predictions(outputs, scores, self._labels)
        if scores.output != "prediction" and "prediction" in outputs:
            # Its own choice, as by a threshold, need not be the likeliest class.
            labelled["prediction"] = outputs["prediction"].astype(str).astype(object)
        return labelled

    def _typed(self, inputs: pl.DataFrame | Inputs) -> Inputs:
        if not isinstance(inputs, pl.DataFrame):
            inputs = checked(inputs, self._tensors.inputs) if self.manifest.tensors else inputs
            if len({len(values) for values in inputs.values()}) > 1:
                raise Refused("The inputs must all have as many rows.")
            return inputs
        return {field.name: inputs.get_column(field.name).to_list() for field in self.manifest.inputs}

    def _outputs(self, inputs: Inputs) -> Arrays:
        specs, rows = self._tensors.outputs, rows_of(inputs)
        if not rows:
            return {one.name: np.empty([max(size, 0) for size in one.shape], one.numpy_dtype) for one in specs}
        parts, done = [], 0
        while done < rows:
            size = min(self._rows_at_once, rows - done) if self._tensors.batchable else rows
            start = time.perf_counter()
            try:
                parts.append(items.conformed(self._feed(sliced(inputs, done, done + size)), specs))
            except BadRow as error:
                raise BadRow(done + error.index, error.reason) from error
            self._pace(size, time.perf_counter() - start)
            done += size
        try:
            return (
                parts[0] if len(parts) == 1 else {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}
            )
        except ValueError as error:
            raise CodeError("The outputs of `predict` change their shape from row to row.") from error

    def _pace(self, rows: int, seconds: float) -> None:
        """The timeout is for a call that hangs. Many rows go in several calls, each well within it."""
        fitting = int(rows * _SHARE_OF_THE_TIMEOUT * self._timeout / max(seconds, 1e-6))
        if fitting < rows or rows >= self._rows_at_once:
            self._rows_at_once = max(1, min(fitting, 8 * rows, _MOST_ROWS_AT_ONCE))
