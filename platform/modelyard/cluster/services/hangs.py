"""Work that gets nowhere.

Work that prints nothing and computes nothing is only flagged: it may be waiting for a good reason. A gang whose workers
wait for one another in vain is stopped, and resumes as after a crash.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from modelyard.cluster.durations import spell
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Attempt, FailureKind, Stall, Workload
from modelyard.cluster.services import alerts


def hung_since(history: Iterable[Attempt]) -> datetime | None:
    """One worker often waits for another, so a workload is hung only while all that are left of them are still."""
    times = [attempt.still_since for attempt in history if attempt.ended_at is None]
    return max(filter(None, times)) if times and all(times) else None


def tell_if_hung(workload: Workload) -> None:
    if since := hung_since(workload.attempts.filter(ended_at=None)):
        alerts.hung(workload, timezone.now() - since)


def timeout_of(workload: Workload) -> timedelta:
    """Zero, if it is never to be stopped for a hang."""
    return timedelta(seconds=settings.HUNG_SECONDS) if workload.hang_timeout is None else workload.hang_timeout


def variables(attempt: Attempt) -> dict[str, str]:
    if attempt.workers == 1:
        return {}
    return {"KEEL_COLLECTIVE_TIMEOUT": f"{timeout_of(attempt.workload).total_seconds():.10g}"}


def is_deadlocked(stalls: Sequence[str]) -> bool:
    """From what each of a gang's live workers has been doing for the whole of its timeout."""
    seen = set(stalls)
    if "" in seen:
        return False
    if Stall.FROZEN in seen:
        return True
    # Workers that all poll may simply be exchanging a great deal, and those that are all asleep wait for nobody.
    waits, rests = seen & {Stall.POLLING, Stall.WAITING}, seen & {Stall.ASLEEP, Stall.WAITING}
    return len(stalls) > 1 and Stall.WORKING not in seen and bool(waits and rests)


def suspect(workers: Sequence[Attempt]) -> Attempt | None:
    """The one that the others are waiting for, if it can be told from them."""
    for stall in (Stall.FROZEN, Stall.ASLEEP):
        if found := [worker for worker in workers if worker.stall == stall]:
            return min(found, key=lambda worker: worker.rank)
    waiting = [worker for worker in workers if worker.stall == Stall.WAITING]
    return waiting[0] if len(waiting) == 1 else None


def stop_if_deadlocked(workload: Workload, now: datetime) -> None:
    """The caller has locked the workload."""
    live = list(workload.attempts.filter(ended_at=None).order_by("rank"))
    timeout = timeout_of(workload)
    stalls = [each.stall if each.stalled_since and now - each.stalled_since >= timeout else "" for each in live]
    if not timeout or workload.cancel_requested or any(each.stop_by for each in live) or not is_deadlocked(stalls):
        return
    # Those that help a leader wait for it by design, and it may be waiting for anything.
    if kind_of(workload).led and Stall.FROZEN not in stalls:
        return
    if culprit := suspect(live):
        stop(culprit, now)
    else:
        _stop(live[0], f"It hung with all the others: each has been waiting for {spell(timeout)}.", now)
    workload.reason = "It hangs, and is being stopped."
    workload.save(update_fields=["reason"])


def stop(culprit: Attempt, now: datetime) -> None:
    """Has its agent kill it. Its end then stops the others, as any crash does."""
    span = spell(timedelta(seconds=max(1, round((now - (culprit.stalled_since or now)).total_seconds()))))
    state = "frozen, by a signal or a debugger," if culprit.stall == Stall.FROZEN else "silent and asleep"
    _stop(culprit, f"It hung: it was {state} for {span} while the others waited.", now)


def _stop(attempt: Attempt, reason: str, now: datetime) -> None:
    attempt.failure, attempt.stop_reason, attempt.stop_by = FailureKind.HANG, reason, now
    attempt.save(update_fields=["failure", "stop_reason", "stop_by"])
