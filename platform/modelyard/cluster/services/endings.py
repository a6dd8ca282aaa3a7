"""What the end of one worker's attempt means for the others, and for their workload."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from django.utils import timezone

from modelyard.cluster import failures
from modelyard.cluster.durations import spell
from modelyard.cluster.failures import FAULTS, Failure
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.log import writing
from modelyard.cluster.models import Attempt, FailureKind, Outcome, State, Workload
from modelyard.cluster.services import alerts, doorbell, hangs, ledger, resuming

MAX_CRASHES = 3
FIRST_PAUSE = timedelta(seconds=2)

_LONGEST_PAUSE = timedelta(minutes=5)


def end(
    attempt: Attempt,
    outcome: Outcome,
    reason: str,
    record: Callable[[], None] | None = None,
    failure: Failure | None = None,
) -> None:
    """The caller has locked the workload and the attempt, which is live."""
    workload, now = attempt.workload, timezone.now()
    others = list(workload.attempts.filter(number=attempt.number).exclude(pk=attempt.pk))
    # A worker succeeds a second time if another made the whole workload start again. Among another number of workers
    # it has had another share of the work, so its results are new.
    recorded = workload.attempts.filter(rank=attempt.rank, workers=attempt.workers, outcome=Outcome.SUCCEEDED)
    has_results = outcome == Outcome.SUCCEEDED or (
        outcome == Outcome.FAILED and not others and not workload.would_retry
    )
    if has_results and record is not None and not recorded.exists():
        record()
    outcome, reason = _what_happened(attempt, others, outcome, reason)
    if attempt.failure == FailureKind.HANG and outcome == Outcome.CRASHED:
        failure = Failure(FailureKind.HANG, None, failure.last_lines if failure else "")
    elif others and failure and outcome in (Outcome.FAILED, Outcome.CRASHED):
        outcome, reason, failure = failures.among_peers(outcome, reason, failure)
        if failure.kind == FailureKind.HANG and not any(other.stop_by or other.outcome in FAULTS for other in others):
            _stop_the_awaited(others, now)
    _close(attempt, outcome, reason, now, failure)
    if attempt.outcome != Outcome.SUCCEEDED or _has_led_to_success(workload, [attempt]):
        _stop_the_others(attempt, others, now)
    if all(other.ended_at for other in others):
        _move_on(workload, [attempt, *others], now)
    elif attempt.outcome == Outcome.SUCCEEDED:
        hangs.tell_if_hung(workload)
    doorbell.ring()


def _what_happened(attempt: Attempt, others: Sequence[Attempt], outcome: Outcome, reason: str) -> tuple[Outcome, str]:
    """An agent knows only that a process was stopped, or that it failed as its peers went away."""
    workload = attempt.workload
    # A process that ran to its own end before a cancel reached it was not cancelled.
    if outcome == Outcome.SUCCEEDED or (outcome == Outcome.FAILED and not others):
        return outcome, reason
    if _has_led_to_success(workload, others):
        return Outcome.SUCCEEDED, ""
    if workload.cancel_requested:
        return Outcome.CANCELLED, workload.reason
    if attempt.failure == FailureKind.HANG and outcome != Outcome.LOST:
        return Outcome.CRASHED, attempt.stop_reason
    if any(other.outcome in FAULTS or other.failure == FailureKind.HANG for other in others):
        return (Outcome.CANCELLED, attempt.stop_reason) if outcome == Outcome.PREEMPTED else (outcome, reason)
    if attempt.stop_by is not None and outcome != Outcome.LOST:
        return Outcome.PREEMPTED, attempt.stop_reason or reason
    return outcome, reason


def _has_led_to_success(workload: Workload, workers: Sequence[Attempt]) -> bool:
    """Its results are then recorded, and must not be a second time, whatever becomes of those that only helped."""
    return any(not each.rank and each.outcome == Outcome.SUCCEEDED for each in workers) and kind_of(workload).led


def _stop_the_awaited(others: Sequence[Attempt], now: datetime) -> None:
    if culprit := hangs.suspect([other for other in others if other.ended_at is None]):
        hangs.stop(culprit, now)


def _close(attempt: Attempt, outcome: Outcome, reason: str, now: datetime, failure: Failure | None = None) -> None:
    # Clocks differ between machines, and the ledger must never hold more than the attempt's span.
    attempt.ended_at = max(now, attempt.charged_until or attempt.created_at)
    attempt.outcome, attempt.reason = outcome, reason
    attempt.failure = ""
    if outcome in FAULTS:
        attempt.failure, attempt.exit_status, attempt.last_lines = failure or failures.implied_by(outcome)
    attempt.save(update_fields=["ended_at", "outcome", "reason", "failure", "exit_status", "last_lines"])
    ledger.charge([attempt], now)


def _stop_the_others(attempt: Attempt, others: Sequence[Attempt], now: datetime) -> None:
    ending = "has finished" if attempt.outcome == Outcome.SUCCEEDED else "did not finish"
    reason = f"Stopped with worker {attempt.rank}, which {ending}."
    for other in others:
        if other.ended_at is None and other.claimed_at is None:
            _close(other, Outcome.CANCELLED, reason, now)
        elif other.ended_at is None and other.stop_by is None:
            Attempt.objects.filter(pk=other.pk).update(stop_reason=reason, stop_by=now)


def _move_on(workload: Workload, workers: Sequence[Attempt], now: datetime) -> None:
    cause = failures.cause_among(workers)
    outcome, reason = Outcome(cause.outcome), cause.reason
    if _has_led_to_success(workload, workers):
        outcome, reason = Outcome.SUCCEEDED, ""
    if outcome in FAULTS and len(workers) > 1:
        reason = f"Worker {cause.rank}: {reason}"
    if workload.cancel_requested and outcome not in (Outcome.SUCCEEDED, Outcome.FAILED):
        outcome, reason = Outcome.CANCELLED, workload.reason
    elif outcome == Outcome.CRASHED and _crashes(workload) >= MAX_CRASHES:
        outcome, reason = Outcome.FAILED, f"{reason} That has happened {_crashes(workload)} times."

    if outcome in (Outcome.LOST, Outcome.CRASHED, Outcome.PREEMPTED):
        workload.state, workload.reason = State.QUEUED, f"{reason} It will start again."
    elif outcome == Outcome.FAILED and workload.would_retry:
        _retry(workload, reason, now)
    else:
        workload.state, workload.reason, workload.finished_at = State(outcome.value), reason, now
        kind_of(workload).on_ended(workload)
    if workload.state == State.QUEUED:
        resuming.allow_fewer(workload, now)
    workload.borrowing = False
    workload.save()
    if reason:
        writing.note(workload.pk, f"[attempt {cause.number}] {workload.reason}")
    if workload.state == State.FAILED:
        alerts.failed(workload)
    elif outcome == Outcome.PREEMPTED:
        alerts.preempted(workload)


def _retry(workload: Workload, reason: str, now: datetime) -> None:
    """The pause grows, since what fails for a passing cause, such as a download, would fail again at once."""
    pause = min(FIRST_PAUSE * 4**workload.retried, _LONGEST_PAUSE)
    workload.state, workload.retried, workload.retry_at = State.QUEUED, workload.retried + 1, now + pause
    ending = "" if reason.endswith((".", "!", "?")) else "."
    workload.reason = f"{reason}{ending} Retry {workload.retried} of {workload.retries} follows in {spell(pause)}."


def _crashes(workload: Workload) -> int:
    """Not those of workers that only went down with a lost node, or with a peer's error."""
    crashed = workload.attempts.filter(outcome=Outcome.CRASHED).values("number")
    gangs = groupby(workload.attempts.filter(number__in=crashed).order_by("number"), lambda each: each.number)
    return sum(failures.cause_among(workers).outcome == Outcome.CRASHED for _, workers in gangs)
