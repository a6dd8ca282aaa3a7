"""A request of one row that a model takes, in each protocol; or None if it would be too long to read."""

import math
from typing import Any

import numpy as np

from modelyard.bundle import Manifest
from modelyard.bundle.signature import signature_of
from modelyard_serving.protocols.wire import DATATYPES

_MOST_VALUES = 4096
_BLANKS = {"bool": False, "bytes": "text"}


def plain_request(manifest: Manifest) -> dict[str, Any] | None:
    return _by_row_or_column(manifest, "rows")


def tensorflow_request(manifest: Manifest) -> dict[str, Any] | None:
    return _by_row_or_column(manifest, "instances")


def v2_request(manifest: Manifest) -> dict[str, Any] | None:
    if (tensors := _tensors(manifest)) is None:
        return None
    inputs = []
    for spec in signature_of(manifest).inputs:
        array = np.array(tensors[spec.name], object)
        data = array.ravel().tolist()
        if spec.dtype == "bytes":
            data = ["" if value is None else str(value) for value in data]
        inputs.append({"name": spec.name, "shape": list(array.shape), "datatype": DATATYPES[spec.dtype], "data": data})
    return {"inputs": inputs}


def _by_row_or_column(manifest: Manifest, key: str) -> dict[str, Any] | None:
    if (tensors := _tensors(manifest)) is None:
        return None
    if manifest.tensors and not signature_of(manifest).batchable:
        return {"inputs": tensors}
    return {key: [{name: rows[0] for name, rows in tensors.items()}]}


def _tensors(manifest: Manifest) -> dict[str, Any] | None:
    if not manifest.tensors:
        return {field.name: [None if field.type == "image" else field.example] for field in manifest.inputs}
    specs = manifest.tensors.inputs
    shapes = [[abs(size) for size in spec.shape] for spec in specs]
    if sum(math.prod(filter(None, shape)) for shape in shapes) > _MOST_VALUES:
        return None
    return {
        spec.name: np.full(shape, _BLANKS.get(spec.dtype, 0), spec.numpy_dtype).tolist()
        for spec, shape in zip(specs, shapes, strict=True)
    }
