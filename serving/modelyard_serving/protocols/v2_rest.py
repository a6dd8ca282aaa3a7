"""The Open Inference Protocol's `infer` over HTTP, with Triton's binary tensors behind the JSON."""

from functools import partial
from typing import Any

from modelyard.bundle.tensors import Arrays
from modelyard.tables.wording import quote
from modelyard_serving.protocols import jsons, v2, wire
from modelyard_serving.protocols.arrays import flattened, place
from modelyard_serving.protocols.errors import BadInput, shown, shown_shape
from modelyard_serving.protocols.intake import Question
from modelyard_serving.protocols.served import Served
from modelyard_serving.protocols.v2 import Wanted
from modelyard_serving.protocols.wire import Tensor

_HINT = 'Send {"inputs": [{"name": ..., "shape": [...], "datatype": ..., "data": [...]}]}.'
_HEADER = "Inference-Header-Content-Length"


def read_infer(served: Served, body: bytes, json_length: int) -> Question:
    if json_length > len(body):
        raise BadInput(f"{_HEADER} is {json_length:,}, but the whole body has {len(body):,} bytes.")
    if json_length:
        request = jsons.read_object(body[:json_length], f"{_HEADER} says that it ends after {json_length:,} bytes.")
    else:
        request = jsons.read_object(body, _HINT)
    items = request.get("inputs")
    if type(items) is not list or not items:
        raise BadInput(f'The body needs "inputs", a list of at least one tensor. {_HINT}')
    tensors: list[Tensor] = []
    end = json_length or len(body)
    for item in items:
        if type(item) is not dict or type(name := item.get("name")) is not str:
            raise BadInput(f'Input {len(tensors) + 1:,} must be an object with a "name". {_HINT}')
        shape: Any = item.get("shape")
        datatype: Any = item.get("datatype")
        size = wire.declared_size(name, datatype, shape)
        data = item.get("data")
        if type(data) is list and len(data) == size and size and type(data[0]) is not list and "parameters" not in item:
            tensors.append(Tensor(name, shape, data))
        elif (length := _parameters(item, f"input {quote(name)}").get("binary_data_size")) is None:
            tensors.append(_from_json(name, shape, size, data))
        else:
            _check_binary(name, length, data, len(body) - end)
            tensors.append(wire.from_raw(name, datatype, shape, size, memoryview(body)[end : end + length]))
            end += length
        if data is not None and "INT" in datatype:
            _check_whole(tensors[-1], datatype)
    if end < len(body):
        raise BadInput(f'{len(body) - end:,} bytes at the end of the body belong to no input\'s "binary_data_size".')
    inputs = served.intake.from_tensors(tensors)
    id = request.get("id")
    if id is not None and type(id) is not str:
        raise BadInput(f'"id" must be a string, not {shown(id)}.')
    wanted = _wanted(served, request) if "outputs" in request or "parameters" in request else None
    return inputs, partial(_write, served, id, wanted)


def _from_json(name: str, shape: list[int], size: int, data: object) -> Tensor:
    if data is None:
        raise BadInput(f'Input {quote(name)} has neither "data" nor the parameter "binary_data_size".')
    _, nesting, values = flattened(name, data)
    if len(values) != size:
        raise wire.miscounted(name, shape, f'{len(values):,} in its "data"')
    if size and len(nesting) > 1 and _without_ones(nesting) != _without_ones(shape):
        raise BadInput(
            f'Input {quote(name)} has "data" nested as {shown_shape(nesting)}, but its shape is {shown_shape(shape)}.'
        )
    return Tensor(name, shape, values)


def _check_whole(tensor: Tensor, datatype: str) -> None:
    name, shape, values = tensor
    for index, value in enumerate(values if float in map(type, values) else ()):
        if type(value) is float and value % 1 > 0:
            raise BadInput(f"{place(name, shape, index)} is declared as {datatype} but has {shown(value)}.")


def _without_ones(shape: Any) -> list[int]:
    return [extent for extent in shape if extent != 1]


def _check_binary(name: str, length: object, data: object, left: int) -> None:
    if data is not None:
        raise BadInput(f'Input {quote(name)} has both "data" and "binary_data_size". Send one of them.')
    if type(length) is not int or not 0 <= length <= left:
        raise BadInput(
            f'Input {quote(name)} has {shown(length)} as its "binary_data_size", but {left:,} bytes are left after '
            f"the JSON, whose length goes in the header {_HEADER}."
        )


def _parameters(holder: dict[str, Any], whose: str) -> dict[str, Any]:
    parameters = holder.get("parameters")
    if parameters is None:
        return {}
    if not isinstance(parameters, dict):
        raise BadInput(f'The "parameters" of {whose} must be an object, not {shown(parameters)}.')
    if "shared_memory_region" in parameters:
        raise BadInput(f"Shared memory is not supported, and {whose} asks for it. Send tensors in the body.")
    return parameters


def _flag(parameters: dict[str, Any], name: str, default: bool) -> bool:
    value = parameters.get(name, default)
    if not isinstance(value, bool):
        raise BadInput(f'The parameter "{name}" must be true or false, not {shown(value)}.')
    return value


def _wanted(served: Served, request: dict[str, Any]) -> list[Wanted]:
    binary = _flag(_parameters(request, "the request"), "binary_data_output", False)
    items = request.get("outputs")
    if items is None or items == []:
        return [Wanted(name, binary) for name in served.output_names]
    if type(items) is not list or not all(type(item) is dict and type(item.get("name")) is str for item in items):
        raise BadInput('"outputs" must be a list of objects, each with a "name".')
    wanted = []
    for item in items:
        parameters = _parameters(item, f"output {quote(item['name'])}")
        wanted.append(
            Wanted(item["name"], _flag(parameters, "binary_data", binary), parameters.get("classification", 0))
        )
    v2.check_wanted(served, wanted)
    return wanted


def _write(served: Served, id: str | None, wanted: list[Wanted] | None, outputs: Arrays) -> tuple[int, bytes]:
    items: list[dict[str, object]] = []
    raws = []
    if wanted is None:
        arrays = [(name, False, array) for name, array in outputs.items()]
    else:
        arrays = [(one.name, one.binary, array) for one, array in v2.chosen(served, wanted, outputs)]
    for name, binary, array in arrays:
        item: dict[str, object] = {"name": name, "datatype": wire.datatype_of(array), "shape": array.shape}
        if binary:
            raws.append(wire.to_raw(array))
            item["parameters"] = {"binary_data_size": len(raws[-1])}
        else:
            item["data"] = jsons.nested(array.ravel())
        items.append(item)
    reply = {"model_name": served.endpoint, "model_version": str(served.version), "outputs": items}
    if id is not None:
        reply["id"] = id
    text = jsons.write(reply)
    return (len(text), b"".join([text, *raws])) if raws else (0, text)
