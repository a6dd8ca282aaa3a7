import base64
import json
from datetime import timedelta

import pytest

from modelyard.audit.models import Entry
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.watching import captures
from modelyard_serving.watching.sweeper import sweep
from tests.support.measurements import NOON, call, report


@pytest.fixture
def path(endpoint):
    Endpoint.objects.update(capture_percent=10)
    return f"/endpoints/{endpoint.pk}/captures"


def in_turn(endpoint, bodies, **fields):
    return [call(endpoint.pk, body, at=NOON + timedelta(seconds=n), **fields) for n, body in enumerate(bodies)]


def test_text_comes_back_as_text_and_anything_else_in_base64(owner, endpoint, path, deliver):
    markup, tensor = '{"é": "<script>"}\n'.encode(), b'{"inputs": []}\x00\x00\x80\x3f'
    cut = call(endpoint.pk, "ab视觉".encode()[:-1], request_size=10**6, status=422, at=NOON + timedelta(seconds=9))
    deliver(report(captures=[*in_turn(endpoint, [markup, tensor]), cut]))

    listed = owner.get(path)["items"]
    bodies = [owner.get(f"{path}/{item['id']}")["request"] for item in listed]
    assert bodies == [
        {"encoding": "text", "content": "ab视", "is_cut": True},
        {"encoding": "base64", "content": base64.b64encode(tensor).decode(), "is_cut": False},
        {"encoding": "text", "content": markup.decode(), "is_cut": False},
    ]
    assert [item["request_size"] for item in owner.get(f"{path}?errors=true")["items"]] == [10**6]
    assert owner.get(f"{path}?version=2")["count"] == 0

    saved = owner.call("GET", f"{path}.jsonl")
    assert saved["Content-Disposition"] == 'attachment; filename="prices-requests.jsonl"'
    assert [json.loads(line)["request"] for line in saved.streaming_content] == bodies[::-1]
    assert Entry.objects.filter(action="captures.download", actor=owner.user).count() == 1


@pytest.mark.parametrize(("limit", "most"), [("MOST_CAPTURES", 3), ("MOST_BYTES", 310)])
def test_only_the_newest_are_kept(owner, endpoint, path, deliver, monkeypatch, limit, most):
    monkeypatch.setattr(captures, limit, most)
    calls = in_turn(endpoint, [b"x" * size for size in range(95, 101)])
    deliver(report(captures=calls[3:]))
    deliver(report(captures=calls[:3]))
    assert [item["request_size"] for item in owner.get(path)["items"]] == [100, 99, 98]


def test_captures_go_after_a_week_or_when_asked_and_none_is_kept_once_capture_is_off(owner, endpoint, path, deliver):
    deliver(report(captures=in_turn(endpoint, [b"old", b"newer"])))
    sweep(NOON + timedelta(days=7, seconds=0.5))
    (left,) = owner.get(path)["items"]
    assert left["request_size"] == 5
    assert owner.call("DELETE", path).status_code == 204
    assert owner.refusal("GET", f"{path}/{left['id']}")[0] == 404
    Endpoint.objects.update(capture_percent=0)
    deliver(report(captures=[call(endpoint.pk)]))
    assert owner.get(path)["count"] == 0
