"""The agent's thread that follows one attempt."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from django.db import connection

from modelyard.cluster.models import Attempt
from modelyard.cluster.preparation import Preparer
from modelyard.core.errors import Refusal
from modelyard_training.tracking.services import runs
from modelyard_training.tracking.watching import hardware
from modelyard_training.tracking.watching.batch import Batch
from modelyard_training.tracking.watching.event_files import EventFiles

logger = logging.getLogger(__name__)

_INTERVAL = 1.0
_HARDWARE_INTERVAL = 3.0
# Looking through a folder of a million files takes seconds, and should not take much of the agent's time.
_REST_PER_SECOND_OF_WORK = 10
_LONGEST_REST = 60.0


@contextlib.contextmanager
def watched(preparer: Preparer, *, event_files: bool = False) -> Iterator[None]:
    """For `Kind.equip`. When it is left, all that the process wrote is in the store."""
    watcher = _Watcher(preparer, event_files)
    watcher.start()
    try:
        yield
    finally:
        watcher.closing.set()
        watcher.join()


class _Watcher(threading.Thread):
    def __init__(self, preparer: Preparer, event_files: bool) -> None:
        attempt = preparer.attempt
        super().__init__(name=f"watcher {attempt.pk}", daemon=True)
        self.closing = threading.Event()
        self._preparer, self._attempt = preparer, attempt
        self._files = EventFiles(since=time.time()) if event_files else None
        self._suffix = f"/worker-{attempt.rank}" if attempt.rank else ""
        self._batch = Batch(self._suffix)
        self._measure_at = time.monotonic() + _HARDWARE_INTERVAL
        self._refusals: set[str] = set()

    def run(self) -> None:
        rest, closing = _INTERVAL, False
        while not closing:
            closing, started = self.closing.wait(rest), time.thread_time()
            try:
                self._look()
            except Exception:
                logger.exception("What attempt %s wrote could not be tracked", self._attempt.pk)
                self._batch = Batch(self._suffix)
            finally:
                connection.close()
            rest = min(max(_INTERVAL, _REST_PER_SECOND_OF_WORK * (time.thread_time() - started)), _LONGEST_REST)

    def _look(self) -> None:
        if time.monotonic() >= self._measure_at and not self.closing.is_set():
            self._measure_at, now = time.monotonic() + _HARDWARE_INTERVAL, time.time()
            started = self._attempt.workload.started_at or self._attempt.created_at
            for name, value in self._preparer.persist(lambda: hardware.latest_use(self._attempt.pk)).items():
                self._batch.add_point(name, max(round(now - started.timestamp()), 0), value, now)
        for event in self._files.new_events(self._folders()) if self._files else ():
            self._batch.add_event(event)
            if self._batch.is_full and not self._store():
                return
        self._store()

    def _folders(self) -> list[Path]:
        """All that the process can write."""
        workspace = self._preparer.workspace
        with contextlib.suppress(OSError):
            return sorted(set(workspace.folder.iterdir()) - {workspace.inputs})
        return []

    def _store(self) -> bool:
        """Whether the attempt may still write: once another has taken its place, the curves are that one's."""
        batch, self._batch = self._batch, Batch(self._suffix)
        attempt = self._attempt

        def store() -> bool:
            if not Attempt.objects.filter(pk=attempt.pk, workload__attempt=attempt.number).exists():
                return False
            batch.store(runs.of_workload(attempt.workload))
            return True

        try:
            return batch.is_empty or self._preparer.persist(store)
        except Refusal as refusal:
            if str(refusal) not in self._refusals and len(self._refusals) < 3:
                self._refusals.add(str(refusal))
                self._preparer.say(f"Something was not tracked: {refusal}")
            return True
