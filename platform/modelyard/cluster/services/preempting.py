"""Asking for hardware back, as a plan says."""

from collections.abc import Sequence
from datetime import datetime

from django.conf import settings

from modelyard.cluster.models import State, Workload
from modelyard.cluster.scheduler.plan import Reclaim, Stop
from modelyard.cluster.services import attempts, doorbell, locks


def preempt(stops: Sequence[Stop], reclaims: Sequence[Reclaim], now: datetime) -> None:
    if not stops and not reclaims:
        return
    with locks.allocating():
        due = list(stops)
        for id, last_reclaimed_at, reclaimed_at, victims in reclaims:
            # If another scheduler has preempted for it since the snapshot, the time differs.
            claimant = Workload.objects.filter(pk=id, state=State.QUEUED, reclaimed_at=last_reclaimed_at)
            if claimant.update(reclaimed_at=reclaimed_at):
                due += victims
        attempts.ask_back({(stop.workload_id, stop.attempt): stop.reason for stop in due}, now + settings.GRACE)
        doorbell.ring()
