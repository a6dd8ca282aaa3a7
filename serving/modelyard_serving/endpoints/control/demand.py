"""Takes in a gateway's report, and acts on it before answering, so that an endpoint wakes without delay."""

import contextlib
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q

from modelyard.cluster.models import Attempt
from modelyard_serving.endpoints.control import loop, reading
from modelyard_serving.endpoints.models import Endpoint, Replica, Trial
from modelyard_serving.gateway.reports import Demand, EndpointDemand

# Longer than the time between a gateway's reports, so that every gateway has had its say.
UNUSED_FOR = timedelta(seconds=1.5)


def receive(demand: Demand, now: datetime) -> None:
    for report in sorted(demand.endpoints, key=lambda report: -report.waiting):
        with contextlib.suppress(Endpoint.DoesNotExist):
            _absorb(report, demand.seconds, now)
    drained = _note_drained(set(demand.attempts), now)
    could_shrink = Q(wanted__gt=F("min_replicas"), stopped="")
    others = reading.endpoints().filter(could_shrink | Q(pk__in=drained))
    loop.tend(others.exclude(pk__in={report.endpoint_id for report in demand.endpoints} - drained), now, heard=True)


@transaction.atomic
def _absorb(report: EndpointDemand, seconds: float, now: datetime) -> None:
    endpoint = loop.lock(report.endpoint_id)
    standing = reading.view_of(endpoint).standing
    shadow = standing.candidate if standing.trial == Trial.SHADOW else None
    loop.store(endpoint, replace(standing, traffic=standing.traffic.after(report, seconds, now, shadow)), [], now)
    loop.settle(endpoint, now, heard=True)


def _note_drained(in_use: set[str], now: datetime) -> set[str]:
    """Gives their endpoints. With no report a replica drains for ever: a gateway that is cut off still relies on it."""
    draining = Replica.objects.filter(settled=False, draining=True, drained=False)
    attempts = Attempt.objects.filter(ended_at=None, workload__replica__in=draining)
    rows = list(attempts.values_list("pk", "workload", "workload__replica__endpoint"))
    if not rows:
        return set()
    draining.filter(pk__in=[replica for attempt, replica, _ in rows if attempt in in_use]).update(used_at=now)
    return (
        {endpoint for *_, endpoint in rows}
        if draining.filter(used_at__lte=now - UNUSED_FOR).update(drained=True)
        else set()
    )
