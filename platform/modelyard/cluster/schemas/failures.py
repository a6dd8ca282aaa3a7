import signal
from typing import Literal, Self

from ninja import Schema
from pydantic import Field

from modelyard.cluster import failures
from modelyard.cluster.models import State, Workload

FailureName = Literal[
    "exit", "out_of_memory", "time_limit", "lost_node", "signal", "hang", "lost_peer", "environment", "other"
]


class FailureOut(Schema):
    kind: FailureName
    exit_code: int | None = Field(description="If the process exited by itself.")
    signal: str | None = Field(description="Such as `SIGSEGV`, if one that the node did not send killed the process.")
    last_lines: list[str] = Field(description="Of that process's output. Empty for a caller who may not read the log.")
    attempt: int
    rank: int = Field(description="The worker that was the cause.")
    node: str

    @classmethod
    def of(cls, workload: Workload, *, with_lines: bool) -> Self | None:
        ended = [each for each in workload.attempts.all() if each.number == workload.attempt and each.ended_at]
        if workload.state not in (State.FAILED, State.QUEUED) or not ended:
            return None
        if not (cause := failures.cause_among(ended)).failure:
            return None
        status = cause.exit_status
        return cls.model_validate(
            {
                "kind": cause.failure,
                "exit_code": status if status is not None and status >= 0 else None,
                "signal": _signal_name(-status) if status is not None and status < 0 else None,
                "last_lines": cause.last_lines.split("\n") if with_lines and cause.last_lines else [],
                "attempt": cause.number,
                "rank": cause.rank,
                "node": cause.node.name,
            }
        )


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"SIG{number}"
