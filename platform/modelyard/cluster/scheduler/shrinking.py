"""A gang that has to resume, and cannot have all of its workers, makes do with fewer.

It is first cut to what the nodes in service and its team's limits could ever give it, and is from then on work of that
size, which reserves and preempts as any other. If that is blocked too, it takes what is free when its turn comes.
"""

from bisect import bisect_left
from collections.abc import Callable
from datetime import datetime

from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.views import Work


def fewest(work: Work, now: datetime) -> int:
    """The fewest workers that it would start with at this time."""
    if work.shrink_to and work.shrink_at and work.shrink_at <= now:
        return min(work.shrink_to, work.ask.size.workers)
    return work.ask.size.workers


def largest(work: Work, least: int, suits: Callable[[Work], bool]) -> Work | None:
    """With as many of its workers as suit, but at least `least`. Fewer always suit if more do."""
    sizes = range(work.ask.size.workers, least - 1, -1)
    index = bisect_left(sizes, True, key=lambda workers: suits(work.with_workers(workers)))
    return work.with_workers(sizes[index]) if index < len(sizes) else None


def within_reach(work: Work, least: int, ever: Feasibility, today: Feasibility) -> Work | None:
    """As large as it could be if nothing else ran. `today` has only the nodes that are in service."""
    return largest(work, least, lambda smaller: bool({*today.models(smaller.ask)} & {*ever.models(smaller.ask)}))
