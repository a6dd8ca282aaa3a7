"""Tells from what a process left behind why it failed."""

import re
import signal
from collections.abc import Sequence
from pathlib import Path

from modelyard.cluster.agent.stopping import Verdict
from modelyard.cluster.failures import Failure
from modelyard.cluster.models import FailureKind, Outcome
from modelyard.lifeline import describe_exit
from modelyard.sandbox import untrusted
from modelyard.workspace import Workspace

LONGEST_REASON = 2000

# How Python, NumPy, C++, PyTorch, CuPy, JAX, TensorFlow and PaddlePaddle say that they were refused memory.
_REFUSED_MEMORY = re.compile(
    r"MemoryError\b|std::bad_alloc|[Cc]an(?:no|')t allocate memory|CUDA(?: error:)? out of memory"
    r"|RESOURCE_EXHAUSTED: Out of memory|OOM when allocating|Out of memory error on GPU"
)
# In a gang, MPICH is told to end a rank that gives up by SIGABRT. That is the program's own choice, and no crash.
_MPI_ABORT = re.compile(r"application called MPI_Abort\([^)]*, (-?\d{1,10})\)")


def kernel_kills() -> int:
    """How many processes this machine's kernel has killed for want of memory. 0 where it does not say."""
    try:
        counted = re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE)
    except OSError:
        return 0
    return int(counted[1]) if counted else 0


def diagnose(workspace: Workspace, status: int, last_lines: Sequence[str], kills_before: int) -> Verdict:
    """Of a process that ended by itself. `kills_before` is `kernel_kills` a moment before that."""
    if status == -signal.SIGABRT and (asked := _MPI_ABORT.search("\n".join(last_lines))):
        status = int(asked[1]) % 256 or 1
    ended, last_line = f"The process {describe_exit(status)}", last_lines[-1].strip() if last_lines else ""
    if status == -signal.SIGKILL and kernel_kills() > kills_before:
        reason = f"{ended}, as its node ran out of memory."
        return Verdict(Outcome.CRASHED, reason, Failure(FailureKind.OUT_OF_MEMORY, status))
    if status < 0:
        outcome, kind, reason = Outcome.CRASHED, FailureKind.SIGNAL, f"{ended}."
    else:
        own_reason = untrusted.read_text(workspace.failure_file, 4 * LONGEST_REASON)
        outcome, kind = Outcome.FAILED, FailureKind.EXIT
        reason = own_reason or (f"{ended}: {last_line}" if last_line else f"{ended}.")
    # Only its very last words count: a program may well catch such an error, try a smaller batch, and fail otherwise.
    if _REFUSED_MEMORY.search(last_line if status < 0 else reason):
        kind = FailureKind.OUT_OF_MEMORY
    return Verdict(outcome, reason, Failure(kind, status))


def in_preparation(verdict: Verdict) -> Verdict:
    """Whatever fails before the attempt's own process has what it needs is a failure of its environment."""
    failure = verdict.failure or Failure(FailureKind.OTHER)
    if verdict.outcome != Outcome.FAILED or failure.kind == FailureKind.OUT_OF_MEMORY:
        return verdict
    return verdict._replace(failure=failure._replace(kind=FailureKind.ENVIRONMENT))
