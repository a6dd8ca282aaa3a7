"""Work that prints nothing and computes nothing. It is only flagged: it may be waiting for a good reason."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from modelyard.cluster.models import Attempt, Workload
from modelyard.cluster.services import alerts


def hung_since(history: Iterable[Attempt]) -> datetime | None:
    """One worker often waits for another, so a workload is hung only while all that are left of them are still."""
    times = [attempt.still_since for attempt in history if attempt.ended_at is None]
    return max(filter(None, times)) if times and all(times) else None


def tell_if_hung(workload: Workload) -> None:
    if since := hung_since(workload.attempts.filter(ended_at=None)):
        alerts.hung(workload, timezone.now() - since)
