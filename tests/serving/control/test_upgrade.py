"""Endpoints from before the controller, whose state was read off their replicas, go on as they were."""

from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from modelyard.cluster.models import Workload
from modelyard_serving.endpoints.control.loop import tend_all
from modelyard_serving.endpoints.models import Endpoint, Replica

upgrade = import_module("modelyard_serving.endpoints.migrations.0003_standings").store_what_was_derived


@pytest.mark.parametrize(
    ("replicas", "shown"),
    [
        (["running"], ("ready", 1, None)),
        (["cancelled", "running"], ("ready", 2, 1)),
        (["running", "queued"], ("updating", 1, 1)),
        (["running", "failed"], ("failed", 1, 1)),
        (["failed"], ("failed", None, None)),
        (["cancelled", "cancelled"], ("stopped", None, 1)),
    ],
)
def test_an_endpoint_keeps_its_state_and_its_replicas(owner, project, register, replicas, shown):
    versions = [register() for _ in replicas]
    endpoint = Endpoint.objects.create(project=project, name="prices", version=versions[-1])
    for version, state in zip(versions, replicas, strict=True):
        workload = Workload.objects.create(
            **{"project": project, "team": project.team, "owner": owner.user, "kind": "replica", "millicpus": 50},
            state=state,
            cancel_requested=state == "cancelled",
            started_at=timezone.now() if state in ("running", "cancelled") else None,
        )
        Replica.objects.create(workload=workload, endpoint=endpoint, version=version)
    before = list(Workload.objects.values_list("pk", "state", "cancel_requested"))
    upgrade(apps, None)
    tend_all(timezone.now())
    now = owner.get(f"/endpoints/{endpoint.pk}")
    assert (now["state"], now["serving_version"], now["rollback_version"]) == shown
    assert list(Workload.objects.values_list("pk", "state", "cancel_requested")) == before
