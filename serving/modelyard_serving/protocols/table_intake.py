"""The inputs of a model that takes columns. Their values are read once for a whole batch."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import polars as pl

from modelyard import tables
from modelyard.bundle import Manifest
from modelyard.bundle.signature import signature_of
from modelyard.tables.inputs import find_columns
from modelyard.tables.wording import count, quote, quote_all
from modelyard_serving.protocols import jsons
from modelyard_serving.protocols.arrays import flattened
from modelyard_serving.protocols.columns import ColumnReader
from modelyard_serving.protocols.errors import BadInput, shown_shape
from modelyard_serving.protocols.intake import Inputs, by_name, unequal
from modelyard_serving.protocols.wire import Tensor

MAX_UNPACKED_BYTES = 32 * 2**20


class TableIntake:
    """An `Inputs` holds a list of raw values for each column, or the frame that was read from a file."""

    def __init__(self, manifest: Manifest) -> None:
        self._fields, self._layout = manifest.inputs, manifest.layout
        self._names = [field.name for field in self._fields]
        self._readers = [ColumnReader(field) for field in self._fields]
        self._joins = signature_of(manifest).batchable

    def from_rows(self, rows: list[Any]) -> Inputs:
        names, lines = self._names, []
        for row in rows:
            try:
                lines.append([row[name] for name in names])
            except (KeyError, TypeError):
                lines.append(self._line(row, len(lines) + 1))
        return Inputs(len(rows), self._joins, list(zip(*lines, strict=True)) or [()] * len(names))

    def _line(self, row: object, number: int) -> list[object]:
        names = self._names
        if isinstance(row, dict) and not (len(names) == 1 and jsons.is_wrapped(row)):
            return [row[name] for name in find_columns(list(row), self._fields, f"Row {number:,}")]
        if isinstance(row, list) and len(row) == len(names):
            return row
        if len(names) == 1 and not isinstance(row, list):
            return [row]
        raise BadInput(
            f"Row {number:,} must be an object that maps column names to values, "
            f"or a list of {count(len(names), 'value')}: {quote_all(names)}."
        )

    def from_columns(self, columns: object) -> Inputs:
        if not isinstance(columns, dict) or (len(self._names) == 1 and jsons.is_wrapped(columns)):
            return self.from_rows(columns if isinstance(columns, list) else [columns])
        names = find_columns(list(columns), self._fields, "The request")
        return self._gathered([flattened(name, columns[name]) for name in names])

    def from_tensors(self, tensors: Sequence[Tensor]) -> Inputs:
        names = self._names
        if [tensor.name for tensor in tensors] == names:
            return self._gathered(tensors)
        if len(tensors) == 1 and len(tensors[0].shape) == 2 and tensors[0].name not in names:
            return self._matrix(tensors[0])
        named = by_name(tensors)
        return self._gathered([named[name] for name in find_columns(list(named), self._fields, "The request")])

    def _gathered(self, tensors: Sequence[Tensor]) -> Inputs:
        rows, columns = len(tensors[0].values), []
        for name, shape, values in tensors:
            if len(shape) > 1 and (len(shape) > 2 or shape[1] != 1):
                raise BadInput(
                    f"Input {quote(name)} has the shape {shown_shape(shape)}. "
                    "A column has one value for each row, so its shape is [rows] or [rows, 1]."
                )
            if len(values) != rows:
                raise unequal(tensors[0].name, rows, name, len(values))
            columns.append(values if isinstance(values, list) else values.tolist())
        return Inputs(rows, self._joins, columns)

    def _matrix(self, tensor: Tensor) -> Inputs:
        """A lone tensor of any name holds all the columns, in the model's order."""
        width = len(self._names)
        if tensor.shape[1] != width:
            raise BadInput(
                f"Input {quote(tensor.name)} has the shape {shown_shape(tensor.shape)}, but the model takes "
                f"{count(width, 'column')}: {quote_all(self._names)}. "
                f"Send an input for each, or one of the shape [rows, {width}]."
            )
        values = tensor.values if isinstance(tensor.values, list) else tensor.values.tolist()
        return Inputs(tensor.shape[0], self._joins, [values[column::width] for column in range(width)])

    def from_file(self, file: bytes, warnings: list[str]) -> Inputs:
        frame = tables.read_inputs(
            file, self._fields, self._layout, max_unpacked_bytes=MAX_UNPACKED_BYTES, warnings=warnings
        )
        return Inputs(frame.height, False, frame)

    def from_image(self, file: bytes) -> Inputs:
        if [field.type for field in self._fields] != ["image"]:
            raise BadInput(f"The model takes {quote_all(self._names)}, not an image alone. Send rows as JSON or CSV.")
        if not file:
            raise BadInput("The body is empty. Send the image's file as the body.")
        return Inputs(1, self._joins, [[file]])

    def join(self, parts: Sequence[Inputs]) -> pl.DataFrame | dict[str, Any]:
        if isinstance(parts[0].values, pl.DataFrame):
            return parts[0].values
        pieces = zip(*[part.values for part in parts], strict=True)
        pairs = zip(self._names, self._readers, pieces, strict=True)
        return {name: reader.read(list(chain.from_iterable(column))) for name, reader, column in pairs}
