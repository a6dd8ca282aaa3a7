"""Measures the node and its attempts, and stops those that pass their memory limit. It never asks the database."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field

import psutil

from modelyard.cluster.agent import machine, nvml
from modelyard.cluster.agent.gpus import Offer
from modelyard.cluster.agent.stopping import Stopper, Verdict
from modelyard.cluster.failures import Failure
from modelyard.cluster.models import Attempt, FailureKind, Outcome
from modelyard.cluster.preparation import MemoryKill
from modelyard.cluster.services.nodes import IDLE_BELOW, AttemptReading, Readings
from modelyard.sandbox import usage
from modelyard.sandbox.process import Process

logger = logging.getLogger(__name__)

READING_INTERVAL = 3.0
_LIMIT_INTERVAL = 0.25
# The cores that a waiting program's timers and heartbeats stay under.
_STILL_BELOW = 0.02


def out_of_memory(limit_mb: int, used_bytes: int) -> Verdict:
    used = f"{-(-used_bytes // 2**20):,} MB"
    reason = f"Out of memory: it used {used}, and its limit is {limit_mb:,} MB. Ask for more."
    return Verdict(Outcome.FAILED, reason, Failure(FailureKind.OUT_OF_MEMORY))


@dataclass
class _Watched:
    attempt: Attempt
    process: Process
    stopper: Stopper
    on_memory_kill: Callable[[MemoryKill], None] | None
    killed: psutil.Process | None = None
    walk_after: float = 0.0
    cpu_seconds: float = 0.0
    read_at: float = field(default_factory=time.monotonic)
    active_at: float = field(default_factory=time.monotonic)

    def enforce(self, tree: Sequence[psutil.Process], mates: Sequence[Sequence[psutil.Process]]) -> None:
        """`mates` are the trees of the workers that share its /dev/shm."""
        limit_mb, started = self.attempt.workload.memory_mb, time.monotonic()
        limit = limit_mb * 2**20
        # One that is still dying must not cost a second its life.
        tree = [process for process in tree if process != self.killed]
        if not limit or started < self.walk_after or usage.memory_bound(tree, self.process.shm()) <= limit:
            return
        # A page's share grows as its other users exit, so one walk of a changing tree can count it twice.
        for _ in range(2):
            if (used := self._charged(tree, mates, limit)) <= limit:
                # A walk takes about a second for 100 GB, and should not take much of the agent's time.
                self.walk_after = started + min(5 * (time.monotonic() - started), READING_INTERVAL)
                return
        if self.on_memory_kill and (size := self._kill_largest(tree, limit)) is not None:
            self.on_memory_kill(MemoryKill(-(-used // 2**20), size // 2**20, limit_mb))
        else:
            self.stopper.stop(out_of_memory(limit_mb, used))

    def _charged(self, tree: Sequence[psutil.Process], mates: Sequence[Sequence[psutil.Process]], limit: int) -> int:
        """Nobody knows whose the files in a shared /dev/shm are, so they first fill what the others leave unused."""
        shm = self.process.shm()
        spare = sum(max(0, limit + shm.used - usage.memory_bytes(mate, shm)) for mate in mates) if shm.used else 0
        spare += limit * (self.process.sharers - 1 - len(mates))  # Those that have ended, or have yet to start.
        return usage.memory_bytes(tree, shm) - min(spare, shm.used)

    def _kill_largest(self, tree: Sequence[psutil.Process], limit: int) -> int | None:
        """Gives its size. None if the main process would pass the limit even with no descendant left."""
        by_age = sorted(tree, key=lambda process: (process.create_time(), process.pid))
        spared, others = by_age[: self.process.depth], by_age[self.process.depth :]
        if not others or usage.memory_bytes(spared, self.process.shm()) > limit:
            return None
        sizes = {process: usage.memory_bytes([process], usage.Shm(0, 0)) for process in others}
        self.killed = max(others, key=sizes.__getitem__)
        with contextlib.suppress(psutil.NoSuchProcess):
            self.killed.kill()
        return sizes[self.killed]

    def mates(self, watched: Sequence["_Watched"]) -> list["_Watched"]:
        return [each for each in watched if each is not self and each.process.shares_shm_with(self.process)]

    def cores_busy(self, tree: Sequence[psutil.Process]) -> float:
        seconds, now = max(usage.cpu_seconds(tree), self.cpu_seconds), time.monotonic()
        busy = (seconds - self.cpu_seconds) / max(now - self.read_at, _LIMIT_INTERVAL)
        self.cpu_seconds, self.read_at = seconds, now
        return busy


class Monitor(threading.Thread):
    def __init__(self, offered: Sequence[Offer], simulated_gpus: int) -> None:
        super().__init__(name="monitor", daemon=True)
        self.latest: Readings | None = None
        self._offered, self._simulated_gpus = offered, simulated_gpus
        self._watched: dict[str, _Watched] = {}
        self._closed = threading.Event()

    @contextlib.contextmanager
    def watching(
        self,
        attempt: Attempt,
        process: Process,
        stopper: Stopper,
        on_memory_kill: Callable[[MemoryKill], None] | None = None,
    ) -> Iterator[None]:
        self._watched[attempt.pk] = _Watched(attempt, process, stopper, on_memory_kill)
        try:
            yield
        finally:
            del self._watched[attempt.pk]

    def active_at(self, attempt_id: str) -> float:
        """When the attempt's process was last seen to use a CPU or a GPU, by the monotonic clock."""
        return self._watched[attempt_id].active_at

    def close(self) -> None:
        self._closed.set()

    def run(self) -> None:
        machine.cores_busy()
        read_at = time.monotonic()
        while not self._closed.wait(_LIMIT_INTERVAL):
            if due := time.monotonic() - read_at >= READING_INTERVAL:
                read_at = time.monotonic()
            watched = [each for each in self._watched.copy().values() if due or each.attempt.workload.memory_mb]
            try:
                trees = usage.trees([each.process.pid for each in watched])
                for each in watched:
                    each.enforce(trees[each.process.pid], [trees[mate.process.pid] for mate in each.mates(watched)])
                if due:
                    self.latest = self._read([(each, trees[each.process.pid]) for each in watched])
            except Exception:
                # If this thread ended, no limit would hold from then on.
                logger.exception("The node's workloads could not be measured")

    def _read(self, measured: Sequence[tuple[_Watched, Sequence[psutil.Process]]]) -> Readings:
        cards = [nvml.read(offer.card) if offer.card else nvml.CardReading() for offer in self._offered]
        simulated, attempts = [0.0] * self._simulated_gpus, {}
        for each, tree in measured:
            busy, indices = each.cores_busy(tree), each.attempt.gpu_indices
            # The work of a simulated GPU runs on the CPU, so one busy core keeps all of its holder's busy.
            for index in indices if simulated else ():
                simulated[index] += busy
            uses = [min(busy, 1.0) if simulated else cards[index].utilisation for index in indices]
            known = [use for use in uses if use is not None]
            if busy >= _STILL_BELOW or any(use >= IDLE_BELOW for use in known):
                each.active_at = each.read_at
            shm = each.process.shm()
            memory_mb = (usage.memory_bytes(tree, shm) - shm.used + shm.used // each.process.sharers) // 2**20
            attempts[each.attempt.pk] = AttemptReading(busy, memory_mb, sum(known) / len(known) if known else None)
        cards += [nvml.CardReading(min(busy, 1.0)) for busy in simulated]
        return Readings(machine.cores_busy(), machine.memory_used_mb(), [asdict(card) for card in cards], attempts)
