"""An attempt's life: placed by the scheduler, claimed by one agent, and ended exactly once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.cluster.failures import Failure
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.log import writing as log
from modelyard.cluster.log.text import storable
from modelyard.cluster.models import Attempt, Outcome, State, Workload
from modelyard.cluster.scheduler.plan import Start
from modelyard.cluster.scheduler.views import Seat
from modelyard.cluster.services import endings, hangs, placing
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Conflict

MAX_CRASHES = endings.MAX_CRASHES


class StaleAttempt(Conflict):
    def __init__(self) -> None:
        super().__init__("This attempt has ended, so it can no longer write.")


def place(workload_id: str, node_id: str, gpu_indices: Sequence[int], now: datetime) -> Attempt | None:
    """Of a workload with one worker. Gives nothing if it has left the queue, or does not fit there."""
    return next(iter(placing.start([Start(workload_id, [Seat(node_id, tuple(gpu_indices))])], now)), None)


def explain_unclaimed(reason: str) -> None:
    unclaimed = Attempt.objects.filter(claimed_at=None, ended_at=None).values("workload")
    Workload.objects.filter(pk__in=unclaimed, state=State.STARTING, cancel_requested=False).update(reason=reason)


def note_nudges(attempt_ids: Sequence[str], now: datetime) -> None:
    for attempt_id in attempt_ids:
        Attempt.objects.filter(pk=attempt_id).update(nudged_at=now)


def claim(attempt_id: str, node_id: str) -> str | None:
    """Gives the attempt's API token to the one caller who may launch it."""
    token, now = new_secret("myw"), timezone.now()
    # A message can arrive twice, or after its attempt has ended; only the UPDATE that matches may launch.
    claimed = Attempt.objects.filter(pk=attempt_id, node_id=node_id, claimed_at=None, ended_at=None).update(
        claimed_at=now, token_digest=digest(token), lease_expires_at=now + settings.LEASE
    )
    return token if claimed else None


@contextmanager
def writing(attempt_id: str) -> Iterator[Attempt]:
    """A transaction during which the attempt is live and cannot be ended by anyone else."""
    with transaction.atomic():
        workload = Workload.objects.select_for_update(of=["self"]).get(attempts=attempt_id)
        attempt = workload.attempts.select_for_update().filter(pk=attempt_id, ended_at=None).first()
        if attempt is None:
            raise StaleAttempt
        yield attempt


def append_log(attempt_id: str, text: str) -> None:
    with writing(attempt_id) as attempt:
        log.append(attempt.workload_id, storable(text).encode(), log.ranks_of(attempt))


def note(attempt: Attempt, text: str) -> None:
    """Adds a line of the node's own to the log."""
    with writing(attempt.pk):
        log.note(attempt.workload_id, f"[attempt {attempt.number}] {text}", attempt.rank)


def mark_running(attempt_id: str) -> None:
    """The workload is running once all of its workers are."""
    with writing(attempt_id) as attempt:
        workload, now = attempt.workload, timezone.now()
        attempt.running_at = attempt.running_at or now
        attempt.save(update_fields=["running_at"])
        if workload.attempts.filter(number=attempt.number, running_at=None).exclude(outcome=Outcome.SUCCEEDED).exists():
            return
        workload.state, workload.started_at = State.RUNNING, workload.started_at or now
        if not workload.cancel_requested:
            workload.reason = attempt.stop_reason or attempt.size_reason
            kind_of(workload).on_running(workload)
        workload.save()


def mark_still(attempt_id: str, since: datetime | None) -> None:
    """Records that a worker has been still for too long, or with None that it has woken."""
    with writing(attempt_id) as attempt:
        attempt.still_since = since
        attempt.save(update_fields=["still_since"])
        hangs.tell_if_hung(attempt.workload)


def mark_stalled(attempt_id: str, stall: str, since: datetime | None) -> None:
    """Records what a silent worker of a gang has been doing, or with "" that it is well. It may end in a hang."""
    with writing(attempt_id) as attempt:
        attempt.stall, attempt.stalled_since = stall, since
        attempt.save(update_fields=["stall", "stalled_since"])
        if stall:
            hangs.stop_if_deadlocked(attempt.workload, timezone.now())


def finish(
    attempt_id: str,
    outcome: Outcome,
    reason: str = "",
    record: Callable[[], None] | None = None,
    failure: Failure | None = None,
) -> bool:
    """With its last worker, the workload moves on. False, with nothing written, if the attempt had already ended."""
    try:
        with writing(attempt_id) as attempt:
            endings.end(attempt, outcome, reason, record, failure)
    except StaleAttempt:
        return False
    return True


def expire(attempt_id: str, reason: str, now: datetime) -> None:
    """Ends an attempt as lost, unless its lease has been renewed since the scheduler saw it."""
    try:
        with writing(attempt_id) as attempt:
            if attempt.lease_expires_at <= now:
                endings.end(attempt, Outcome.LOST, reason)
    except StaleAttempt:
        return


@transaction.atomic
def ask_back(reasons: Mapping[tuple[str, int], str], stop_by: datetime) -> None:
    """Has the agents signal every worker of these attempts, and kill them at `stop_by`. Asking again changes nothing.

    `reasons` is by a workload's id and its attempt's number.
    """
    named = Workload.objects.filter(pk__in={id for id, _ in reasons}, cancel_requested=False)
    locked = list(named.select_for_update().order_by("pk").values_list("pk", flat=True))
    live = Attempt.objects.filter(workload__in=locked, ended_at=None, stop_by=None)
    asked: dict[str, dict[str, str]] = defaultdict(dict)
    for id, workload_id, number in live.values_list("pk", "workload", "number"):
        if (workload_id, number) in reasons:
            asked[reasons[workload_id, number]][id] = workload_id
    for reason, workloads in asked.items():
        workers = Attempt.objects.filter(pk__in=workloads)
        workers.update(stop_reason=reason, stop_by=stop_by)
        Workload.objects.filter(pk__in=workloads.values()).update(reason=reason)
        # Only now, with their rows locked by the update, can none of them be claimed.
        for id in list(workers.filter(claimed_at=None).values_list("pk", flat=True)):
            finish(id, Outcome.PREEMPTED, reason)
