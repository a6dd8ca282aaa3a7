"""The Open Inference Protocol's gRPC messages, and the part of Triton's model configuration that clients read.

They live in a descriptor pool of their own: `tritonclient` registers the same package in the default pool, and a
program may import both.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

PACKAGE = "inference"
SERVICE = f"{PACKAGE}.GRPCInferenceService"

# A member's place is its number in Triton's `DataType`.
CONFIG_TYPES = (
    *("TYPE_INVALID", "TYPE_BOOL", "TYPE_UINT8", "TYPE_UINT16", "TYPE_UINT32", "TYPE_UINT64", "TYPE_INT8"),
    *("TYPE_INT16", "TYPE_INT32", "TYPE_INT64", "TYPE_FP16", "TYPE_FP32", "TYPE_FP64", "TYPE_STRING", "TYPE_BF16"),
)

# Each field is "number name type". A type that ends in [] is repeated, in {} a map from strings, and in ? one of the
# message's alternatives.
_MODEL = ("1 name string", "2 version string")
_TENSOR = ("1 name string", "2 datatype string", "3 shape int64[]")
_INFER = ("1 model_name string", "2 model_version string", "3 id string", "4 parameters InferParameter{}")
MESSAGES = {
    "ServerLiveRequest": (),
    "ServerLiveResponse": ("1 live bool",),
    "ServerReadyRequest": (),
    "ServerReadyResponse": ("1 ready bool",),
    "ServerMetadataRequest": (),
    "ServerMetadataResponse": (*_MODEL, "3 extensions string[]"),
    "ModelReadyRequest": _MODEL,
    "ModelReadyResponse": ("1 ready bool",),
    "ModelMetadataRequest": _MODEL,
    "TensorMetadata": _TENSOR,
    "ModelMetadataResponse": (
        *("1 name string", "2 versions string[]", "3 platform string"),
        *("4 inputs TensorMetadata[]", "5 outputs TensorMetadata[]"),
    ),
    "InferParameter": (
        *("1 bool_param bool?", "2 int64_param int64?", "3 string_param string?"),
        *("4 double_param double?", "5 uint64_param uint64?"),
    ),
    "InferTensorContents": (
        *("1 bool_contents bool[]", "2 int_contents int32[]", "3 int64_contents int64[]", "4 uint_contents uint32[]"),
        *("5 uint64_contents uint64[]", "6 fp32_contents float[]", "7 fp64_contents double[]"),
        "8 bytes_contents bytes[]",
    ),
    "InferTensor": (*_TENSOR, "4 parameters InferParameter{}", "5 contents InferTensorContents"),
    "InferRequestedOutputTensor": ("1 name string", "2 parameters InferParameter{}"),
    "ModelInferRequest": (
        *_INFER,
        *("5 inputs InferTensor[]", "6 outputs InferRequestedOutputTensor[]", "7 raw_input_contents bytes[]"),
    ),
    "ModelInferResponse": (*_INFER, "5 outputs InferTensor[]", "6 raw_output_contents bytes[]"),
    "ModelStreamInferResponse": ("1 error_message string", "2 infer_response ModelInferResponse"),
    "ModelConfigRequest": _MODEL,
    "ModelInput": ("1 name string", "2 data_type DataType", "4 dims int64[]"),
    "ModelOutput": ("1 name string", "2 data_type DataType", "3 dims int64[]"),
    "ModelConfig": (
        *("1 name string", "2 platform string", "4 max_batch_size int32"),
        *("5 input ModelInput[]", "6 output ModelOutput[]", "17 backend string"),
    ),
    "ModelConfigResponse": ("1 config ModelConfig",),
    "ModelAddress": _MODEL,
}

_Field = descriptor_pb2.FieldDescriptorProto


def _add_field(message: descriptor_pb2.DescriptorProto, number: str, name: str, kind: str) -> None:
    field = message.field.add(name=name, number=int(number), label=_Field.LABEL_OPTIONAL)
    if kind.endswith("{}"):
        entry = message.nested_type.add(name=f"{name.title()}Entry")
        entry.options.map_entry = True
        _add_field(entry, "1", "key", "string")
        _add_field(entry, "2", "value", kind.removesuffix("{}"))
        kind = f"{message.name}.{entry.name}[]"
    if kind.endswith("[]"):
        field.label = _Field.LABEL_REPEATED
    if kind.endswith("?"):
        if not message.oneof_decl:
            message.oneof_decl.add(name="parameter_choice")
        field.oneof_index = 0
    kind = kind.rstrip("[]?")
    if kind.islower():
        field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    else:
        field.type_name = f".{PACKAGE}.{kind}"


def _classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="modelyard/inference.proto", package=PACKAGE, syntax="proto3")
    types = file.enum_type.add(name="DataType")
    for number, name in enumerate(CONFIG_TYPES):
        types.value.add(name=name, number=number)
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for field in fields:
            _add_field(message, *field.split())
    described = descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())
    return {name: message_factory.GetMessageClass(described.message_types_by_name[name]) for name in MESSAGES}


_CLASSES = _classes()

ServerLiveRequest = _CLASSES["ServerLiveRequest"]
ServerLiveResponse = _CLASSES["ServerLiveResponse"]
ServerReadyRequest = _CLASSES["ServerReadyRequest"]
ServerReadyResponse = _CLASSES["ServerReadyResponse"]
ServerMetadataRequest = _CLASSES["ServerMetadataRequest"]
ServerMetadataResponse = _CLASSES["ServerMetadataResponse"]
ModelReadyRequest = _CLASSES["ModelReadyRequest"]
ModelReadyResponse = _CLASSES["ModelReadyResponse"]
ModelMetadataRequest = _CLASSES["ModelMetadataRequest"]
ModelMetadataResponse = _CLASSES["ModelMetadataResponse"]
ModelInferRequest = _CLASSES["ModelInferRequest"]
ModelInferResponse = _CLASSES["ModelInferResponse"]
ModelStreamInferResponse = _CLASSES["ModelStreamInferResponse"]
ModelConfigRequest = _CLASSES["ModelConfigRequest"]
ModelConfigResponse = _CLASSES["ModelConfigResponse"]
# Every request about a model begins with its name and version. Parsed as this, its tensors are skipped.
ModelAddress = _CLASSES["ModelAddress"]
