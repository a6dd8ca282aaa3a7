"""Endpoints' series in the site's `/metrics`, summed over all gateways."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from modelyard_serving.gateway.reports import LATENCY_BOUNDS
from modelyard_serving.watching import findings
from modelyard_serving.watching.models import Period
from modelyard_serving.watching.tally import Tally
from modelyard_serving.watching.traffic import ALL_TIME

# Every fourth bound, so that each bucket is twice as wide as the last.
_LATENCY_PLACES = {place: LATENCY_BOUNDS[place] for place in range(0, len(LATENCY_BOUNDS), 4)}
_BATCH_PLACES = {size: 2.0**size for size in range(13)}
_NAME = "modelyard_endpoint_{}"


def collect() -> Iterator[Metric]:
    yield from _traffic()
    yield from _drift()


def _traffic() -> Iterator[Metric]:
    by = ["endpoint", "version", "shadow"]
    requests = CounterMetricFamily(_NAME.format("requests"), "Requests by HTTP status.", labels=[*by, "status"])
    latency = HistogramMetricFamily(_NAME.format("latency_seconds"), "Of requests that reached a replica.", labels=by)
    batches = HistogramMetricFamily(_NAME.format("batch_rows"), "The rows of each batch that ran.", labels=by)
    totals = Period.objects.filter(seconds=ALL_TIME).values_list("endpoint__name", "version", "shadow", "tally")
    for name, version, shadow, stored in totals:
        labels, tally = [name, str(version), str(shadow).lower()], Tally.model_validate(stored)
        for status, count in sorted(tally.statuses.items()):
            requests.add_metric([*labels, str(status)], count)
        latency.add_metric(labels, _buckets(tally.latencies, _LATENCY_PLACES), tally.latency_seconds)
        batches.add_metric(labels, _buckets(tally.batches, _BATCH_PLACES), tally.rows)
    yield from (requests, latency, batches)


def _buckets(counts: dict[int, int], bounds: dict[int, float]) -> list[tuple[str, float]]:
    within = [
        (str(round(bound, 6)), sum(n for at, n in counts.items() if at <= place)) for place, bound in bounds.items()
    ]
    return [*within, ("+Inf", sum(counts.values()))]


def _drift() -> Iterator[Metric]:
    """Columns' names belong to their project, which a scraper is no member of, so only counts are given."""
    by = ["endpoint", "version", "role"]
    score = GaugeMetricFamily(_NAME.format("drift_score"), "The highest of any input or output.", labels=by)
    warnings = GaugeMetricFamily(_NAME.format("drift_warnings"), "Inputs or outputs that warn of drift.", labels=by)
    watches = findings.in_use().values_list("endpoint__name", "version", "scores", "drifted")
    for name, version, scores, drifted in watches:
        for role in ("input", "output"):
            if keys := [key for key in scores if key.startswith(role)]:
                score.add_metric([name, str(version), role], max(scores[key] for key in keys))
                warnings.add_metric([name, str(version), role], sum(drifted[k]["warns"] for k in keys if k in drifted))
    yield from (score, warnings)
