"""What kind of failure ended an attempt, and which attempt speaks for its workload."""

import re
import signal
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from modelyard.cluster.models import Attempt, FailureKind, Outcome

FAULTS = (Outcome.LOST, Outcome.CRASHED, Outcome.FAILED)

HANG_STATUS = 75
"""What keel exits with when a collective has waited for longer than its timeout."""

# A script's own "connection reset", from a download say, is an error like any other. These name the library.
_COLLECTIVES = re.compile(r"gloo|NCCL|c10d|TCPStore|torch\.distributed\.Dist|MPI[_ .]|MPID|OFI ", re.IGNORECASE)
_BROKEN = re.compile(
    r"connection (?:reset|closed|was likely closed)|broken pipe|remote process exited|failed to recv"
    r"|(?:read|write) error|OFI \w+ (?:\w+ )?failed|process failed"
    r"|connect: permission denied",  # The kernel gave a peer a port that the gang's fence has closed.
    re.IGNORECASE,
)
_TIMED_OUT = re.compile(r"timed out (?:waiting|after)|collective operation timeout|wait timeout", re.IGNORECASE)


class Failure(NamedTuple):
    kind: FailureKind
    exit_status: int | None = None
    """An exit code, or minus a signal, if the process ended by itself."""
    last_lines: str = ""


def implied_by(outcome: Outcome) -> Failure:
    """For an attempt that is ended by someone who has not seen its process."""
    kinds = {Outcome.LOST: FailureKind.LOST_NODE, Outcome.CRASHED: FailureKind.SIGNAL}
    return Failure(kinds.get(outcome, FailureKind.OTHER))


def among_peers(outcome: Outcome, reason: str, failure: Failure) -> tuple[Outcome, str, Failure]:
    """A worker that ended for want of another is not at fault, so its gang resumes as after a crash."""
    if failure.kind not in (FailureKind.EXIT, FailureKind.SIGNAL) or failure.exit_status == -signal.SIGKILL:
        return outcome, reason, failure
    # What aborts in native code leaves no reason, and its message comes before a stack trace.
    aborted = failure.kind == FailureKind.SIGNAL or reason.startswith("The process ")
    said = [
        line for line in (reason, *(failure.last_lines.split("\n") if aborted else ())) if _COLLECTIVES.search(line)
    ]
    if failure.exit_status == HANG_STATUS or any(map(_TIMED_OUT.search, said)):
        kind, summary = FailureKind.HANG, "It waited too long for the other workers."
    elif any(map(_BROKEN.search, said)):
        kind, summary = FailureKind.LOST_PEER, "It lost its connection to another worker."
    else:
        return outcome, reason, failure
    return Outcome.CRASHED, f"{summary} {reason}", failure._replace(kind=kind)


def cause_among(workers: Iterable[Attempt]) -> Attempt:
    """A worker whose peer dies tends to fail, and may be heard of first, so deaths come before failures.

    One that gave up waiting comes after the one that it waited for, and one that only lost a peer after every fault.
    No peer's death makes a worker pass a limit, though its end may make its peers abort.
    """
    limits = [FailureKind.OUT_OF_MEMORY, FailureKind.TIME_LIMIT]
    order: list[str] = [Outcome.LOST, *limits, Outcome.CRASHED, FailureKind.HANG, Outcome.FAILED, FailureKind.LOST_PEER]
    order += [Outcome.PREEMPTED, Outcome.CANCELLED, Outcome.SUCCEEDED]

    def blame(attempt: Attempt) -> tuple[int, datetime | None]:
        # The one that was stopped for a hang has no status of its own.
        by_kind = attempt.failure in order and (attempt.failure in limits or attempt.exit_status is not None)
        return order.index(attempt.failure if by_kind else attempt.outcome), attempt.ended_at

    return min(workers, key=blame)
