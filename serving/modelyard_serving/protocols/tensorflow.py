"""TensorFlow Serving's REST API: `:predict` in row and column form, and a model's metadata."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from modelyard.bundle.signature import TensorSpec
from modelyard.bundle.tensors import Arrays
from modelyard_serving.protocols import jsons
from modelyard_serving.protocols.errors import BadInput, shown
from modelyard_serving.protocols.intake import Question
from modelyard_serving.protocols.plain import check_rows
from modelyard_serving.protocols.served import Served

SIGNATURE = "serving_default"
_HINT = 'Send {"instances": [row, ...]} or {"inputs": {"name": tensor, ...}}.'
_TYPES = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE", "bytes": "STRING"}


def read_predict(served: Served, body: bytes) -> Question:
    request = jsons.read_object(body, _HINT)
    if (signature := request.get("signature_name")) not in (None, "", SIGNATURE):
        raise BadInput(f'"signature_name" is {shown(signature)}, but the model has only "{SIGNATURE}".')
    if ("instances" in request) == ("inputs" in request):
        found = 'both "instances" and' if "inputs" in request else 'neither "instances" nor'
        raise BadInput(f'The body has {found} "inputs". {_HINT}')
    if "inputs" in request:
        return served.intake.from_columns(request["inputs"]), _write_columns
    instances = request["instances"]
    if not isinstance(instances, list) or not instances:
        raise BadInput(f'"instances" must be a list of at least one row. {_HINT}')
    return served.intake.from_rows(instances), partial(_write_rows, len(instances))


def _tensors(outputs: Arrays) -> dict[str, Any]:
    return {name: jsons.nested(array, binary=name.endswith("_bytes")) for name, array in outputs.items()}


def _write_columns(outputs: Arrays) -> tuple[int, bytes]:
    tensors = _tensors(outputs)
    return 0, jsons.write_with_nan({"outputs": tensors if len(tensors) > 1 else tensors.popitem()[1]})


def _write_rows(rows: int, outputs: Arrays) -> tuple[int, bytes]:
    check_rows(outputs, rows)
    tensors = _tensors(outputs)
    if len(tensors) == 1:
        return 0, jsons.write_with_nan({"predictions": tensors.popitem()[1]})
    items = [dict(zip(tensors, row, strict=True)) for row in zip(*tensors.values(), strict=True)]
    return 0, jsons.write_with_nan({"predictions": items})


def metadata(served: Served) -> bytes:
    """As protobuf's JSON, in which a 64-bit number is a string."""
    signature = {
        "inputs": _described(served.signature.inputs),
        "outputs": _described(served.signature.outputs),
        "method_name": "tensorflow/serving/predict",
    }
    return jsons.write(
        {
            "model_spec": {"name": served.endpoint, "signature_name": "", "version": str(served.version)},
            "metadata": {"signature_def": {"signature_def": {SIGNATURE: signature}}},
        }
    )


def _described(specs: Sequence[TensorSpec]) -> dict[str, object]:
    return {
        spec.name: {
            "dtype": f"DT_{_TYPES.get(spec.dtype, spec.dtype.upper())}",
            "tensor_shape": {"dim": [{"size": str(size), "name": ""} for size in spec.shape], "unknown_rank": False},
            "name": f"{spec.name}:0",
        }
        for spec in specs
    }
