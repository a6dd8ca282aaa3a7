"""Keys, queues, timeouts and bodies."""

import gzip
import socket
import time
import zlib

import grpc
import psutil
import pytest

from modelyard.core.credentials import digest
from modelyard_serving.gateway.table import Limits
from modelyard_serving.protocols import grpc_messages as messages
from modelyard_serving.replica.frames import Call
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    "route",
    [
        *("POST /endpoints/{}/predict", "GET /endpoints/{}/openapi.json", "GET /metrics", "GET /v2/models/{}"),
        *("GET /v2/models/{}/ready", "GET /v2/models/{}/config", "POST /v2/models/{}/versions/1/infer"),
        *("GET /v1/models/{}", "GET /v1/models/{}/labels/live/metadata", "POST /v1/models/{}:predict"),
    ],
)
def test_every_route_about_a_model_needs_its_key(stage, replica, endpoint, route):
    endpoint.route(replica, labels={"live": 1})
    method, path = route.format(endpoint.name).split()
    keys = [{}, {"authorization": "Bearer myk_wrong"}, endpoint.headers]
    assert [stage.http.request(method, path, headers=key).status_code for key in keys] == [401, 401, 200]


def test_a_key_opens_and_measures_its_own_endpoint_alone(stage, endpoint):
    other = stage.endpoint()
    other.route(stage.replica())
    assert endpoint.call(headers=other.headers).status_code == 401
    assert set(other.series("modelyard_gateway_held_requests")) == {(other.name,)}


def test_a_limited_key_is_told_how_long_to_wait(replica, endpoint):
    endpoint.route(replica, key_rates={digest(endpoint.key): 0.001})
    first, second = endpoint.call(), endpoint.call()
    assert (first.status_code, second.status_code, len(replica.requests)) == (200, 429, 1)
    assert 900 < int(second.headers["retry-after"]) <= 1000
    assert "limited to 0.001 requests a second" in second.json()["error"]


def test_a_limited_key_gets_its_rate_and_no_more(replica, endpoint):
    endpoint.route(replica, key_rates={digest(endpoint.key): 10})
    began = time.monotonic()
    eventually(lambda: [endpoint.call() for _ in range(10)] and len(replica.requests) > 13)
    assert len(replica.requests) <= 10 + 10 * (time.monotonic() - began)


def test_a_full_queue_refuses_and_then_recovers(replica, endpoint, pool):
    endpoint.route(replica, limits=Limits(queue=3))
    replica.answer = lambda body: None
    held = [pool.submit(endpoint.call, b"%d" % number) for number in range(3)]
    eventually(lambda: len(replica.held) == 3)
    refused = endpoint.call(b"x" * 5_000_000)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    replica.release()
    assert [reply.result().content for reply in held] == [b"0", b"1", b"2"]
    assert endpoint.call().status_code == 200


def test_the_queue_is_bounded_in_bytes_too(replica, endpoint, pool):
    replica.answer = lambda body: None
    held = [pool.submit(endpoint.call, bytes(30 * 2**20)) for _ in range(4)]
    eventually(lambda: len(replica.held) == 4)
    assert "holds 120 MB of requests" in endpoint.call(bytes(9 * 2**20)).json()["error"]
    replica.held[:], replica.requests[:] = [(writer, id, b"") for writer, id, _ in replica.held], []
    replica.release()
    assert [reply.result().status_code for reply in held] == [200] * 4


def test_a_replica_that_does_not_answer_times_out_and_is_avoided(stage, replica, endpoint):
    replica.answer = lambda body: None
    endpoint.route(replica, limits=Limits(timeout_seconds=0.05))
    late = endpoint.call(b"late")
    eventually(lambda: replica.withdrawn == [b"late"])
    assert (late.status_code, late.json()) == (504, {"error": "The model did not answer within 0.05 s."})
    endpoint.route(replica, stage.replica())
    assert [endpoint.call().status_code for _ in range(3)] == [200] * 3


def test_a_request_whose_caller_leaves_is_withdrawn(stage, replica, endpoint):
    replica.answer = lambda body: None
    request = messages.ModelInferRequest(model_name=endpoint.name).SerializeToString()
    with stage.channel() as channel:
        infer = channel.unary_unary(f"/{messages.SERVICE}/ModelInfer")
        call = infer.future(request, metadata=list(endpoint.headers.items()))
        eventually(lambda: replica.held)
        call.cancel()
    eventually(lambda: replica.withdrawn == [request])
    with socket.create_connection((stage.http.base_url.host, stage.http.base_url.port)) as caller:
        head = f"POST /endpoints/{endpoint.name}/predict HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {endpoint.key}"
        caller.sendall(f"{head}\r\ncontent-length: 4\r\n\r\ngone".encode())
        eventually(lambda: len(replica.held) == 2)
    eventually(lambda: replica.withdrawn == [request, b"gone"])
    assert endpoint.series("modelyard_gateway_held_requests") == {(endpoint.name,): 0}
    replica.release()
    eventually(lambda: endpoint.series("modelyard_gateway_requests_total") == {(endpoint.name, "false", "499", "1"): 2})


