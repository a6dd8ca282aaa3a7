"""An endpoint's own OpenAPI description, with its model's inputs and classes in the schemas."""

from collections.abc import Sequence
from typing import Any

from modelyard.bundle import Manifest
from modelyard.bundle.signature import Signature, TensorSpec, signature_of
from modelyard.tables import Field
from modelyard_serving.protocols import examples
from modelyard_serving.protocols.wire import DATATYPES

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_COLUMN_TYPES = {"integer": "number", "number": "number", "boolean": "boolean"}
_KINDS = {"f": "number", "i": "integer", "u": "integer", "b": "boolean"}
_FORMATS = {"date": "date", "datetime": "date-time"}
_MOST_CATEGORIES = 50
_REFUSALS = {
    "401": "No key, or not a key of this endpoint.",
    "413": "The request is too large.",
    "429": "Too many requests. Try again after the seconds in Retry-After.",
    "503": "The endpoint is stopped, or no replica came up in time.",
}


def describe(manifest: Manifest, endpoint: str, version: int, server: str = "") -> dict[str, Any]:
    """Without a `server`, the paths are relative to wherever the description was fetched from."""
    signature = signature_of(manifest)
    plain = _json(_named("Request"), examples.plain_request(manifest)) | _files(manifest, signature)
    v2 = _json(_named("InferRequest"), examples.v2_request(manifest))
    tensorflow = _json(_named("TensorFlowRequest"), examples.tensorflow_request(manifest))
    return {
        "openapi": "3.1.0",
        "info": {"title": endpoint, "version": str(version)},
        "servers": [{"url": server or "/"}],
        "security": [{"key": []}],
        "paths": {
            f"/endpoints/{endpoint}/predict": _post("predict", "Predict", plain, "Reply", "422"),
            f"/v2/models/{endpoint}/infer": _post("infer", "Open Inference Protocol", v2, "InferReply", "400"),
            f"/v1/models/{endpoint}:predict": _post(
                "tensorflowPredict", "TensorFlow Serving", tensorflow, "TensorFlowReply", "400"
            ),
        },
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": {
                **_plain_schemas(manifest, signature),
                **_v2_schemas(signature),
                **_tensorflow_schemas(signature),
                "Error": _object({"error": _TEXT}),
            },
        },
    }


def _post(operation: str, summary: str, content: Schema, reply: str, bad_input: str) -> Schema:
    refusals = _REFUSALS | {bad_input: "The model cannot take the request. The message names the field and the row."}
    responses = {"200": {"description": "The model's outputs, in the rows' order.", "content": _json(_named(reply))}}
    for status, description in sorted(refusals.items()):
        responses[status] = {"description": description, "content": _json(_named("Error"))}
    body = {"required": True, "content": content}
    return {"post": {"operationId": operation, "summary": summary, "requestBody": body, "responses": responses}}


def _files(manifest: Manifest, signature: Signature) -> Schema:
    if [field.type for field in manifest.inputs] == ["image"]:
        return {"image/*": {"schema": {"type": "string", "format": "binary"}}}
    return {"text/csv": {"schema": _TEXT}} if signature.batchable or not manifest.tensors else {}


def _plain_schemas(manifest: Manifest, signature: Signature) -> Schema:
    identity = {"model": _TEXT, "version": {"type": "integer"}}
    if manifest.tensors and not signature.batchable:
        return {
            "Request": _object({"inputs": _tensors(signature.inputs)}),
            "Reply": _object(identity | {"outputs": _tensors(signature.outputs)}),
        }
    prediction = _tensors(signature.outputs, one_row=True)
    if classes := manifest.classes:
        prediction["properties"]["prediction"] = {"type": "string", "enum": classes}
        if not manifest.measure:
            prediction["properties"]["probabilities"] = _object({label: {"type": "number"} for label in classes})
    row = _object({field.name: _column(field) for field in manifest.inputs})
    return {
        "Row": _tensors(signature.inputs, one_row=True) if manifest.tensors else row,
        "Prediction": prediction,
        "Request": _object({"rows": _list(_named("Row"))}),
        "Reply": _object(identity | {"predictions": _list(_named("Prediction"))}, {"warnings": _list(_TEXT)}),
    }


def _column(field: Field) -> Schema:
    """A category that training never saw is no error, so the known ones are examples and not an `enum`."""
    schema: Schema = {"type": [_COLUMN_TYPES.get(field.type, "string"), "null"]}
    if field.type == "image":
        return schema | {"contentEncoding": "base64", "description": "An image file in base64, or a data: URL."}
    if field.type in _FORMATS:
        schema["format"] = _FORMATS[field.type]
    if field.categories:
        schema["examples"] = field.categories[:_MOST_CATEGORIES]
    elif field.example is not None:
        schema["examples"] = [field.example]
    return schema


def _v2_schemas(signature: Signature) -> Schema:
    def tensors(specs: Sequence[TensorSpec]) -> Schema:
        listed = ", ".join(f"{spec.name} ({DATATYPES[spec.dtype]} {list(spec.shape)})" for spec in specs)
        tensor = {
            "name": {"type": "string", "enum": [spec.name for spec in specs]},
            "shape": _list({"type": "integer", "minimum": 0}),
            "datatype": {"type": "string", "enum": list(DATATYPES.values())},
            "data": _list({}) | {"description": "The values, row by row."},
        }
        return _list(_object(tensor)) | {"description": listed}

    wanted = _list(_object({"name": {"type": "string", "enum": [spec.name for spec in signature.outputs]}}))
    reply = {"model_name": _TEXT, "model_version": _TEXT, "outputs": tensors(signature.outputs)}
    return {
        "InferRequest": _object({"inputs": tensors(signature.inputs)}, {"id": _TEXT, "outputs": wanted}),
        "InferReply": _object(reply, {"id": _TEXT}),
    }


def _tensorflow_schemas(signature: Signature) -> Schema:
    by_row, outputs = signature.batchable, signature.outputs
    reply = _tensors(outputs, one_row=by_row, marks_bytes=True)
    if len(outputs) == 1:
        reply = reply["properties"][outputs[0].name]
    if by_row:
        request, reply = {"instances": _list(_named("Row"))}, {"predictions": _list(reply)}
    else:
        request, reply = {"inputs": _tensors(signature.inputs)}, {"outputs": reply}
    return {"TensorFlowRequest": _object(request), "TensorFlowReply": _object(reply)}


def _tensors(specs: Sequence[TensorSpec], *, one_row: bool = False, marks_bytes: bool = False) -> Schema:
    properties = {}
    for spec in specs:
        schema: Schema = {"type": _KINDS.get(spec.numpy_dtype.kind, "string")}
        if marks_bytes and spec.dtype == "bytes" and spec.name.endswith("_bytes"):
            schema = _object({"b64": _TEXT})
        for size in reversed(spec.shape[one_row:]):
            schema = _list(schema) | ({"minItems": size, "maxItems": size} if size >= 0 else {})
        properties[spec.name] = schema
    return _object(properties)


def _object(required: Schema, optional: Schema | None = None) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _json(schema: Schema, example: object = None) -> Schema:
    return {"application/json": {"schema": schema} | ({"example": example} if example else {})}
