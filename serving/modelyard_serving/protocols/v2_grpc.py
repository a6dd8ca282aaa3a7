"""The Open Inference Protocol's messages over gRPC.

Tensors come raw or in typed lists. They go back raw, since clients that were written for Triton read nothing else.
"""

from functools import partial
from typing import Any

from google.protobuf.message import DecodeError

from modelyard.bundle.tensors import Arrays
from modelyard.tables.wording import quote
from modelyard_serving.protocols import grpc_messages, v2, wire
from modelyard_serving.protocols.errors import BadInput
from modelyard_serving.protocols.intake import Question
from modelyard_serving.protocols.served import Served
from modelyard_serving.protocols.v2 import Wanted
from modelyard_serving.protocols.wire import Tensor

# The 16-bit floats have no list of their own.
_CONTENTS = {
    "BOOL": "bool_contents",
    **dict.fromkeys(("INT8", "INT16", "INT32"), "int_contents"),
    **dict.fromkeys(("UINT8", "UINT16", "UINT32"), "uint_contents"),
    **{datatype: f"{datatype.lower()}_contents" for datatype in ("INT64", "UINT64", "FP32", "FP64", "BYTES")},
}


def read_infer(served: Served, body: bytes) -> Question:
    try:
        request = grpc_messages.ModelInferRequest.FromString(body)
    except DecodeError as error:
        raise BadInput("The message is not a ModelInferRequest.") from error
    items, raws = request.inputs, request.raw_input_contents
    if not items:
        raise BadInput("The request has no inputs.")
    if raws and len(raws) != len(items):
        raise BadInput(f"The request has {len(items):,} inputs but {len(raws):,} raw_input_contents.")
    tensors = [_tensor(item, raws[index] if raws else None) for index, item in enumerate(items)]
    wanted = [Wanted(item.name, top=_top(item)) for item in request.outputs]
    v2.check_wanted(served, wanted)
    wanted = wanted or [Wanted(name) for name in served.output_names]
    return served.intake.from_tensors(tensors), partial(_write, served, request.id, wanted)


def _tensor(item: Any, raw: bytes | None) -> Tensor:
    name, datatype, shape = item.name, item.datatype, list(item.shape)
    _refuse_shared_memory(item)
    size = wire.declared_size(name, datatype, shape)
    if raw is not None:
        if item.contents.ListFields():
            raise BadInput(f"Input {quote(name)} has contents as well as raw_input_contents. Send one of them.")
        return wire.from_raw(name, datatype, shape, size, raw)
    if datatype not in _CONTENTS:
        raise BadInput(f"Input {quote(name)} is {datatype}, which goes only in raw_input_contents.")
    values = getattr(item.contents, _CONTENTS[datatype])
    if len(values) != size:
        raise wire.miscounted(name, shape, f"{len(values):,} in its {_CONTENTS[datatype]}")
    return Tensor(name, shape, list(values))


def _refuse_shared_memory(item: Any) -> None:
    if "shared_memory_region" in item.parameters:
        raise BadInput(f"Shared memory is not supported, and {quote(item.name)} asks for it. Send it in the message.")


def _top(output: Any) -> Any:
    _refuse_shared_memory(output)
    if "classification" not in output.parameters:
        return 0
    return next((value for _, value in output.parameters["classification"].ListFields()), 0)


def _write(served: Served, id: str, wanted: list[Wanted], outputs: Arrays) -> tuple[int, bytes]:
    reply = grpc_messages.ModelInferResponse(model_name=served.endpoint, model_version=str(served.version), id=id)
    for one, array in v2.chosen(served, wanted, outputs):
        reply.outputs.add(name=one.name, datatype=wire.datatype_of(array), shape=array.shape)
        reply.raw_output_contents.append(wire.to_raw(array))
    return 0, reply.SerializeToString()


def metadata(served: Served) -> bytes:
    return bytes(grpc_messages.ModelMetadataResponse(**v2.metadata(served)).SerializeToString())


def config(served: Served) -> bytes:
    return bytes(grpc_messages.ModelConfigResponse(config=v2.config(served)).SerializeToString())
