"""The Open Inference Protocol's bodies. `tritonclient` writes and reads them wherever it can."""

import json

import ml_dtypes
import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from pytest import approx
from tritonclient.grpc import service_pb2
from tritonclient.utils import np_to_triton_dtype

from modelyard_serving.replica.frames import Call
from tests.support import served_models as models
from tests.support.served_models import answerer, ask, table_probabilities, tensor

EXTREMES = {
    "bool": np.array([[True, False]]),
    "string": np.array([["é\0", ""]], object),
    "float16": np.array([[0.1, -65504]], np.float16),
    "float": np.array([[0.1, 3.4e38]], np.float32),
    "double": np.array([[0.1, -1.7e308]]),
    **{
        name: np.array([[np.iinfo(name).min, np.iinfo(name).max]], name)
        for name in (f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
    },
}
X = tensor("x", "FP32", [1, 3], [1, 2, 3])


def over_http(model, array, *, binary=True, datatype=None):
    given = tritonclient.http.InferInput("x", array.shape, datatype or np_to_triton_dtype(array.dtype))
    given.set_data_from_numpy(array, binary)
    wanted = [tritonclient.http.InferRequestedOutput("y", binary)]
    body, json_length = tritonclient.http.InferenceServerClient.generate_request_body([given], wanted)
    status, json_length, reply = answerer(model).answer(Call.V2_INFER, json_length or 0, body)
    if status != 200:
        return reply.decode()
    assert bool(json_length) == binary
    return tritonclient.http.InferenceServerClient.parse_response_body(reply, header_length=json_length or None)


def over_grpc(model, **fields):
    request = service_pb2.ModelInferRequest(**fields).SerializeToString()
    status, _, reply = answerer(model).answer(Call.GRPC_INFER, 0, request)
    return service_pb2.ModelInferResponse.FromString(reply) if status == 200 else (status, reply.decode())


def values(array):
    return [value.decode() if isinstance(value, bytes) else value for value in array.ravel().tolist()]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("type", EXTREMES)
def test_every_datatype_comes_back_exactly_over_http(type, binary):
    array = EXTREMES[type]
    result = over_http(models.identity(type), array, binary=binary).as_numpy("y")
    assert (result.dtype, result.shape, values(result)) == (array.dtype, (1, 2), values(array))


@pytest.mark.parametrize("type", EXTREMES)
def test_every_datatype_comes_back_exactly_as_raw_contents(type):
    array = EXTREMES[type]
    given = tritonclient.grpc.InferInput("x", array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
    reply = over_grpc(models.identity(type), inputs=[given._get_tensor()], raw_input_contents=[given._get_content()])
    result = tritonclient.grpc.InferResult(reply).as_numpy("y")
    assert (result.dtype, result.shape, values(result)) == (array.dtype, (1, 2), values(array))


@pytest.mark.parametrize(
    ("type", "datatype", "contents"),
    [
        ("bool", "BOOL", {"bool_contents": [True, False]}),
        ("int8", "INT8", {"int_contents": [-128, 127]}),
        ("uint16", "UINT16", {"uint_contents": [0, 65535]}),
        ("int64", "INT64", {"int64_contents": [-(2**63), 2**63 - 1]}),
        ("uint64", "UINT64", {"uint64_contents": [0, 2**64 - 1]}),
        ("float", "FP32", {"fp32_contents": [0.5, 2]}),
        ("double", "FP64", {"fp64_contents": [0.1, 2]}),
        ("string", "BYTES", {"bytes_contents": [b"", "é".encode()]}),
    ],
)
def test_typed_contents_come_back_exactly(type, datatype, contents):
    sent = {"name": "x", "datatype": datatype, "shape": [1, 2], "contents": contents}
    reply = over_grpc(models.identity(type), id="r", inputs=[sent])
    assert (reply.model_name, reply.model_version, reply.id, reply.outputs[0].datatype) == (
        "shop-2",
        "7",
        "r",
        datatype,
    )
    assert tritonclient.grpc.InferResult(reply).as_numpy("y").tolist() == list(contents.values())


def test_binary_values_of_another_datatype_are_converted_unless_that_changes_them():
    assert over_http(models.identity("float"), np.array([[1, 2]])).as_numpy("y").tolist() == [[1, 2]]
    assert over_http(models.identity("uint8"), np.array([[0.0, 255.0]])).as_numpy("y").tolist() == [[0, 255]]
    halves = np.array([[1.5, -2]], ml_dtypes.bfloat16)
    body = json.dumps(
        {"inputs": [tensor("x", "BF16", [1, 2], None) | {"parameters": {"binary_data_size": 4}}]}
    ).encode()
    reply = ask(models.identity("float"), Call.V2_INFER, body + halves.tobytes(), len(body))[1]
    assert reply["outputs"][0]["data"] == [1.5, -2]
    for type, array in [
        ("uint8", np.array([[1, 1], [1, 256]])),
        ("uint64", np.array([[1, 1], [1, -1]])),
        ("int64", np.array([[1, 1], [1, 2**63]], np.uint64)),
        ("int64", np.array([[1, 1], [1, 2.0**63]])),
        ("int32", np.array([[1, 1], [1, np.nan]])),
        ("bool", np.array([[1, 0], [1, 2]])),
        ("float", np.array([[1, np.inf], [1, 1e39]])),
    ]:
        assert over_http(models.identity(type), array).startswith('Row 2, value 2: input "x" ')


def test_the_reply_has_the_id_and_only_the_requested_outputs_in_their_order():
    request = {"id": "42", "inputs": [X], "outputs": [{"name": "prediction"}, {"name": "logits"}]}
    assert ask(models.pets(), Call.V2_INFER, request)[1] == {
        "model_name": "shop-2",
        "model_version": "7",
        "id": "42",
        "outputs": [tensor("prediction", "BYTES", [1], ["eel"]), tensor("logits", "FP32", [1, 3], [1, 2, 3])],
    }


def test_data_may_be_nested_and_numbers_spelt_in_any_way():
    request = {"inputs": [tensor("x", "FP64", [2.0, "3"], [[9, 0, 0], [0, "9", 0]])]}
    assert ask(models.pets(), Call.V2_INFER, request)[1]["outputs"][1]["data"] == ["cat", "dog"]


def test_classification_gives_the_best_values_with_their_labels():
    request = {
        "inputs": [tensor("x", "FP32", [2, 3], [1.1, 3.3, 0.5, 0, 1, 2])],
        "outputs": [{"name": "logits", "parameters": {"classification": 2}}],
    }
    assert ask(models.pets(), Call.V2_INFER, request)[1]["outputs"] == [
        tensor("logits", "BYTES", [2, 2], ["3.3:1:dog", "1.1:0:cat", "2.0:2:eel", "1.0:1:dog"])
    ]


def test_a_table_model_takes_a_tensor_for_each_column_or_one_for_all():
    columns = [
        tensor("member", "BOOL", [2, 1], [True, False]),
        tensor("x", "FP32", [2], [2, None]),
        tensor("kind", "INT64", [2], [3, 4]),
    ]
    expected = approx([*table_probabilities(2, "3", True), *table_probabilities(None, "4", False)])
    for inputs in (columns, [tensor("input-0", "FP64", [2, 3], [2, 3, 1, None, 4, 0])]):
        labels, probabilities = ask(models.table(), Call.V2_INFER, {"inputs": inputs})[1]["outputs"]
        assert labels == tensor("prediction", "BYTES", [2], ["Yes", "No"])
        assert probabilities == tensor("probabilities", "FP64", [2, 2], expected)


def test_a_scalar_output_has_an_empty_shape():
    reply = ask(models.total(), Call.V2_INFER, {"inputs": [X]})[1]
    assert reply["outputs"] == [tensor("y", "FP32", [], [6])]


def test_the_configuration_leaves_the_rows_out_of_a_batched_models_dims():
    config = ask(models.pets(), Call.V2_CONFIG)[1]
    assert (config["max_batch_size"], config["input"]) == (512, [{"name": "x", "data_type": "TYPE_FP32", "dims": [3]}])
    config = ask(models.total(), Call.V2_CONFIG)[1]
    assert (config["max_batch_size"], config["input"][0]["dims"]) == (0, [-1, -1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inputs": []}, 'needs "inputs"'),
        ({"inputs": [X, {}]}, 'Input 2 must be an object with a "name"'),
        ({"inputs": [X | {"name": "input-0"}]}, 'The request lacks the input "x". It has "input-0"'),
        ({"inputs": [X | {"datatype": "INT8", "data": [1.0, 2.5, 3]}]}, 'value 2: input "x" is declared as INT8'),
        ({"inputs": [X, X]}, 'Input "x" is given twice'),
        ({"inputs": [X, X | {"name": "z"}]}, 'The model has no input "z". It takes "x"'),
        ({"inputs": [X | {"datatype": "float"}]}, 'Input "x" has "float" as its "datatype"'),
        ({"inputs": [X | {"shape": [-1, 3]}]}, 'Input "x" has -1 in its "shape"'),
        ({"inputs": [X | {"shape": [2, 3]}]}, 'has 3 in its "data", but its shape [2, 3] calls for 6 values'),
        ({"inputs": [X | {"shape": [3]}]}, "the model takes [-1, 3]. For one row, send [1, 3]"),
        ({"inputs": [X | {"shape": [2, 3], "data": [[1, 2]] * 3}]}, "nested as [3, 2], but its shape is [2, 3]"),
        ({"inputs": [X | {"data": [1, "two", 3]}]}, 'Row 1, value 2: input "x" needs a number but has "two"'),
        ({"inputs": [X | {"data": [1, [2], 3]}]}, 'Row 1, value 2: input "x" needs a number but has a list'),
        ({"inputs": [X | {"data": [1, 2, True]}]}, 'Row 1, value 3: input "x" needs a number but has true'),
        ({"inputs": [X | {"data": [1e39, 2, 3]}]}, "too large for float32"),
        ({"inputs": [X | {"data": None}]}, 'has neither "data" nor'),
        ({"inputs": [X | {"data": None, "parameters": {"binary_data_size": 12}}]}, "Inference-Header-Content-Length"),
        ({"inputs": [X | {"parameters": {"shared_memory_region": "r"}}]}, "Shared memory is not supported"),
        ({"id": 3}, '"id" must be a string'),
        ({"outputs": [{"name": "y"}]}, 'no output "y". It gives "logits", "prediction", "probabilities"'),
        ({"outputs": [{"name": "logits"}] * 2}, "requested twice"),
        ({"outputs": [{"name": "prediction", "parameters": {"classification": 1}}]}, "holds no numbers"),
    ],
)
def test_bad_json_is_named(change, message):
    status, reply = ask(models.pets(), Call.V2_INFER, {"inputs": [X]} | change)
    assert status == 400
    assert message in reply


@pytest.mark.parametrize(
    ("datatype", "size", "raw", "message"),
    [
        ("FP32", 8, bytes(8), "has 8 bytes of FP32"),
        ("FP32", 12, bytes(13), "1 bytes at the end of the body"),
        ("BYTES", 9, b"\0\0\0\0\xff\xff\xff\xffa", "cut short in value 2"),
        ("BYTES", 8, bytes(8), "has 2 values, but its shape [1, 3] calls for 3"),
    ],
)
def test_bad_binary_is_named(datatype, size, raw, message):
    item = {"name": "x", "datatype": datatype, "shape": [1, 3], "parameters": {"binary_data_size": size}}
    head = json.dumps({"inputs": [item]}).encode()
    status, reply = ask(models.pets(), Call.V2_INFER, head + raw, len(head))
    assert status == 400
    assert message in reply


def test_a_bad_message_is_named():
    item = {"name": "x", "datatype": "FP32", "shape": [1, 3]}
    filled = item | {"contents": {"fp32_contents": [1, 2, 3]}}
    for fields, message in [
        ({"inputs": [item | {"contents": {"fp64_contents": [1, 2, 3]}}]}, "has 0 in its fp32_contents"),
        ({"inputs": [item | {"datatype": "FP16"}]}, "goes only in raw_input_contents"),
        ({"inputs": [item], "raw_input_contents": [bytes(12)] * 2}, "1 inputs but 2 raw_input_contents"),
        ({"inputs": [filled], "raw_input_contents": [bytes(12)]}, "as well as raw_input_contents"),
        ({"inputs": [filled], "outputs": [{"name": "y"}]}, 'no output "y"'),
    ]:
        status, reply = over_grpc(models.pets(), **fields)
        assert (status, message in reply) == (400, True), reply
    assert ask(models.pets(), Call.GRPC_INFER, b"\xff") == (400, "The message is not a ModelInferRequest.")
