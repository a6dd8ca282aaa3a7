"""From the SDK, through the web app, to a gateway that answers as the test says."""

import base64
import io
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from modelyard.client import Client, ModelyardError, calls
from modelyard_serving.endpoints import schemas
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.endpoints.status import status_of

BUSY = (429, {"error": "The queue is full."}, {"Retry-After": "7"})


def doubled(request):
    return 200, {"model": "prices", "version": 4, "predictions": [{"prediction": 2 * row["x"]} for row in request]}, {}


@pytest.fixture
def gateway(settings):
    """It gives its `replies` in turn, and then doubles each row's x."""
    script = SimpleNamespace(replies=[], paths=[], bodies=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            script.paths.append(self.path)
            script.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = script.replies.pop(0) if script.replies else doubled
            status, body, headers = reply(script.bodies[-1]["rows"]) if callable(reply) else reply
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        settings.LOCAL_HOST, settings.INFERENCE_PORT = server.server_address
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield script
        server.shutdown()


@pytest.fixture
def endpoint(owner, project, register):
    return owner.post(f"/projects/{project.pk}/endpoints", model_id=register().model_id)["endpoint"]


@pytest.fixture
def endpoints(owner, project, endpoint):
    def send(request):
        answer = owner.call(request.method, request.url.raw_path.decode().removeprefix("/api/v1"), request.content)
        return httpx.Response(answer.status_code, headers=dict(answer.headers), content=answer.content)

    with Client("http://localhost", "unused", project.pk) as client:
        client.api._http._transport = httpx.MockTransport(send)
        yield client.endpoints


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(calls, "time", SimpleNamespace(sleep=waits.append))
    return waits


def test_an_overloaded_endpoint_is_asked_again_when_it_says(endpoints, gateway, waits):
    gateway.replies = [BUSY, BUSY]
    assert [answer.prediction for answer in endpoints.predict("prices", [{"x": 4}])] == [8]
    assert [7 <= wait <= 9 for wait in waits] == [True, True]


def test_rows_are_shaped_for_the_version_that_answers(endpoints, gateway, register, monkeypatch):
    deployed = register()
    deployed.manifest["inputs"][0]["name"] = "renamed"
    deployed.save()
    Endpoint.objects.update(version=deployed)
    monkeypatch.setattr(schemas, "status_of", lambda endpoint: replace(status_of(endpoint), serving_version=1))
    assert [answer.prediction for answer in endpoints.predict("prices", [4])] == [8]


def test_patience_runs_out_and_other_refusals_are_not_waited_for(endpoints, gateway, waits):
    gateway.replies = [BUSY, BUSY, (503, {"error": "It is stopped."}, {"Retry-After": "1"})]
    with pytest.raises(ModelyardError, match="The queue is full") as caught:
        endpoints.predict("prices", [{"x": 4}], patience=10)
    assert (caught.value.status, caught.value.retry_after) == (429, 7)
    with pytest.raises(ModelyardError, match="It is stopped"):
        endpoints.predict("prices", [{"x": 4}])
    assert len(waits) == 1


def test_rows_beyond_the_body_limit_go_in_parts_to_one_version(endpoints, gateway):
    Endpoint.objects.update(max_body_bytes=50)
    assert [answer.prediction for answer in endpoints.predict("prices", np.arange(7))] == list(range(0, 14, 2))
    assert gateway.paths == ["/endpoints/prices/predict", *["/endpoints/prices/versions/4/predict"] * 2]
    gateway.replies = [doubled, (422, {"error": 'Row 2: column "x" is bad.'}, {})]
    with pytest.raises(ModelyardError, match='Row 5: column "x" is bad'):
        endpoints.predict("prices", np.arange(7))


def test_an_image_may_be_a_path_its_bytes_or_pillows(endpoints, gateway, tmp_path):
    image = Image.new("RGB", (3, 2), (1, 2, 3))
    image.save(path := tmp_path / "one.png")
    gateway.replies = [(200, {"model": "prices", "version": 1, "predictions": []}, {})]
    endpoints.predict("prices", [path, {"x": path.read_bytes()}, image])
    sent = [Image.open(io.BytesIO(base64.b64decode(row["x"]))).tobytes() for row in gateway.bodies[0]["rows"]]
    assert sent == [image.tobytes()] * 3
    with pytest.raises(ModelyardError, match=r"two\.png cannot be read"):
        endpoints.predict("prices", [tmp_path / "two.png"])


def test_an_imported_models_own_outputs_may_have_any_name(endpoints, gateway):
    item = {"label": 1, "probabilities": [0.25, 0.75]}
    gateway.replies = [(200, {"model": "prices", "version": 1, "predictions": [item]}, {})]
    (answer,) = endpoints.predict("prices", [{"x": 1}])
    assert (answer.prediction, answer.probabilities, answer.outputs) == (None, None, item)


def test_a_file_over_the_endpoints_limit_is_not_sent_on(owner, endpoint, gateway):
    Endpoint.objects.update(max_body_bytes=1024)
    file = SimpleUploadedFile("rows.csv", b"x\n" + b"1\n" * 600)
    answer = owner.http.post(f"/api/v1/endpoints/{endpoint['id']}/predict-file", {"file": file})
    assert (answer.status_code, "1 KB" in answer.json()["detail"], gateway.paths) == (413, True, [])


def test_the_description_names_the_gateway_and_needs_no_replica(owner, endpoint):
    described = owner.get(f"/endpoints/{endpoint['id']}/openapi.json")
    addresses = [described["servers"][0]["url"] + path for path in described["paths"]]
    assert endpoint["predict_url"] in addresses
