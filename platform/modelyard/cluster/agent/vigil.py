"""Notices when a process has been still for too long, and when it wakes."""

import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from modelyard.cluster.services import hangs


class Vigil:
    """A write that fails is repeated by the next `look`."""

    def __init__(self, attempt_id: str) -> None:
        self._attempt_id = attempt_id
        self._flagged = False

    def look(self, active_at: float) -> None:
        """`active_at` is when it last printed or computed, by the monotonic clock."""
        still_for = time.monotonic() - active_at
        if (is_still := still_for >= settings.HUNG_SECONDS) != self._flagged:
            hangs.mark(self._attempt_id, timezone.now() - timedelta(seconds=still_for) if is_still else None)
            self._flagged = is_still
