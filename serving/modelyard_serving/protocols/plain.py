"""The plain protocol: JSON rows, a table's file or an image in; labels and probabilities out."""

from functools import partial
from typing import Any

import numpy as np
import orjson

from modelyard.bundle.tensors import Arrays
from modelyard_serving.protocols import jsons
from modelyard_serving.protocols.errors import BadInput
from modelyard_serving.protocols.intake import Inputs, Question
from modelyard_serving.protocols.served import Served

_HINT = 'Send {"rows": [{"column": value, ...}, ...]}, or CSV with `Content-Type: text/csv`.'
_ROWS_AT_ONCE = 4096


def read_rows(served: Served, body: bytes) -> Question:
    request = jsons.read_object(body, _HINT, exact=True)
    if "rows" in request:
        rows = request["rows"]
        if not isinstance(rows, list):
            raise BadInput("The rows must be a list of objects, each mapping column names to values.")
        for number, row in enumerate([] if served.manifest.tensors else rows, 1):
            if type(row) is not dict:
                raise BadInput(f"Row {number:,} must be an object that maps column names to values.")
        return _by_row(served, served.intake.from_rows(rows), len(rows), [])
    if "inputs" in request:
        return served.intake.from_columns(request["inputs"]), partial(_write_outputs, served, [])
    raise BadInput(f'The body has no "rows". {_HINT}')


def read_file(served: Served, body: bytes) -> Question:
    warnings: list[str] = []
    inputs = served.intake.from_file(body, warnings)
    if served.manifest.tensors and not served.signature.batchable:
        return inputs, partial(_write_outputs, served, warnings)
    return _by_row(served, inputs, inputs.rows, warnings)


def read_image(served: Served, body: bytes) -> Question:
    return _by_row(served, served.intake.from_image(body), 1, [])


def check_rows(outputs: Arrays, rows: int) -> None:
    """A model whose rows cannot be joined need not give a row of each output for each row that it takes."""
    for array in outputs.values():
        if array.shape[:1] != (rows,):
            raise BadInput('This model\'s outputs do not have a row for each row. Send its tensors whole, as "inputs".')


def _by_row(served: Served, inputs: Inputs, rows: int, warnings: list[str]) -> Question:
    return inputs, partial(_write_predictions, served, rows, warnings)


def _write_predictions(served: Served, rows: int, warnings: list[str], outputs: Arrays) -> tuple[int, bytes]:
    check_rows(outputs, rows)
    predictions: object
    if rows <= _ROWS_AT_ONCE:
        predictions = _items(served, outputs)
    else:
        # As objects, all the rows would take ten times the memory of their text.
        starts = range(0, rows, _ROWS_AT_ONCE)
        pieces = ({name: array[start : start + _ROWS_AT_ONCE] for name, array in outputs.items()} for start in starts)
        predictions = orjson.Fragment(b"[%b]" % b",".join(jsons.write(_items(served, one))[1:-1] for one in pieces))
    return _reply(served, warnings, predictions=predictions)


def _items(served: Served, outputs: Arrays) -> list[dict[str, Any]]:
    classes, columns = served.manifest.classes, []
    for name, array in outputs.items():
        if name == "probabilities" and classes and array.shape[1:] == (len(classes),):
            columns.append([dict(zip(classes, row, strict=True)) for row in array.tolist()])
        else:
            columns.append(array.tolist() if array.dtype == np.float64 else jsons.nested(array))
    return [dict(zip(outputs, row, strict=True)) for row in zip(*columns, strict=True)]


def _write_outputs(served: Served, warnings: list[str], outputs: Arrays) -> tuple[int, bytes]:
    return _reply(served, warnings, outputs={name: jsons.nested(array) for name, array in outputs.items()})


def _reply(served: Served, warnings: list[str], **content: object) -> tuple[int, bytes]:
    if warnings:
        content["warnings"] = warnings
    return 0, jsons.write({"model": served.model, "version": served.version, **content})
