"""Work that prints nothing and computes nothing. It is only flagged: it may be waiting for a good reason."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from modelyard.cluster.models import Attempt
from modelyard.cluster.services import alerts, attempts


def mark(attempt_id: str, still_since: datetime | None) -> None:
    """Records that a worker has been still for too long, or with None that it has woken."""
    with attempts.writing(attempt_id) as attempt:
        attempt.still_since = still_since
        attempt.save(update_fields=["still_since"])
        if since := hung_since(attempt.workload.attempts.filter(ended_at=None)):
            alerts.hung(attempt.workload, timezone.now() - since)


def hung_since(history: Iterable[Attempt]) -> datetime | None:
    """One worker often waits for another, so a workload is hung only while all of them are still."""
    times = [attempt.still_since for attempt in history if attempt.ended_at is None]
    return max(filter(None, times)) if times and all(times) else None
