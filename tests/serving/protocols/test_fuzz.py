"""No request, however wrong, is the server's fault or gets memory on its own word."""

import copy
import json
import os
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tritonclient.grpc import service_pb2

from modelyard_serving.protocols import examples, wire
from modelyard_serving.replica.frames import Call
from tests.support import served_models as models
from tests.support.served_models import answerer, ask, tensor

MODELS = st.sampled_from(
    [models.table, models.typed, models.brightness, models.sensors, models.pets, models.total, models.lookup]
)
DATATYPES = st.sampled_from([*wire.DATATYPES.values(), "BF16", ""])
SIZES = st.sampled_from([0, 1, 1, 1, 2, 2, 3, 5, -1, 2**31, 2**63 - 1])
WORDS = ["name", "shape", "data", "parameters", "binary_data_size", "classification", "b64", "x", "inputs", "outputs"]
LEAVES = (
    st.sampled_from([None, True, "", "3", "NaN", "1e999", "\ud800", "\0", "é", 1e39, 1.7e308, 0.5, 2**64, 10**400])
    | st.sampled_from([float("nan"), float("-inf"), [], {}, [[]], *WORDS])
    | st.sampled_from(["0000-00-00", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59", "3/4/24", "1,234"])
    | SIZES
    | DATATYPES
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=5,
)
REQUESTS = {
    Call.ROWS: examples.plain_request,
    Call.TF_PREDICT: examples.tensorflow_request,
    Call.V2_INFER: examples.v2_request,
}
# FUZZ_EXAMPLES=20000 searches for longer, and at random.
fuzzed = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 100)),
    derandomize="FUZZ_EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def assert_no_fault(model, call, body, json_length=0):
    replica = answerer(model())
    status, _, reply = replica.answer(call, json_length, body)
    assert status in (200, 400, 413, 422), reply
    assert status == 200 or 0 < len(reply.decode()) < 2000
    assert replica.answer(Call.STATS, 0, b"")[0] == 200


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@fuzzed
@given(MODELS, st.sampled_from(list(REQUESTS)), st.data())
def test_a_good_request_with_parts_replaced(model, call, data):
    request = REQUESTS[call](model().manifest)
    if call == Call.V2_INFER:
        name = ask(model(), Call.V2_METADATA)[1]["outputs"][-1]["name"]
        wanted = {"name": name, "parameters": {"binary_data": False, "classification": 1}}
        request |= {"id": "a", "parameters": {"binary_data_output": True}, "outputs": [wanted]}
    elif "inputs" not in request and data.draw(st.booleans()):
        (row,) = request.popitem()[1]
        request["inputs"] = {name: [value] for name, value in row.items()}
    for _ in range(data.draw(st.integers(1, 2))):
        found = list(places(request))
        holder, key = found[data.draw(st.integers(0, len(found) - 1))]
        holder[key] = copy.deepcopy(data.draw(VALUES))
    assert_no_fault(model, call, json.dumps(request).encode())


@fuzzed
@given(MODELS, st.data())
def test_binary_tensors_of_any_type_shape_and_length(model, data):
    items, raws = [], []
    for item in examples.v2_request(model().manifest)["inputs"]:
        shape = data.draw(st.just(item["shape"]) | st.lists(SIZES, max_size=3))
        length = len(item["data"]) * data.draw(st.sampled_from([0, 1, 2, 4, 8]))
        items.append({"name": item["name"], "datatype": data.draw(DATATYPES), "shape": shape})
        raws.append(data.draw(st.binary(min_size=length, max_size=length)))
    message = service_pb2.ModelInferRequest(inputs=items, raw_input_contents=raws)
    assert_no_fault(model, Call.GRPC_INFER, message.SerializeToString())
    inputs = [item | {"parameters": {"binary_data_size": len(raw)}} for item, raw in zip(items, raws, strict=True)]
    head = json.dumps({"inputs": inputs}).encode()
    assert_no_fault(model, Call.V2_INFER, head + b"".join(raws), len(head))


@fuzzed
@given(
    MODELS,
    st.sampled_from([Call.ROWS, Call.FILE, Call.FILE, Call.IMAGE, Call.V2_INFER, Call.GRPC_INFER, Call.TF_PREDICT]),
    st.sampled_from(
        [b"", b"x,kind,member\n", b"index\n", b"tag,signal,sensor\n", b"x\n", b"\x1f\x8b", b"PK\3\4", b"["]
    ),
    st.binary(max_size=30) | st.text('01,\n"a-.e[]', max_size=20).map(str.encode),
)
def test_any_bytes(model, call, start, rest):
    assert_no_fault(model, call, start + rest)


@pytest.mark.parametrize("call", list(REQUESTS))
@pytest.mark.parametrize("depth", [70, 1000, 100_000])
def test_deep_nesting_is_refused(call, depth):
    deep = "[" * depth + "1" + "]" * depth
    key = {Call.ROWS: "rows", Call.TF_PREDICT: "instances", Call.V2_INFER: "inputs"}[call]
    for model in (models.table, models.brightness, models.pets):
        assert ask(model(), call, f'{{"{key}": {deep}}}'.encode())[0] in (400, 422)


@pytest.mark.parametrize("model", [models.table, models.total])
@pytest.mark.parametrize("shape", [[2**27, 3], [2**27, 0], [2**62, 2**62], [2**32, 2**32, 0]])
@pytest.mark.parametrize("datatype", ["FP32", "BYTES"])
def test_a_declared_shape_allocates_nothing(model, shape, datatype):
    replica = answerer(model())
    name = "x" if model().manifest.tensors else "all"
    item = {"name": name, "datatype": datatype, "shape": shape}
    requests = [
        (Call.V2_INFER, json.dumps({"inputs": [tensor(name, datatype, shape, [])]}).encode()),
        (Call.GRPC_INFER, service_pb2.ModelInferRequest(inputs=[item]).SerializeToString()),
        (Call.GRPC_INFER, service_pb2.ModelInferRequest(inputs=[item], raw_input_contents=[b""]).SerializeToString()),
    ]
    replica.answer(Call.GRPC_METADATA, 0, b"")
    tracemalloc.start()
    try:
        statuses = [replica.answer(call, 0, body)[0] for call, body in requests]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (statuses, peak < 2**24) == ([400] * 3, True)
