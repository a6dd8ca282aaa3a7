"""Tells what a worker of a gang is doing while it prints nothing, so that a hang can be told from quiet work."""

import contextlib
import math
import re
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import psutil
from django.utils import timezone

from modelyard.cluster.models import Attempt, Stall
from modelyard.cluster.services import attempts, hangs
from modelyard.sandbox import usage

_LONGEST_PERIOD = 3.0
_PERIODS_TO_A_REMINDER = 10
# In cores. The thread that tends gloo's sockets takes about 0.01 while all else sleeps.
_BUSY_FROM = 0.05
# The kernel counts in ticks of 10 ms, and a few of those are no sign of work however short the period.
_LEAST_SECONDS = 0.035
# While MPI waits it polls its sockets, which puts about 70% of its time in the kernel. Computing puts little there.
_POLLING_FROM = 0.4
_MPI = re.compile(rb"/libmpi(ch)?[.-]")
_TORCH_THREAD = re.compile(rb"gloo|pt_tcpstore|pt_nccl")
# Where in the kernel a thread sleeps that waits for a timer, a pipe, a child or a signal, and so for no other worker.
_OWN_BUSINESS = re.compile(rb"nanosleep|pipe_read|do_wait|pause|sigsuspend")


class Sentry:
    """Its times are by the monotonic clock. A report that fails is made again."""

    def __init__(self, attempt: Attempt, *, polls: bool) -> None:
        """Without `polls`, a busy worker is never taken to be waiting."""
        self._attempt_id, self._polls, self._has_gpus = attempt.pk, polls, bool(attempt.gpu_indices)
        self._timeout = hangs.timeout_of(attempt.workload).total_seconds() if attempt.workers > 1 else 0
        self._period = min(_LONGEST_PERIOD, self._timeout / 4)
        self._sampled_at = self._worked_at = self._polled_at = self._thawed_at = time.monotonic()
        self._seconds = (0.0, 0.0)
        self._wakings, self._wakes = 0, True
        self._reported, self._reported_at = ("", False), -math.inf

    def look(self, pid: int, written_at: float, computed_at: float) -> None:
        """`computed_at` is when the node's monitor last saw it use a CPU or a GPU."""
        now = time.monotonic()
        if not self._timeout or (now - self._sampled_at < self._period and not self._has_spoken(written_at)):
            return
        tree = usage.trees([pid])[pid]
        self._sample(tree, now, computed_at)
        stall, since = self._stall(tree, now, written_at)
        due = bool(stall) and now - since >= self._timeout
        # The last worker to fall due may find, by its own node's clock, that another is not quite due yet.
        remind = due and stall != Stall.WORKING and now - self._reported_at >= _PERIODS_TO_A_REMINDER * self._period
        if (stall, due) != self._reported or remind:
            began = timezone.now() - timedelta(seconds=now - since) if stall else None
            attempts.mark_stalled(self._attempt_id, stall, began)
            self._reported, self._reported_at = (stall, due), now

    def _has_spoken(self, written_at: float) -> bool:
        return bool(self._reported[0]) and written_at > self._reported_at

    def _sample(self, tree: Sequence[psutil.Process], now: float, computed_at: float) -> None:
        user = system = 0.0
        wakings, stopped = 0, False
        for process in tree:
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                user, system = user + times.user + times.children_user, system + times.system + times.children_system
                wakings += process.num_ctx_switches().voluntary
                stopped |= process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        in_kernel = system - self._seconds[1]
        used = user - self._seconds[0] + in_kernel
        busy = used >= max(_BUSY_FROM * (now - self._sampled_at), _LEAST_SECONDS)
        if busy and self._polls and in_kernel >= _POLLING_FROM * used:
            self._polled_at = now
        elif busy or (self._has_gpus and computed_at > self._sampled_at):
            self._worked_at = now
        if busy or not stopped:
            self._thawed_at = now
        self._wakings, self._wakes = wakings, wakings != self._wakings
        self._seconds, self._sampled_at = (user, system), now

    def _stall(self, tree: Sequence[psutil.Process], now: float, written_at: float) -> tuple[str, float]:
        """What it has done for half of the timeout, and since when. That names it if keel's own timeout comes first."""
        before = now - self._timeout / 2
        if written_at > before:
            return "", now
        if self._thawed_at <= before:
            return Stall.FROZEN, max(self._thawed_at, written_at)
        with_mpi = [process for process in tree if _MPI.search(_read(process, "maps"))]
        with_torch = [process for process in tree if _has_torch_threads(process)]
        worked_at = max(written_at, self._worked_at if with_mpi else max(self._worked_at, self._polled_at))
        if worked_at > before:
            return (Stall.WORKING, written_at) if with_mpi or with_torch else ("", now)
        if self._polled_at > before:
            return Stall.POLLING, worked_at
        # keel waits for MPI in short naps, so it too sleeps on a timer, but keeps waking.
        naps = bool(with_mpi) and self._wakes
        waits = naps or any(not _OWN_BUSINESS.search(_read(process, "wchan")) for process in with_mpi + with_torch)
        return Stall.WAITING if waits else Stall.ASLEEP, max(worked_at, self._polled_at)


def _has_torch_threads(process: psutil.Process) -> bool:
    """`torch.distributed` starts them with its process group."""
    with contextlib.suppress(psutil.Error):
        return any(_TORCH_THREAD.search(_read(process, f"task/{thread.id}/comm")) for thread in process.threads())
    return False


def _read(process: psutil.Process, file: str) -> bytes:
    try:
        return Path("/proc", str(process.pid), file).read_bytes()
    except OSError:
        return b""
