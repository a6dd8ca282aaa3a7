"""When the head of the queue will start, if all work runs to its time limit and nothing else arrives."""

import heapq
from collections.abc import Sequence
from datetime import datetime
from itertools import count

from modelyard.cluster.scheduler.placement import Terms, find, reach_of
from modelyard.cluster.scheduler.state import Cluster, Tenant
from modelyard.cluster.scheduler.views import NEVER, Work

HEAD = 100
_MOST_ENDINGS = 300


def forecast(cluster: Cluster, head: Sequence[tuple[Work, Sequence[str]]]) -> dict[str, datetime]:
    """`head` has each workload's possible models. It plays the future out on `cluster`, which that spoils."""
    tie_breaks = count()
    endings = [(tenant.ends, next(tie_breaks), tenant) for tenant in cluster.tenants if tenant.ends != NEVER]
    heapq.heapify(endings)
    starts: dict[str, datetime] = {}
    for _ in range(_MOST_ENDINGS):
        if not endings or not head:
            break
        ends, _, tenant = heapq.heappop(endings)
        cluster.remove(tenant)
        time = max(ends, cluster.now)
        for tenant in _start_in_order(cluster, head, time):
            starts[tenant.work.id] = time
            if tenant.ends != NEVER:
                heapq.heappush(endings, (tenant.ends, next(tie_breaks), tenant))
        head = [entry for entry in head if entry[0].id not in starts]
    return starts


def _start_in_order(cluster: Cluster, head: Sequence[tuple[Work, Sequence[str]]], time: datetime) -> list[Tenant]:
    """Nothing overtakes work that waits for the same hardware or quota, so an estimate errs on the late side."""
    started = []
    blocked: set[str | tuple[str, str]] = set()
    for work, models in head:
        for model in models:
            if model in blocked or (work.ask.team, model) in blocked:
                continue
            if not reach_of(cluster, work.ask, Terms(model)):
                blocked.add((work.ask.team, model))
            elif berths := find(cluster, work.ask, Terms(model)):
                started.append(Tenant(work, berths, time))
                cluster.add(started[-1])
                break
            else:
                blocked.add(model)
    return started
