"""The cluster's state for Prometheus. It is read from the database at each scrape, so every web process agrees."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.utils import timezone
from django.utils.module_loading import import_string
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from modelyard.cluster.models import ACTIVE, WHOLE, Gpu, GpuQuota, LedgerEntry, Node, State, Workload
from modelyard.teams.models import Team
from modelyard.usage import forecasts, idle
from modelyard.usage.models import Clock, Resource
from modelyard.usage.observation import observe

_MB, _GB = 2**20, 2**30

# A row is its labels and then its value.
Rows = Iterable[Sequence[Any]]


class ClusterCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        for families in (_nodes, _cards, _allocation, _workloads, _quotas, _ledger):
            yield from families(now)
        for path in settings.METRICS_SOURCES:
            yield from import_string(path)()


def _gauge(name: str, meaning: str, labels: list[str], rows: Rows, scale: float = 1) -> Metric:
    """What was not measured has no series, which is not the same as 0."""
    family = GaugeMetricFamily(f"modelyard_{name}", meaning, labels=labels)
    for *values, value in rows:
        if value is not None:
            family.add_metric([str(label) for label in values], value * scale)
    return family


def _nodes(now: datetime) -> Iterator[Metric]:
    nodes = list(Node.objects.all())
    online = [node for node in nodes if node.lease_expires_at > now]
    by = ["node"]
    yield _gauge("node_up", "1 if its agent answers.", by, ((n.name, n.lease_expires_at > now) for n in nodes))
    yield _gauge("node_cordoned", "1 if it is given no new work.", by, ((n.name, n.cordoned) for n in nodes))
    yield _gauge("node_cores_busy", "Cores busy with anything.", by, ((n.name, n.cores_busy) for n in online))
    yield _gauge("node_memory_used_bytes", "Memory in use.", by, ((n.name, n.memory_used_mb) for n in online), _MB)
    sampled = ([time.timestamp()] for time in Clock.objects.values_list("sampled_until", flat=True))
    yield _gauge("last_sample_timestamp_seconds", "When a scheduler's process last sampled use.", [], sampled)


def _cards(now: datetime) -> Iterator[Metric]:
    cards = list(Gpu.objects.filter(node__lease_expires_at__gt=now).select_related("node"))
    for name, meaning, field, scale in [
        ("gpu_utilisation_ratio", "The part of the time for which it computes.", "utilisation", 1),
        ("gpu_memory_bytes", "Its memory.", "memory_mb", _MB),
        ("gpu_memory_used_bytes", "Its memory in use.", "memory_used_mb", _MB),
        ("gpu_temperature_celsius", "Its temperature.", "temperature", 1),
    ]:
        rows = ((card.node.name, card.index, card.model, getattr(card, field)) for card in cards)
        yield _gauge(name, meaning, ["node", "gpu", "model"], rows, scale)


def _allocation(now: datetime) -> Iterator[Metric]:
    seen = observe(now)
    names = dict(Team.objects.values_list("pk", "name"))
    for resource, name, scale in [
        (Resource.GPU, "gpus_{}", 1),
        (Resource.CPU, "cpus_{}", 1),
        (Resource.MEMORY, "memory_{}_bytes", _GB),
    ]:
        model = ["model"] if resource == Resource.GPU else []
        offered, allocated, used = [], [], []
        for key, amounts in seen.items():
            labels = [key.gpu_model] if model else []
            if key.resource == resource and key.team_id is None:
                offered.append([*labels, amounts.capacity])
            elif key.resource == resource and key.team_id in names:
                allocated.append([names[key.team_id], *labels, amounts.allocated])
                used.append([names[key.team_id], *labels, amounts.used])
        yield _gauge(name.format("capacity"), "What the nodes that are up offer.", model, offered, scale)
        yield _gauge(name.format("allocated"), "What a team's workloads hold.", ["team", *model], allocated, scale)
        yield _gauge(name.format("used"), "What a team's workloads really use.", ["team", *model], used, scale)

    unused: dict[tuple[str, str], float] = {}
    for holder in idle.holders(Team.objects.all(), now):
        whose = (holder.workload.team.name, holder.gpu_model)
        unused[whose] = unused.get(whose, 0) + holder.gpus
    yield _gauge("gpus_idle", "GPUs held but idle.", ["team", "model"], ((*key, n) for key, n in unused.items()))


def _workloads(now: datetime) -> Iterator[Metric]:
    active = Workload.objects.filter(state__in=ACTIVE).order_by()
    counts = active.values_list("team__name", "kind", "state").annotate(Count("pk"))
    yield _gauge("workloads", "Workloads that have not ended.", ["team", "kind", "state"], counts)
    oldest = active.filter(state=State.QUEUED).values_list("team__name").annotate(Min("created_at"))
    ages = ((team, (now - submitted).total_seconds()) for team, submitted in oldest)
    yield _gauge("queue_oldest_seconds", "The age of a team's oldest waiting workload.", ["team"], ages)


def _quotas(now: datetime) -> Iterator[Metric]:
    by = ["team", "model"]
    quotas = list(GpuQuota.objects.select_related("team"))
    for name, meaning, field in [
        ("gpus_guaranteed", "A team's guarantee.", "guaranteed_quarters"),
        ("gpus_borrow_limit", "What it may borrow beyond that.", "borrow_quarters"),
    ]:
        yield _gauge(name, meaning, by, ((q.team.name, q.gpu_model, getattr(q, field)) for q in quotas), 1 / WHOLE)
    months = forecasts.forecasts(Team.objects.all(), now).items
    for name, meaning, field in [
        ("month_budget_gpu_seconds", "A team's monthly budget.", "budget_hours"),
        ("month_used_gpu_seconds", "What it has held this month.", "used_hours"),
        ("month_forecast_gpu_seconds", "What it will have held at the month's end.", "forecast_hours"),
    ]:
        yield _gauge(name, meaning, by, ((m.team, m.gpu_model, getattr(m, field)) for m in months), 3600)


def _ledger(now: datetime) -> Iterator[Metric]:
    gpus = CounterMetricFamily("modelyard_gpu_seconds", "GPU time held.", labels=["team", "kind", "model"])
    cpus = CounterMetricFamily("modelyard_cpu_seconds", "CPU time held.", labels=["team", "kind"])
    on_gpus = LedgerEntry.objects.exclude(gpu_model="").values_list("team__name", "kind", "gpu_model")
    for *labels, seconds in on_gpus.annotate(Sum("gpu_seconds")):
        gpus.add_metric(labels, seconds)
    for *labels, seconds in LedgerEntry.objects.values_list("team__name", "kind").annotate(Sum("cpu_seconds")):
        cpus.add_metric(labels, seconds)
    yield from (gpus, cpus)
