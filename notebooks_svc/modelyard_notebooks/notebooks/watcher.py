"""The agent's thread beside a running notebook. It records what Jupyter says, and tells Jupyter what the site says."""

import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence

from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from modelyard.cluster.models import State
from modelyard.cluster.preparation import Equipment, MemoryKill, Preparer
from modelyard.cluster.services import attempts
from modelyard_notebooks.inside import contract
from modelyard_notebooks.notebooks import idleness
from modelyard_notebooks.notebooks.models import Policy, Stay
from modelyard_notebooks.notebooks.services import observing
from modelyard_notebooks.notebooks.tokens import jupyter_token

logger = logging.getLogger(__name__)

_INTERVAL = 3.0
_SHORTEST_INTERVAL = 0.5
_LOOKS_IN_AN_IDLE_TIME = 20
_READING_INTERVAL = 5.0
_OFFLINE = "A site admin has switched this notebook's network off."


@contextlib.contextmanager
def watched(preparer: Preparer, secrets: Sequence[str]) -> Iterator[Equipment]:
    """For `Kind.equip`. The `secrets` are taken out of what Jupyter says."""
    watcher = _Watcher(preparer, secrets)
    # Its network must be off from its first moment.
    preparer.persist(watcher.consult)
    watcher.start()
    try:
        yield Equipment(offline=lambda: _OFFLINE if watcher.notice.offline else "", on_memory_kill=watcher.killed)
    finally:
        # Not joined: it may be waiting for a Jupyter that hangs, and writes nothing once the attempt has ended.
        watcher.close()


class _Watcher(threading.Thread):
    def __init__(self, preparer: Preparer, secrets: Sequence[str]) -> None:
        super().__init__(name=f"notebook {preparer.attempt.pk}", daemon=True)
        self.notice = contract.Notice()
        self._attempt, self._socket, self._secrets = preparer.attempt, preparer.workspace.serve_socket, secrets
        self._kills: deque[MemoryKill] = deque()
        self._wake, self._closed = threading.Event(), False
        self._interval, self._read_at = _SHORTEST_INTERVAL, 0.0

    def killed(self, kill: MemoryKill) -> None:
        self._kills.append(kill)
        self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    def run(self) -> None:
        while not self._closed:
            try:
                self._look()
            except (attempts.StaleAttempt, Stay.DoesNotExist):
                return
            except (OperationalError, InterfaceError):
                pass  # What is not recorded stops no notebook, and the next turn records it.
            except Exception:
                logger.exception("The notebook of attempt %s could not be followed", self._attempt.pk)
            finally:
                # A notebook runs for days, and should not hold one of the database's connections meanwhile.
                connection.close()
            self._wake.wait(self._interval)
            self._wake.clear()

    def consult(self) -> Stay:
        """Brings the notice up to date with the database."""
        stay = Stay.objects.select_related("workload", "notebook").get(pk=self._attempt.workload_id)
        policy, now = Policy.current(), timezone.now()
        notice = contract.Notice(memory_kills=stay.memory_kills, offline=not policy.gives_network_to(stay.notebook))
        self._interval = _SHORTEST_INTERVAL
        if stay.workload.state == State.RUNNING:
            facts = policy.facts_of(stay)
            if ending := idleness.decide(facts, now).ending:
                notice.stops_in, notice.cause = max((ending.at - now).total_seconds(), 0), ending.cause
            shortest = min(facts.idle_time, facts.lifetime or facts.idle_time).total_seconds()
            self._interval = min(max(shortest / _LOOKS_IN_AN_IDLE_TIME, _SHORTEST_INTERVAL), _INTERVAL)
        self.notice = notice
        return stay

    def _look(self) -> None:
        while self._kills:
            observing.note_memory_kill(self._attempt.pk, str(self._kills[0]), timezone.now())
            self._kills.popleft()
        stay = self.consult()
        if stay.workload.state != State.RUNNING or stay.workload.cancel_requested:
            return
        now = timezone.now()
        if status := contract.exchange(self._socket, jupyter_token(self._attempt.pk), self.notice):
            for secret in self._secrets:
                status.problem = status.problem.replace(secret, "***")
        observing.note_status(self._attempt.pk, status, now)
        is_due = time.monotonic() - self._read_at >= _READING_INTERVAL
        if is_due and observing.note_use(self._attempt.pk, stay.notebook_id, now):
            self._read_at = time.monotonic()
