"""Storing what a gateway reports."""

import hashlib
import logging
from datetime import datetime, timedelta

from django.db import transaction
from pydantic import ValidationError

from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.gateway.reports import Measurements, VersionMeasurement
from modelyard_serving.replica.stats import ReplicaStats
from modelyard_serving.watching import captures, drift, traffic
from modelyard_serving.watching.models import Delivery
from modelyard_serving.watching.tally import Tally

logger = logging.getLogger(__name__)

# A report is known for this long, so an older one could not be told from a repeat.
OLDEST = timedelta(hours=24)


@transaction.atomic
def receive(report: Measurements, now: datetime) -> None:
    """Once, however often it comes. What concerns an endpoint that has been deleted is dropped."""
    digest = hashlib.sha256(report.id.encode()).hexdigest()
    if now - report.at >= OLDEST or not Delivery.objects.get_or_create(pk=digest, defaults={"at": report.at})[1]:
        return
    ids = {one.endpoint_id for one in report.versions} | {call.endpoint_id for call in report.captures}
    for endpoint in Endpoint.objects.select_for_update(no_key=True).filter(pk__in=ids).order_by("pk"):
        for measured in report.versions:
            if measured.endpoint_id == endpoint.pk:
                _store(endpoint, measured, report.at)
        # Once capture is switched off, what was on its way is not kept either.
        calls = [call for call in report.captures if call.endpoint_id == endpoint.pk]
        if calls and endpoint.capture_percent:
            captures.add(endpoint, calls)


def prune(now: datetime) -> None:
    Delivery.objects.filter(at__lt=now - OLDEST).delete()


def _store(endpoint: Endpoint, measured: VersionMeasurement, at: datetime) -> None:
    stats = []
    for text in measured.replica_stats:
        try:
            stats.append(ReplicaStats.model_validate_json(text))
        except ValidationError as error:
            logger.warning("A replica of %s sent counts that cannot be read: %s", endpoint, error.errors()[0]["msg"])
    requests = Tally(statuses=measured.statuses, latencies=measured.latencies, latency_seconds=measured.latency_seconds)
    tally = Tally.sum([requests, *(Tally(batches=one.batches, rows=one.rows) for one in stats)])
    traffic.add(endpoint, measured.version, measured.shadow, at, tally)
    drift.observe(endpoint, measured.version, stats, at)
