"""The table of a gang's workers."""

from modelyard.client.cli import output
from modelyard.client.jobs import Attempt, Job


def show(job: Job) -> None:
    rows = (
        [each.number, each.rank, each.node, _gpus(each), _state(each), _use(each), each.reason] for each in job.attempts
    )
    output.show_table(["attempt", "worker", "node", "gpus", "state", "use", "reason"], rows)


def _gpus(attempt: Attempt) -> str:
    return ",".join(map(str, attempt.gpu_indices)) or "-"


def _state(attempt: Attempt) -> str:
    state = attempt.outcome or ("running" if attempt.running_at else "starting")
    return f"{state} ({detail})" if (detail := attempt.failure or attempt.stall) else state


def _use(attempt: Attempt) -> str:
    if attempt.ended_at or attempt.cores_busy is None:
        return "-"
    gpu = "" if attempt.gpu_utilisation is None else f", {attempt.gpu_utilisation:.0%} GPU"
    return f"{attempt.cores_busy:.1f} CPU, {attempt.memory_used_mb or 0:,} MB{gpu}"
