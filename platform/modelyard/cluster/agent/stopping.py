"""Stops an attempt's process, and remembers why. It waits for nothing, so a database that hangs delays no kill."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from modelyard.cluster.failures import Failure
from modelyard.cluster.models import Outcome
from modelyard.sandbox.process import Process


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str
    failure: Failure | None = None


class Stopper:
    """The first verdict stands. A later request can only bring the kill forward."""

    def __init__(self) -> None:
        self.verdict: Verdict | None = None
        self._kill_at = math.inf
        self._process: Process | None = None
        self._timers: list[threading.Timer] = []
        self._lock = threading.RLock()

    def stop(self, verdict: Verdict, grace: float = 0.0) -> None:
        """Sends SIGTERM, and kills after `grace` seconds. With none, it only kills."""
        with self._lock:
            self.verdict = self.verdict or verdict
            # The same deadline is asked for again and again, and comes out a little different each time.
            if (kill_at := time.monotonic() + grace) < self._kill_at - 0.1:
                self._kill_at = kill_at
                self._act()

    def stop_after(self, seconds: float, verdict: Verdict, grace: float) -> None:
        """Unless the process has ended by then."""
        with self._lock:
            self._later(seconds, lambda: self.stop(verdict, grace))

    @contextlib.contextmanager
    def holding(self, process: Process) -> Iterator[None]:
        with self._lock:
            self._process = process
            self._act()
        try:
            yield
        finally:
            with self._lock:
                self._process = None
                for timer in self._timers:
                    timer.cancel()

    def _act(self) -> None:
        if self._process is None or self.verdict is None:
            return
        if (grace := self._kill_at - time.monotonic()) <= 0:
            self._process.kill()
        else:
            self._process.terminate()
            self._later(grace, self._process.kill)

    def _later(self, seconds: float, action: Callable[[], None]) -> None:
        self._timers.append(timer := threading.Timer(min(seconds, threading.TIMEOUT_MAX), action))
        timer.daemon = True
        timer.start()
