"""Stock clients against `modelyard serve`: a real gateway and a real replica."""

import gzip
import math
import queue
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import tritonclient.grpc
import tritonclient.http
from pytest import approx
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support import served_models as models
from tests.support.serve import Serve
from tests.support.served_models import table_probabilities
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.once]

COLUMNS = {"x": np.array([2, np.nan]), "kind": np.array(["a", "é"], object), "member": np.array([True, False])}
CHANCES = np.array([table_probabilities(2, "a", True), table_probabilities(None, "é", False)])
SENSORS = {
    "tag": np.array([b"foo", b""], object),
    "signal": np.arange(10, dtype=np.int32).reshape(2, 5),
    "sensor": np.arange(8, dtype=np.float32).reshape(2, 2, 2),
}


def served(bundle, name, tmp_path_factory):
    path = tmp_path_factory.mktemp(name) / "model.bundle"
    bundle.save(path)
    return Serve(path, name)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with served(models.table(), "shop", tmp_path_factory) as serve:
        yield serve


@pytest.fixture(scope="module")
def sensors(tmp_path_factory):
    with served(models.sensors(), "sensors", tmp_path_factory) as serve:
        yield serve


class Triton:
    """One of `tritonclient`'s three ways to call."""

    def __init__(self, serve, way):
        self.module = tritonclient.grpc if way == "grpc" else tritonclient.http
        self.client = self.module.InferenceServerClient(serve.grpc_address if way == "grpc" else serve.address)
        self.serve, self.way = serve, way
        self._options = {"binary_data": False} if way == "json" else {}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.client.close()

    def inputs(self, arrays):
        inputs = []
        for name, array in arrays.items():
            inputs.append(self.module.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)))
            inputs[-1].set_data_from_numpy(array, **self._options)
        return inputs

    def infer(self, arrays, *outputs, class_count=0, **options):
        wanted = [self.module.InferRequestedOutput(one, class_count=class_count, **self._options) for one in outputs]
        # The HTTP client adds its own headers to the dictionary that it is given.
        name, headers = self.serve.name, dict(self.serve.headers)
        return self.client.infer(name, self.inputs(arrays), outputs=wanted or None, headers=headers, **options)

    def described(self, method):
        options = {"as_json": True} if self.way == "grpc" else {}
        return getattr(self.client, method)(self.serve.name, headers=self.serve.headers, **options)


ways = pytest.mark.parametrize("way", ["binary", "json", "grpc"])


def texts(array):
    return [value.decode() if isinstance(value, bytes) else value for value in array.ravel()]


@pytest.mark.parametrize("way", ["binary", "grpc"])
def test_health_and_metadata(shop, way):
    with Triton(shop, way) as triton:
        client = triton.client
        assert client.is_server_live() and client.is_server_ready()
        assert client.is_model_ready("shop", headers=shop.headers)
        metadata, config = triton.described("get_model_metadata"), triton.described("get_model_config")
    assert (metadata["name"], metadata["versions"]) == ("shop", ["1"])
    described = [(one["name"], one["datatype"], [*map(int, one["shape"])]) for one in metadata["inputs"]]
    assert described == [("x", "FP64", [-1]), ("kind", "BYTES", [-1]), ("member", "BOOL", [-1])]
    assert [[*map(int, one["shape"])] for one in metadata["outputs"]] == [[-1], [-1, 2]]
    types = [one["data_type"] for one in config.get("config", config)["input"]]
    assert types == ["TYPE_FP64", "TYPE_STRING", "TYPE_BOOL"]


@ways
def test_a_table_model_gives_labels_and_probabilities(shop, way):
    with Triton(shop, way) as triton:
        result = triton.infer(COLUMNS, request_id="r-1", model_version="1")
        only = triton.infer(COLUMNS, "prediction")
        best = triton.infer(COLUMNS, "probabilities", class_count=1).as_numpy("probabilities")
    response = result.get_response(as_json=True) if way == "grpc" else result.get_response()
    assert (response["id"], response["model_name"], response["model_version"]) == ("r-1", "shop", "1")
    assert result.as_numpy("probabilities") == approx(CHANCES)
    assert texts(result.as_numpy("prediction")) == texts(only.as_numpy("prediction")) == ["Yes", "No"]
    assert only.as_numpy("probabilities") is None
    assert [text.split(":")[1:] for text in texts(best)] == [["1", "Yes"], ["0", "No"]]


@ways
def test_a_tensor_model_gives_its_own_tensors(sensors, way):
    with Triton(sensors, way) as triton:
        result = triton.infer(SENSORS, "doubled", "echo", "negated")
    np.testing.assert_array_equal(result.as_numpy("doubled"), SENSORS["sensor"] * 2, strict=True)
    np.testing.assert_array_equal(result.as_numpy("negated"), -SENSORS["signal"], strict=True)
    assert texts(result.as_numpy("echo")) == ["foo", ""]


