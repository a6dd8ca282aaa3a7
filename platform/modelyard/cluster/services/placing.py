"""Handing hardware out. A plan may be out of date, so nodes and quotas are checked again here, under a lock."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.conf import settings
from django.db.models import Case, F, When

from modelyard.cluster.log import writing
from modelyard.cluster.models import Attempt, State, Workload
from modelyard.cluster.scheduler import reading, recheck
from modelyard.cluster.scheduler.plan import Start
from modelyard.cluster.scheduler.state import Cluster
from modelyard.cluster.services import doorbell, locks


def start(starts: Sequence[Start], now: datetime, shrunk: Mapping[str, str] | None = None) -> list[Attempt]:
    """Places all of a start's workers or none. It passes over work that has left the queue or no longer fits."""
    if not starts:
        return []
    shrunk = shrunk or {}
    with locks.allocating():
        # One that someone has locked is being cancelled, or else is placed by the next pass.
        queued = Workload.objects.filter(pk__in=[start.workload_id for start in starts], state=State.QUEUED).order_by()
        numbers = dict(queued.select_for_update(skip_locked=True, no_key=True).values_list("pk", "attempt"))
        works = {work.id: work for work in reading.works(queued) if work.id in numbers}
        cluster = Cluster(reading.allocations(now), now)
        placed: list[Attempt] = []
        for id, seats, ahead_of in starts:
            if id in works and (tenant := recheck.admit(cluster, works[id], seats)):
                placed += (
                    Attempt(
                        workload_id=id,
                        number=numbers[id] + 1,
                        rank=rank,
                        workers=len(seats),
                        size_reason=shrunk.get(id, ""),
                        node_id=seat.node,
                        gpu_indices=list(seat.gpu_indices),
                        gpu_model=tenant.model,
                        ahead_of=list(ahead_of),
                        nudged_at=now,
                        lease_expires_at=now + settings.LEASE,
                    )
                    for rank, seat in enumerate(seats)
                )
        Workload.objects.filter(pk__in={attempt.workload_id for attempt in placed}).update(
            state=State.STARTING,
            attempt=F("attempt") + 1,
            reason="",
            place=None,
            estimated_start=None,
            # Work that starts when it is overdue keeps the mark, which settles it in its team's guarantee.
            senior_since=Case(When(senior_since__lte=now - settings.PATIENCE, then=F("senior_since")), default=None),
            reclaimed_at=None,
        )
        for first in (attempt for attempt in placed if attempt.size_reason and not attempt.rank):
            Workload.objects.filter(pk=first.workload_id).update(reason=first.size_reason)
            writing.note(first.workload_id, f"[attempt {first.number}] {first.size_reason}")
        doorbell.ring()
        return Attempt.objects.bulk_create(placed)
