from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.fixtures import Caller
from tests.support.measurements import NOON


@pytest.fixture
def endpoint(owner, project, register):
    from modelyard_serving.endpoints.models import Endpoint

    deployed = owner.post(f"/projects/{project.pk}/endpoints", model_id=register().model_id)
    return Endpoint.objects.get(pk=deployed["endpoint"]["id"])


@pytest.fixture
def clock(monkeypatch):
    """The time as the routes of this app see it."""
    clock = SimpleNamespace(time=NOON)
    monkeypatch.setattr("modelyard_serving.watching.api.timezone", SimpleNamespace(now=lambda: clock.time))
    return clock


@pytest.fixture
def deliver(db, clock):
    from modelyard_serving.endpoints.gateway import gateway_secret

    def deliver(report):
        clock.time = max(clock.time, report.at + timedelta(seconds=6))
        response = Caller(token=gateway_secret()).call(
            "POST", "/gateway/measurements", report.model_dump_json().encode()
        )
        assert response.status_code == 204, response.content

    return deliver
