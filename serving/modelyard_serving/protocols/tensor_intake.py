"""The inputs of a model that takes named tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import polars as pl

from modelyard import tables
from modelyard.bundle import tensor_frames
from modelyard.bundle.signature import Signature
from modelyard.bundle.tensors import Arrays
from modelyard.tables.wording import quote, quote_all
from modelyard_serving.protocols import jsons
from modelyard_serving.protocols.arrays import ArrayReader, flattened
from modelyard_serving.protocols.errors import BadInput
from modelyard_serving.protocols.intake import Inputs, by_name, lacking, unequal
from modelyard_serving.protocols.table_intake import MAX_UNPACKED_BYTES
from modelyard_serving.protocols.wire import Tensor


class TensorIntake:
    """An `Inputs` holds an array for each input."""

    def __init__(self, signature: Signature) -> None:
        self._specs, self._batchable = signature.inputs, signature.batchable
        self._readers = [ArrayReader(spec) for spec in signature.inputs]
        self._names = [spec.name for spec in signature.inputs]

    def from_rows(self, rows: list[Any]) -> Inputs:
        names = self._names
        if not rows:
            raise BadInput("The request has no rows.")
        if len(names) == 1 and (type(rows[0]) is not dict or jsons.is_wrapped(rows[0])):
            return self.from_tensors([flattened(names[0], rows)])
        for number, row in enumerate(rows, 1):
            if type(row) is not dict:
                raise BadInput(f"Row {number:,} must be an object with the inputs {quote_all(names)}.")
            if not all(name in row for name in names):
                raise lacking(f"Row {number:,}", row, names)
        return self.from_tensors([flattened(name, [row[name] for row in rows]) for name in names])

    def from_columns(self, columns: object) -> Inputs:
        if not isinstance(columns, dict) or (len(self._names) == 1 and jsons.is_wrapped(columns)):
            if len(self._names) > 1:
                raise BadInput(f'"inputs" must be an object with the inputs {quote_all(self._names)}.')
            columns = {self._names[0]: columns}
        return self.from_tensors([flattened(name, value) for name, value in columns.items()])

    def from_tensors(self, tensors: Sequence[Tensor]) -> Inputs:
        names = self._names
        if len(tensors) == len(names) == 1 and tensors[0].name == names[0]:
            _, shape, values = tensors[0]
            return self._counted({names[0]: self._readers[0].read(shape, values)})
        named = by_name(tensors)
        if not all(name in named for name in names):
            raise lacking("The request", named, names)
        if len(named) > len(names):
            other = next(name for name in named if name not in names)
            raise BadInput(f"The model has no input {quote(other)}. It takes {quote_all(names)}.")
        return self._counted({reader.name: reader.read(*named[reader.name][1:]) for reader in self._readers})

    def _counted(self, arrays: Arrays) -> Inputs:
        if not self._batchable:
            return Inputs(1, False, arrays)
        first = self._names[0]
        rows = len(arrays[first])
        for name, array in arrays.items():
            if len(array) != rows:
                raise unequal(first, rows, name, len(array))
        if not rows:
            raise BadInput(f"Input {quote(first)} has no rows.")
        return Inputs(rows, True, arrays)

    def from_file(self, file: bytes, warnings: list[str]) -> Inputs:
        if all(spec.dtype == "bytes" for spec in self._specs):
            # Read by a signature, a text such as 007 stays as it was written.
            fields = [tables.Field(name=name, type="text") for name in self._names]
            frame = tables.read_inputs(file, fields, max_unpacked_bytes=MAX_UNPACKED_BYTES, warnings=warnings)
        else:
            table = tables.read_table(file, max_unpacked_bytes=MAX_UNPACKED_BYTES)
            frame = table.frame
            warnings += table.warnings
        wide = [spec.name for spec in self._specs if spec.row_size != 1 and frame.schema.get(spec.name) == pl.String]
        if wide and all(name in frame.columns for name in self._names):
            columns = {name: frame.get_column(name).to_list() for name in self._names}
            return self.from_columns(columns | {name: list(map(_listed, columns[name])) for name in wide})
        arrays = tensor_frames.to_arrays(frame, self._specs)
        return self.from_tensors([Tensor(name, array.shape, array.ravel()) for name, array in arrays.items()])

    def from_image(self, file: bytes) -> Inputs:
        raise BadInput(
            f"The model takes the tensors {quote_all(self._names)}, not an image file. "
            "To send files, import it with image preprocessing."
        )

    def join(self, parts: Sequence[Inputs]) -> Arrays:
        if len(parts) == 1:
            arrays: Arrays = parts[0].values
            return arrays
        return {name: np.concatenate([part.values[name] for part in parts]) for name in self._names}


def _listed(cell: str | None) -> object:
    """The table reader gives a cell that holds a list as its JSON."""
    try:
        return orjson.loads(cell or "null")
    except orjson.JSONDecodeError:
        return cell
