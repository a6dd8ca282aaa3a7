"""Tells what a worker of a gang is doing while it prints nothing, so that a hang can be told from quiet work."""

import contextlib
import math
import operator
import re
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, Self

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
# In bytes a second. A download takes little processor time, and unpacking spends it in the kernel, as polling does.
_MOVING_FROM = 10_000
# In pages a second. Large arrays put time in the kernel too, but polling touches no new memory.
_FAULTING_FROM = 200
# In wakings a second. keel's naps give more, and a script that looks for its data now and then gives fewer.
_NAPPING_FROM = 20
# Not Open MPI's library, which some builds of PyTorch load, and which cannot join a gang.
_MPI = re.compile(rb"/libmpi(ch)?[.-](?!so\.40)")
_TORCH_THREAD = re.compile(rb"gloo|pt_tcpstore|pt_nccl")
# Where in the kernel a thread sleeps that may wait for another worker, and not for a timer, a pipe, a child or a disk.
_FOR_OTHERS = re.compile(rb"futex|poll|select|sk_wait|wait_woken")


class _Counters(NamedTuple):
    """What a tree of processes has done since it began."""

    user: float = 0
    system: float = 0
    wakings: float = 0
    moved: float = 0
    faults: float = 0

    @classmethod
    def of(cls, tree: Sequence[psutil.Process]) -> Self:
        each = []
        for process in tree:
            with contextlib.suppress(psutil.Error):
                times, wakings = process.cpu_times(), process.num_ctx_switches().voluntary
                user, system = times.user + times.children_user, times.system + times.children_system
                moved = sum(map(int, re.findall(rb"^[rw]char: (\d+)", _read(process, "io"), re.MULTILINE)))
                # Its own minor and major faults, and its children's. Its name, in brackets, may hold spaces.
                faults = sum(map(int, _read(process, "stat").rpartition(b")")[2].split()[7:11]))
                each.append((user, system, wakings, moved, faults))
        return cls(*map(sum, zip(*each, strict=True)))


class Sentry:
    """Its times are by the monotonic clock. A report that fails is made again."""

    def __init__(self, attempt: Attempt, *, polls: bool) -> None:
        """Without `polls`, a busy worker is never taken to be waiting."""
        self._attempt_id, self._has_gpus = attempt.pk, bool(attempt.gpu_indices)
        # A GPU's driver may poll in the kernel too, while the card computes.
        self._polls = polls and not self._has_gpus
        self._timeout = hangs.timeout_of(attempt.workload).total_seconds() if attempt.workers > 1 else 0
        self._period = min(_LONGEST_PERIOD, self._timeout / 4)
        self._sampled_at = self._worked_at = self._polled_at = self._thawed_at = time.monotonic()
        self._counters, self._naps = _Counters(), True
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
        counters, seconds = _Counters.of(tree), now - self._sampled_at
        did = _Counters(*map(operator.sub, counters, self._counters))
        busy = did.user + did.system >= max(_BUSY_FROM * seconds, _LEAST_SECONDS)
        moves = did.moved > _MOVING_FROM * seconds or did.faults > _FAULTING_FROM * seconds
        if busy and self._polls and not moves and did.system >= _POLLING_FROM * (did.user + did.system):
            self._polled_at = now
        elif busy or moves or (self._has_gpus and computed_at > self._sampled_at):
            self._worked_at = now
        if busy or moves or not any(map(_is_stopped, tree)):
            self._thawed_at = now
        self._counters, self._naps, self._sampled_at = counters, did.wakings >= _NAPPING_FROM * seconds, now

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
        naps = bool(with_mpi) and self._naps
        waits = naps or any(_FOR_OTHERS.search(_read(process, "wchan")) for process in with_mpi + with_torch)
        return Stall.WAITING if waits else Stall.ASLEEP, max(worked_at, self._polled_at)


def _is_stopped(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    return False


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
