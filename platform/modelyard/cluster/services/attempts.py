"""An attempt's life: placed by the scheduler, claimed by one agent, and ended exactly once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Attempt, LogChunk, Node, Outcome, State, Workload
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Conflict

MAX_CRASHES = 3


class StaleAttempt(Conflict):
    def __init__(self) -> None:
        super().__init__("This attempt has ended, so it can no longer write.")


@transaction.atomic
def place(workload_id: str, node_id: str, gpu_indices: Sequence[int], now: datetime) -> Attempt | None:
    """Gives nothing if the workload has left the queue, or the hardware was taken, since the scheduler looked."""
    # With the node locked, a second scheduler cannot fill it between this check and the insert.
    node = Node.objects.select_for_update(no_key=True).get(pk=node_id)
    workload = Workload.objects.select_for_update().get(pk=workload_id)
    held = list(node.attempts.filter(ended_at=None).values_list("workload__millicpus", "gpu_indices"))
    cpus_fit = sum(millicpus for millicpus, _ in held) + workload.millicpus <= node.millicpus
    gpus_fit = all(set(gpu_indices).isdisjoint(indices) for _, indices in held)
    gpus_fit = gpus_fit and all(index < node.gpus for index in gpu_indices)
    if workload.state != State.QUEUED or not cpus_fit or not gpus_fit:
        return None
    workload.state, workload.reason, workload.attempt = State.STARTING, "", workload.attempt + 1
    workload.save()
    return workload.attempts.create(
        number=workload.attempt,
        node=node,
        gpu_indices=list(gpu_indices),
        nudged_at=now,
        lease_expires_at=now + settings.LEASE,
    )


def explain_wait(workload_id: str, reason: str) -> None:
    Workload.objects.filter(pk=workload_id, state=State.QUEUED).update(reason=reason)


def explain_unclaimed(reason: str) -> None:
    unclaimed = Attempt.objects.filter(claimed_at=None, ended_at=None).values("workload")
    Workload.objects.filter(pk__in=unclaimed, state=State.STARTING, cancel_requested=False).update(reason=reason)


def note_nudge(attempt_id: str, now: datetime) -> None:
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
        LogChunk.objects.create(workload=attempt.workload, text=text)


def mark_running(attempt_id: str) -> None:
    with writing(attempt_id) as attempt:
        workload = attempt.workload
        workload.state, workload.started_at = State.RUNNING, workload.started_at or timezone.now()
        if not workload.cancel_requested:
            workload.reason = ""
            kind_of(workload).on_running(workload)
        workload.save()


def finish(attempt_id: str, outcome: Outcome, reason: str = "", record: Callable[[], None] | None = None) -> bool:
    """Ends the attempt and moves its workload on. False, with nothing written, if it had already ended."""
    try:
        with writing(attempt_id) as attempt:
            _end(attempt, outcome, reason, record)
    except StaleAttempt:
        return False
    return True


def expire(attempt_id: str, reason: str, now: datetime) -> None:
    """Ends an attempt as lost, unless its lease has been renewed since the scheduler saw it."""
    try:
        with writing(attempt_id) as attempt:
            if attempt.lease_expires_at <= now:
                _end(attempt, Outcome.LOST, reason, None)
    except StaleAttempt:
        return


def _end(attempt: Attempt, outcome: Outcome, reason: str, record: Callable[[], None] | None) -> None:
    workload, now = attempt.workload, timezone.now()
    if workload.cancel_requested:
        outcome, reason = Outcome.CANCELLED, workload.reason
    elif outcome == Outcome.CRASHED and workload.attempts.filter(outcome=outcome).count() + 1 >= MAX_CRASHES:
        outcome, reason = Outcome.FAILED, f"{reason} That has happened {MAX_CRASHES} times."
    elif outcome == Outcome.SUCCEEDED and record is not None:
        record()

    attempt.ended_at, attempt.outcome = now, outcome
    attempt.save(update_fields=["ended_at", "outcome"])
    if outcome in (Outcome.LOST, Outcome.CRASHED):
        workload.state, workload.reason = State.QUEUED, f"{reason} It will start again."
    else:
        workload.state, workload.reason, workload.finished_at = State(outcome.value), reason, now
    workload.save()
    if reason:
        LogChunk.objects.create(workload=workload, text=f"[attempt {attempt.number}] {workload.reason}\n")
