"""The gateway as an application's client sees it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.e2e.cli.steps import SETOSA, call, deploy_flowers, species_of
from tests.support.tables import parse_csv
from tests.support.waiting import eventually


def test_missing_values_and_unseen_categories_predict_normally(flowers):
    assert species_of(flowers.deployment, SETOSA | {"sepal width": None, "bed": "greenhouse"}) == "setosa"


def test_csv_and_json_give_the_same_answer(flowers):
    as_csv = call(flowers.deployment, content=flowers.file.read_bytes(), headers={"Content-Type": "text/csv"})
    as_json = call(flowers.deployment, json={"rows": parse_csv(flowers.file.read_text())})
    assert as_csv.json() == as_json.json()
    assert len(as_csv.json()["predictions"]) == 150


def test_concurrent_callers_each_get_their_own_rows(flowers):
    rows = parse_csv(flowers.file.read_text())[40:110]
    together = call(flowers.deployment, json={"rows": rows}).json()["predictions"]
    headers = {"Authorization": f"Bearer {flowers.deployment['key']}"}
    with httpx.Client(headers=headers, trust_env=False, timeout=60) as client, ThreadPoolExecutor(16) as pool:
        apart = list(pool.map(lambda row: client.post(flowers.deployment["predict_url"], json={"rows": [row]}), rows))
    for alone, expected in zip(apart, together, strict=True):
        assert alone.json()["predictions"][0]["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"json": {"rows": [{"sepal length": 5}]}}, 422, '"petal width"'),
        ({"json": {"rows": [SETOSA | {"sepal width": "wide"}]}}, 422, '"sepal width"'),
        ({"json": [SETOSA]}, 422, 'no "rows"'),
        ({"content": b"{"}, 422, "not JSON"),
        ({"content": b"", "headers": {"Content-Type": "text/csv"}}, 422, "empty"),
        ({"json": {"rows": [SETOSA]}, "key": "myk_wrong"}, 401, "API key"),
        ({"json": {"rows": [SETOSA]}, "headers": {"Authorization": "Basic abc"}}, 401, "No API key"),
    ],
)
def test_a_bad_request_names_its_cause(flowers, request_, status, cause):
    response = call(flowers.deployment, **dict(request_))
    assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text


def test_only_a_key_holder_learns_that_an_endpoint_does_not_exist(site, flowers):
    absent = flowers.deployment | {"predict_url": f"{site.gateway_url}/endpoints/absent/predict"}
    assert [call(absent, key, json={}).status_code for key in (None, "myk_wrong")] == [404, 401]


def test_a_key_works_from_its_creation_to_its_revocation(site, flowers):
    keys = f"/endpoints/{flowers.deployment['id']}/keys"
    made = site.post(keys, name="brief")
    assert call(flowers.deployment, made["secret"], json={"rows": []}).status_code == 200
    site.api.delete(f"{keys}/{made['key']['id']}")
    eventually(lambda: call(flowers.deployment, made["secret"], json={"rows": []}).status_code == 401)
    assert species_of(flowers.deployment) == "setosa"


def test_grpc_health_checks_ask_for_the_key(flowers):
    with grpc.insecure_channel(flowers.deployment["grpc_url"], options=[("grpc.enable_http_proxy", 0)]) as channel:
        check, request = health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest(service="flowers")
        answer = check(request, metadata=[("authorization", f"Bearer {flowers.deployment['key']}")], timeout=30)
        assert answer.status == answer.SERVING
        with pytest.raises(grpc.RpcError) as refused:
            check(request, timeout=30)
        assert refused.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_an_endpoint_is_updated_without_a_failed_request_and_can_be_stopped(site, flowers, tmp_path):
    _, first = deploy_flowers(site, tmp_path, "updated")
    assert call(first, flowers.deployment["key"], json={"rows": []}).status_code == 401
    site.json("train", "updated", "--target", "species", "--name", "updated")
    deployed = threading.Event()

    def keep_calling():
        versions = []
        while not deployed.wait(0.02):
            versions.append(call(first, json={"rows": [SETOSA]}).raise_for_status().json()["version"])
        return versions

    with ThreadPoolExecutor(1) as pool:
        calling = pool.submit(keep_calling)
        try:
            assert site.json("deploy", "updated")["predict_url"] == first["predict_url"]
        finally:
            deployed.set()
    assert calling.result()[0] == 1
    assert call(first, json={"rows": []}).json()["version"] == 2

    site.post(f"/endpoints/{first['id']}/stop")
    eventually(lambda: call(first, json={"rows": []}).json() == {"error": 'The endpoint "updated" is stopped.'})