@ways
def test_bad_input_reaches_the_client_with_its_field_and_row(shop, way):
    with Triton(shop, way) as triton, pytest.raises(InferenceServerException) as refusal:
        triton.infer(COLUMNS | {"x": np.array(["3", "lots"], object)})
    assert refusal.value.message() == 'Row 2: column "x" needs a number but has "lots".'
    assert refusal.value.status() == ("StatusCode.INVALID_ARGUMENT" if way == "grpc" else "400")


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_binary_tensors_may_be_compressed(shop, algorithm):
    with Triton(shop, "binary") as triton:
        result = triton.infer(
            COLUMNS, request_compression_algorithm=algorithm, response_compression_algorithm=algorithm
        )
    assert result.as_numpy("probabilities") == approx(CHANCES)


def test_a_stream_answers_each_request_and_survives_a_bad_one(shop):
    results = queue.Queue()
    with Triton(shop, "grpc") as triton:
        triton.client.start_stream(lambda result, error: results.put((result, error)), headers=shop.headers)
        triton.client.async_stream_infer("shop", triton.inputs({"x": COLUMNS["x"]}))
        assert 'lacks the columns "kind", "member"' in results.get(timeout=60)[1].message()
        triton.client.async_stream_infer("shop", triton.inputs(COLUMNS))
        assert results.get(timeout=60)[0].as_numpy("probabilities") == approx(CHANCES)


def test_callers_at_once_get_their_own_rows(sensors):
    def call(caller):
        with Triton(sensors, ["binary", "json", "grpc"][caller % 3]) as triton:
            for turn in range(15):
                rows = 1 + (caller + turn) % 4
                tags = [f"{caller}/{turn}/{row}" for row in range(rows)]
                signals = np.random.default_rng([caller, turn]).integers(0, 2**30, (rows, 5), np.int32)
                arrays = {"tag": np.array(tags, object), "signal": signals, "sensor": np.zeros((rows, 2, 2), "f")}
                result = triton.infer(arrays, "echo", "negated")
                assert texts(result.as_numpy("echo")) == tags
                assert result.as_numpy("negated").tolist() == (-signals).tolist()

    with ThreadPoolExecutor(9) as pool:
        list(pool.map(call, range(9)))


def test_tensorflow_servings_routes(sensors):
    assert sensors.http.get("/v1/models/sensors").json() == {
        "model_version_status": [
            {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
        ]
    }
    metadata = sensors.http.get("/v1/models/sensors/versions/1/metadata").json()
    signature = metadata["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert [one["dtype"] for one in signature["inputs"].values()] == ["DT_STRING", "DT_INT32", "DT_FLOAT"]
    body = b'{"instances": [{"tag": {"b64": "Zm9v"}, "signal": [1, 2, 3, 4, 5], "sensor": [[NaN, 2], [3, Infinity]]}]}'
    # As `curl -d` sends it.
    headers = {"content-type": "application/x-www-form-urlencoded"}
    for path in ("/v1/models/sensors:predict", "/v1/models/sensors/versions/1:predict"):
        (row,) = sensors.http.post(path, content=body, headers=headers).json()["predictions"]
        assert (row["echo"], row["tag_bytes"]) == ("foo", {"b64": "Zm9v"})
        np.testing.assert_array_equal(row["doubled"], [[math.nan, 4], [6, math.inf]])
    columns = {"tag": ["a"], "signal": [[1] * 5], "sensor": [[[0, 0]] * 2]}
    reply = sensors.http.post("/v1/models/sensors:predict", json={"inputs": columns})
    assert reply.json()["outputs"]["negated"] == [[-1] * 5]
    refusal = sensors.http.post("/v1/models/sensors:predict", json={"inputs": columns | {"tag": [3]}})
    assert (refusal.status_code, refusal.json()) == (400, {"error": 'Row 1: input "tag" needs text but has 3.'})


def test_the_plain_routes_are_those_that_the_endpoint_describes(shop):
    path, *_ = shop.http.get("/endpoints/shop/openapi.json").json()["paths"]
    file = b"x,kind,member\n2,a,yes\n"
    replies = [
        shop.http.post(path, json={"rows": [{"x": "2", "kind": "a", "member": True}]}),
        shop.http.post(path, content=file, headers={"content-type": "text/csv"}),
        shop.http.post(path, content=gzip.compress(file), headers={"content-type": "application/gzip"}),
    ]
    expected = [{"prediction": "Yes", "probabilities": approx(dict(zip(["No", "Yes"], CHANCES[0], strict=True)))}]
    assert [reply.json() for reply in replies] == [{"model": "shop", "version": 1, "predictions": expected}] * 3


def test_a_replica_ends_cleanly_on_sigterm(tmp_path_factory):
    with served(models.half_plus_three(), "half", tmp_path_factory) as serve:
        reply = serve.http.post("/v1/models/half:predict", json={"instances": [1.0, 2.0, 5.0]})
        assert reply.json() == {"predictions": [3.5, 4.0, 5.5]}
        children = psutil.Process(serve.process.pid).children(recursive=True)
        (replica,) = [child for child in children if "replica.process" in " ".join(child.cmdline())]
        replica.send_signal(signal.SIGTERM)
        eventually(lambda: "It has answered every request" in serve.output, what="the replica to stop")
