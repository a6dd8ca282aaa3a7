from bisect import bisect_left
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from modelyard_serving.endpoints.gateway import gateway_secret
from modelyard_serving.gateway.reports import LATENCY_BOUNDS
from modelyard_serving.replica.stats import ReplicaStats
from modelyard_serving.watching.models import Delivery, Period
from modelyard_serving.watching.sweeper import sweep
from tests.support.fixtures import Caller
from tests.support.measurements import NOON, measured, report


def later(**time):
    return NOON + timedelta(**time)


def places(seconds):
    return Counter(bisect_left(LATENCY_BOUNDS, one) for one in seconds)


def test_each_version_has_its_own_rate_errors_and_batch_size(owner, endpoint, deliver, clock):
    replicas = [ReplicaStats(rows=rows, batches={0: 4, 3: 1}).model_dump_json() for rows in (10, 12)]
    deliver(report(measured(endpoint.pk, statuses={200: 27, 429: 2, 500: 1}, replica_stats=replicas)))
    second = [measured(endpoint.pk, statuses={200: 20}), measured(endpoint.pk, 2, shadow=True, statuses={504: 3})]
    deliver(report(*second, at=later(seconds=5)))
    deliver(report(measured(endpoint.pk, statuses={200: 10}), at=later(seconds=20)))
    clock.time = later(seconds=27)

    traffic = owner.get(f"/endpoints/{endpoint.pk}/traffic?span=15m")
    first, shadow = traffic["versions"]
    assert (traffic["step_seconds"], len(traffic["times"]), traffic["times"][-3]) == (10, 90, "2026-03-02T12:00:00Z")
    # The last point is only five seconds old.
    assert [point["rate"] for point in first["points"][-4:]] == [0, 5, 0, 2]
    assert [point["batch_size"] for point in first["points"][-3:]] == [2.2, None, None]
    assert [first["total"][name] for name in ("requests", "refused", "failed", "rows")] == [60, 2, 1, 22]
    assert first["batches"] == [{"up_to_rows": 1, "batches": 8}, {"up_to_rows": 8, "batches": 2}]
    assert (shadow["version"], shadow["shadow"], shadow["statuses"]) == (2, True, [{"status": 504, "requests": 3}])


def test_percentiles_of_many_reports_are_those_of_all_their_requests_in_every_span(owner, endpoint, deliver):
    seconds = np.random.default_rng(0).lognormal([[-6], [-5], [-2]], 0.7, (3, 3000))
    for minutes, part in enumerate(seconds):
        deliver(report(measured(endpoint.pk, latencies=places(part)), at=later(minutes=4 * minutes)))
    for span in ("15m", "1h", "6h", "24h", "7d", "30d"):
        total = owner.get(f"/endpoints/{endpoint.pk}/traffic?span={span}")["versions"][0]["total"]
        found = [total["p50_ms"], total["p95_ms"], total["p99_ms"]]
        assert found == pytest.approx(np.percentile(seconds, [50, 95, 99]) * 1000, rel=0.1)


def test_a_repeated_report_counts_once_and_what_cannot_be_used_spoils_nothing_else(owner, endpoint, deliver):
    mixed = report(measured("deleted"), measured(endpoint.pk, statuses={200: 7}, replica_stats=['{"rows": -1}']))
    deliver(mixed)
    deliver(mixed)
    deliver(report(measured(endpoint.pk), at=later(hours=-25)))
    assert owner.get(f"/endpoints/{endpoint.pk}/traffic?span=7d")["versions"][0]["total"]["requests"] == 7
    status, detail = Caller(token=gateway_secret()).refusal("POST", "/gateway/measurements", {"id": "x"})
    assert (status, detail) == (422, 'The report is invalid at "at": Field required.')


def test_finer_periods_go_first_and_prometheus_still_counts_everything(site_admin, endpoint, deliver):
    replica = ReplicaStats(rows=9, batches={0: 2, 3: 1}).model_dump_json()
    counts = {"statuses": {200: 2, 503: 1}, "latencies": places([0.001, 0.003, 999]), "latency_seconds": 999.004}
    deliver(report(measured(endpoint.pk, replica_stats=[replica], **counts)))
    for days, kept in [(0.05, [0, 10, 300, 3600]), (0.1, [0, 300, 3600]), (3, [0, 3600]), (32, [0])]:
        sweep(later(days=days))
        assert sorted(Period.objects.values_list("seconds", flat=True)) == kept
    assert not Delivery.objects.exists()

    text = site_admin.http.get("/metrics", headers={"Accept": "application/openmetrics-text; version=1.0.0"}).content
    found = {
        (one.name.removeprefix("modelyard_endpoint_"), one.labels.get("le") or one.labels.get("status")): one.value
        for family in text_string_to_metric_families(text.decode())
        for one in family.samples
        if (one.labels.get("endpoint"), one.labels.get("version")) == ("prices", "1")
    }
    expected = {
        ("requests_total", "200"): 2,
        ("requests_total", "503"): 1,
        ("latency_seconds_bucket", "0.0008"): 0,
        ("latency_seconds_bucket", "0.0016"): 1,
        ("latency_seconds_bucket", "0.0032"): 2,
        ("latency_seconds_count", None): 3,
        ("batch_rows_bucket", "4.0"): 2,
        ("batch_rows_bucket", "8.0"): 3,
        ("batch_rows_sum", None): 9,
    }
    assert {key: found.get(key) for key in expected} == expected
