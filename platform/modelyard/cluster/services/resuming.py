"""With how few workers a gang may resume."""

from datetime import datetime

from django.conf import settings

from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Workload


def fewest_workers(workload: Workload) -> int:
    """A script may divide its work by the number of workers, so it keeps them all unless it is known to cope."""
    if workload.min_workers is not None or workload.workers == 1:
        return min(workload.min_workers or 1, workload.workers)
    kind = kind_of(workload)
    copes = kind.any_size or workload.checkpoints.filter(rank=0, any_size=True).exists()
    return 1 if copes else workload.workers


def allow_fewer(workload: Workload, now: datetime) -> None:
    """Of a workload that is going back into the queue. The caller saves it."""
    fewest = fewest_workers(workload)
    workload.shrink_to = workload.shrink_at = None
    if fewest < workload.workers:
        workload.shrink_to, workload.shrink_at = fewest, max(now, workload.retry_at or now) + settings.SHRINK_AFTER
