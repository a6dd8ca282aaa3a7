"""What kind of failure ended an attempt, and which attempt speaks for its workload."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from modelyard.cluster.models import Attempt, FailureKind, Outcome

FAULTS = (Outcome.LOST, Outcome.CRASHED, Outcome.FAILED)


class Failure(NamedTuple):
    kind: FailureKind
    exit_status: int | None = None
    """An exit code, or minus a signal, if the process ended by itself."""
    last_lines: str = ""


def implied_by(outcome: Outcome) -> Failure:
    """For an attempt that is ended by someone who has not seen its process."""
    kinds = {Outcome.LOST: FailureKind.LOST_NODE, Outcome.CRASHED: FailureKind.SIGNAL}
    return Failure(kinds.get(outcome, FailureKind.OTHER))


def cause_among(workers: Iterable[Attempt]) -> Attempt:
    """A worker whose peer dies tends to fail, and may be heard of first, so deaths come before failures."""
    order = (*FAULTS, Outcome.PREEMPTED, Outcome.CANCELLED, Outcome.SUCCEEDED)

    def blame(attempt: Attempt) -> tuple[int, datetime | None]:
        return order.index(Outcome(attempt.outcome)), attempt.ended_at

    return min(workers, key=blame)
