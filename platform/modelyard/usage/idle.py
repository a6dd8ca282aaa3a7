"""Workloads that hold GPUs and do nothing with them."""

from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet

from modelyard.cluster.models import WHOLE, Attempt, Workload
from modelyard.teams.models import Team


@dataclass
class Holder:
    """Of a workload with several workers, only the idle ones count."""

    workload: Workload
    gpu_model: str
    since: datetime
    gpus: float = 0
    wasted_hours: float = 0
    nodes: set[str] = field(default_factory=set)


def holders(teams: QuerySet[Team], now: datetime) -> list[Holder]:
    """The most wasteful first. Nothing is known about the GPUs of a node that is offline."""
    attempts = Attempt.objects.filter(
        ended_at=None,
        gpu_idle_since__lte=now - settings.IDLE_AFTER,
        node__lease_expires_at__gt=now,
        workload__gpus__gt=0,
        workload__team__in=teams,
    )
    found: dict[str, Holder] = {}
    for attempt in attempts.select_related("node", "workload__team").order_by("gpu_idle_since"):
        since = attempt.gpu_idle_since or now
        holder = found.setdefault(attempt.workload_id, Holder(attempt.workload, attempt.gpu_model, since))
        gpus = len(attempt.gpu_indices) * attempt.workload.gpu_quarters / WHOLE
        holder.gpus += gpus
        holder.wasted_hours += gpus * (now - since).total_seconds() / 3600
        holder.nodes.add(attempt.node.name)
    return sorted(found.values(), key=lambda holder: -holder.wasted_hours)
