"""The gateway's own counts, in Prometheus's text format."""

import itertools
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from modelyard_serving.gateway.reports import LATENCY_BOUNDS
from modelyard_serving.gateway.served import Served

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_PREFIX = "modelyard_gateway"
_LABELS = ["endpoint", "version", "shadow"]


class _Counts(Collector):
    def __init__(self, endpoints: list[Served]) -> None:
        self._endpoints = endpoints

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(f"{_PREFIX}_requests", "Predictions asked for.", labels=[*_LABELS, "status"])
        seconds = HistogramMetricFamily(f"{_PREFIX}_request_seconds", "Time to a replica's answer.", labels=_LABELS)
        held = GaugeMetricFamily(f"{_PREFIX}_held_requests", "Requests in the queue.", labels=["endpoint"])
        replicas = GaugeMetricFamily(f"{_PREFIX}_replicas", "Replicas that are connected.", labels=_LABELS[:2])
        for served in self._endpoints:
            held.add_metric([served.name], served.held)
            for version in served.versions:
                replicas.add_metric([served.name, str(version)], sum(link.ready for link in served.links_of(version)))
            for (version, shadow), traffic in served.traffic.items():
                labels = [served.name, str(version), str(shadow).lower()]
                for status, count in sorted(traffic.statuses.items()):
                    requests.add_metric([*labels, str(status)], count)
                below = list(itertools.accumulate(traffic.latencies[at] for at in range(len(LATENCY_BOUNDS) + 1)))
                doublings = [(f"{LATENCY_BOUNDS[at]:.6g}", below[at]) for at in range(0, len(LATENCY_BOUNDS), 4)]
                seconds.add_metric(labels, [*doublings, ("+Inf", below[-1])], traffic.seconds)
        yield from (requests, seconds, held, replicas)


def exposition(endpoints: list[Served]) -> bytes:
    return generate_latest(_Counts(endpoints))
