"""Looking inside an ONNX file. Nothing here opens a file that the model names."""

from collections.abc import Iterator
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from modelyard.bundle.manifest import BundleError
from modelyard.tables.wording import quote


def parse(data: bytes) -> onnx.ModelProto:
    try:
        return onnx.load_model_from_string(data)
    except (DecodeError, UnicodeDecodeError) as error:
        raise BundleError("The ONNX file is damaged or incomplete. Export or copy it again.") from error


def parts(message: Any) -> Iterator[Any]:
    """Every field is searched, so that subgraphs, functions, attributes and sparse tensors hide nothing."""
    yield message
    if isinstance(message, onnx.TensorProto):  # Listing its fields would copy its weights.
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from parts(part)


def external_tensors(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    tensors = (part for part in parts(model) if isinstance(part, onnx.TensorProto))
    return [tensor for tensor in tensors if tensor.data_location == onnx.TensorProto.EXTERNAL]


def external_data(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: str(entry.value) for entry in tensor.external_data}


def require_self_contained(data: bytes) -> None:
    for tensor in external_tensors(parse(data)):
        location = external_data(tensor).get("location", "")
        raise BundleError(f"The bundle's ONNX model reads weights from {quote(location)}, which is outside it.")