def test_a_replica_that_hangs_has_failed_though_its_caller_left_first(stage, replica, endpoint):
    replica.answer = lambda body: None
    endpoint.route(replica, limits=Limits(timeout_seconds=0.5))
    request = messages.ModelInferRequest(model_name=endpoint.name).SerializeToString()
    with stage.channel() as channel:
        infer = channel.unary_unary(f"/{messages.SERVICE}/ModelInfer")
        call = infer.future(request, metadata=list(endpoint.headers.items()))
        eventually(lambda: replica.held)
        call.cancel()
    eventually(lambda: endpoint.demanded(1, "failed") == 1)


TEXT = b"".join(b"%d," % number for number in range(150_000))


@pytest.mark.parametrize(
    ("coding", "packed"),
    [
        ("gzip", gzip.compress(TEXT, 1)),
        ("deflate", zlib.compress(TEXT, 1)),
        ("gzip", gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:], 1)),
    ],
    ids=["gzip", "deflate", "two members"],
)
def test_a_compressed_body_is_unpacked(endpoint, coding, packed):
    assert endpoint.call(packed, {"content-encoding": coding}).content == TEXT


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (bytes(1001), {}, 413, "limit of 1,000 bytes"),
        (bytes(40 * 2**20), {}, 413, "limit of 1,000 bytes"),
        ([bytes(600)] * 3000, {}, 413, "limit of 1,000 bytes"),
        (gzip.compress(bytes(500_000)), {"content-encoding": "gzip"}, 413, "once it is unpacked"),
        (gzip.compress(b"abc")[:-3], {"content-encoding": "gzip"}, 400, "cut short"),
        (b"", {"content-encoding": "gzip"}, 400, "cut short"),
        (b"{}", {"content-encoding": "deflate"}, 400, "not the deflate"),
        (b"{}", {"content-encoding": "br"}, 415, '"br"'),
        (b"{}", {"inference-header-content-length": "3"}, 400, "up to the body's 2 bytes"),
        (b"{}", {"inference-header-content-length": "-1"}, 400, "must be a number"),
    ],
    ids=range(10),
)
def test_a_body_that_cannot_be_taken_never_reaches_a_replica(replica, endpoint, body, headers, status, cause):
    endpoint.route(replica, limits=Limits(body_bytes=1000))
    reply = endpoint.call(body, headers)
    assert (reply.status_code, cause in reply.json()["error"], replica.requests) == (status, True, []), reply.text
    assert endpoint.call(bytes(1000)).status_code == 200
    assert eventually(lambda: endpoint.series("modelyard_gateway_held_requests") == {(endpoint.name,): 0})


@pytest.mark.parametrize(
    ("content_type", "call"),
    [
        ("image/png", Call.IMAGE),
        ("Text/CSV; charset=utf-8", Call.FILE),
        ("application/x-www-form-urlencoded", Call.ROWS),
    ],
)
def test_the_content_type_says_what_a_plain_body_is(replica, endpoint, content_type, call):
    endpoint.call(b"body", {"content-type": content_type})
    assert replica.requests == [(call, b"body")]


def test_a_wrong_method_or_path_is_named(stage, endpoint):
    wrong = endpoint.get(f"/v2/models/{endpoint.name}/infer")
    assert (wrong.status_code, wrong.headers["allow"]) == (405, "POST")
    assert "no such route" in stage.http.post(f"/v1/models/{endpoint.name}:classify").json()["error"]


def test_grpc_has_the_same_keys_and_limits(stage, replica, endpoint):
    def code(body, headers=endpoint.headers, **options):
        try:
            infer(body, metadata=list(headers.items()), timeout=60, **options)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"

    def request(size=0, name=endpoint.name):
        return messages.ModelInferRequest(model_name=name, raw_input_contents=[bytes(size)]).SerializeToString()

    endpoint.route(replica, limits=Limits(body_bytes=1000))
    with stage.channel() as channel:
        infer = channel.unary_unary(f"/{messages.SERVICE}/ModelInfer")
        assert code(request()) == "OK"
        assert code(request(), {}) == code(request(), {"authorization": "Bearer no"}) == "UNAUTHENTICATED"
        assert code(request(name="absent")) == "NOT_FOUND"
        assert code(b"\xff\xff") == "INVALID_ARGUMENT"
        assert code(request(1000)) == "RESOURCE_EXHAUSTED"
        assert code(request(40 * 2**20), compression=grpc.Compression.Gzip) == "RESOURCE_EXHAUSTED"
        replica.answer = lambda body: (422, "é".encode() * 20_000)
        assert code(request()) == "INVALID_ARGUMENT"
    assert len(replica.requests) == 2


def test_what_grpc_refuses_is_not_kept(stage, replica, endpoint):
    def refuse(count):
        for _ in range(count):
            assert infer.future(body, metadata=list(endpoint.headers.items())).code().name == "RESOURCE_EXHAUSTED"
        return sum(one.memory_info().rss for one in psutil.Process(stage.gateway.process.pid).children())

    endpoint.route(replica, limits=Limits(body_bytes=1000))
    body = messages.ModelInferRequest(model_name=endpoint.name, raw_input_contents=[bytes(2**22)]).SerializeToString()
    with stage.channel() as channel:
        infer = channel.unary_unary(f"/{messages.SERVICE}/ModelInfer")
        before = refuse(2)
        assert refuse(50) - before < 50 * len(body)
