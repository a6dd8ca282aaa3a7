"""The workloads that hold hardware now, which is what those in the queue are waiting for."""

from collections import defaultdict
from datetime import datetime
from statistics import fmean
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from modelyard.cluster.models import WHOLE, Attempt, Workload
from modelyard.usage.schemas import Stay

_LIVE = Attempt.objects.filter(ended_at=None)


def among(workloads: QuerySet[Any]) -> QuerySet[Any]:
    """Those with the most GPUs first, and then the oldest."""
    live = _LIVE.filter(workload=OuterRef("pk"))
    holding, workers = workloads.filter(Exists(live)), Subquery(live.values("workers")[:1])
    return holding.order_by((F("gpus") * F("gpu_quarters") * workers).desc(), "created_at", "pk")


def stays(workloads: list[Workload], now: datetime) -> dict[str, Stay]:
    """By the workload's id. One that has ended meanwhile is left out."""
    workers = defaultdict(list)
    for attempt in _LIVE.filter(workload__in=workloads).select_related("node"):
        workers[attempt.workload_id].append(attempt)
    return {workload.pk: _stay(workload, workers[workload.pk], now) for workload in workloads if workload.pk in workers}


def _stay(workload: Workload, attempts: list[Attempt], now: datetime) -> Stay:
    since = min(attempt.created_at for attempt in attempts)
    fresh = [attempt for attempt in attempts if attempt.gpu_indices and attempt.node.lease_expires_at > now]
    readings = [attempt.gpu_utilisation for attempt in fresh if attempt.gpu_utilisation is not None]
    deadlines = [attempt.stop_by for attempt in attempts if attempt.stop_by]
    stopping = workload.cancel_requested or bool(deadlines)
    if workload.time_limit is not None:
        deadlines += [(attempt.running_at or now) + workload.time_limit for attempt in attempts]
    return Stay(
        workers=len(attempts),
        nodes=sorted({attempt.node.name for attempt in attempts}),
        gpus=sum(len(attempt.gpu_indices) for attempt in attempts) * workload.gpu_quarters / WHOLE,
        gpu_model=attempts[0].gpu_model,
        gpu_utilisation=fmean(readings) if readings else None,
        borrowing=workload.borrowing,
        since=since,
        ends_by=min(deadlines, default=None),
        stopping=stopping,
    )
