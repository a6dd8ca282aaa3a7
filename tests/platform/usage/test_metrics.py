from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from prometheus_client.openmetrics import parser as openmetrics
from prometheus_client.parser import text_string_to_metric_families

from modelyard.cluster.models import GpuQuota, Node, State
from modelyard.teams.models import Team

TOKEN = "a token that only scrapes"
AWKWARD = 'vi"sion\\ 视觉}'


def series(families):
    return {
        (sample.name.removeprefix("modelyard_"), *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.mark.parametrize(
    ("accept", "parse"),
    [
        ("*/*", text_string_to_metric_families),
        ("application/openmetrics-text; version=1.0.0", openmetrics.text_string_to_metric_families),
    ],
)
def test_prometheus_can_read_the_cluster(lab, site_admin, accept, parse):
    now, node, gone = timezone.now(), lab.node("a"), lab.node("gone")
    Team.objects.filter(pk=lab.vision.pk).update(name=AWKWARD)
    Node.objects.filter(pk=gone.pk).update(lease_expires_at=now)
    node.devices.filter(index=0).update(utilisation=0.75, memory_used_mb=1024, temperature=61)
    lab.hold(lab.vision, node, [0])
    lab.hold(lab.vision, node, [1], quarters=2, gpu_idle_since=now - timedelta(hours=1))
    lab.workload(lab.speech, state=State.QUEUED)
    lab.charge(lab.vision, now.date(), 2, 8)
    lab.charge(lab.vision, now.date() - timedelta(days=100), 1)
    GpuQuota.objects.create(team=lab.vision, gpu_model="A100", guaranteed_quarters=6, monthly_hours=10)

    text = site_admin.http.get("/metrics", headers={"Accept": accept}).content.decode()
    found = series(parse(text))
    expected = {
        ("node_up", "a"): 1,
        ("node_up", "gone"): 0,
        ("gpu_utilisation_ratio", "0", "A100", "a"): 0.75,
        ("gpu_utilisation_ratio", "1", "A100", "a"): None,
        ("gpu_memory_used_bytes", "0", "A100", "a"): 2**30,
        ("gpu_temperature_celsius", "0", "A100", "a"): 61,
        ("gpus_capacity", "A100"): 4,
        ("gpus_allocated", "A100", AWKWARD): 1.5,
        ("gpus_used", "A100", AWKWARD): 0.75,
        ("gpus_idle", "A100", AWKWARD): 0.5,
        ("gpus_guaranteed", "A100", AWKWARD): 1.5,
        ("gpus_borrow_limit", "A100", AWKWARD): None,
        ("cpus_allocated", AWKWARD): 4,
        ("memory_capacity_bytes",): 64 * 2**30,
        ("workloads", "run", "queued", "speech"): 1,
        ("workloads", "run", "running", AWKWARD): 2,
        ("month_used_gpu_seconds", "A100", AWKWARD): 7200,
        ("month_budget_gpu_seconds", "A100", AWKWARD): 36_000,
        ("gpu_seconds_total", "run", "A100", AWKWARD): 10_800,
        ("cpu_seconds_total", "run", AWKWARD): 28_800,
    }
    assert {key: found.get(key) for key in expected} == expected
    assert "secret" not in text.lower()


def test_only_an_admins_token_or_the_scrape_token_opens_it(owner, site_admin, settings):
    def status(token, path="/metrics"):
        return Client().get(path, headers={"Authorization": f"Bearer {token}"}).status_code

    assert [status(TOKEN), status("")] == [401, 401]
    settings.METRICS_TOKEN = TOKEN
    assert [status(TOKEN), status(TOKEN + "s"), status("é"), status(TOKEN, "/api/v1/usage")] == [200, 401, 401, 401]
    assert [caller.http.get("/metrics").status_code for caller in (owner, site_admin)] == [403, 200]
    refusal = Client().get("/metrics")
    assert (refusal.status_code, refusal["WWW-Authenticate"]) == (401, "Bearer")
    assert "MODELYARD_METRICS_TOKEN" in refusal.json()["detail"]
