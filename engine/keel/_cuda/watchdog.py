"""Ends the process when a collective on a GPU has failed, or does not end.

NCCL has no timeout. A kernel whose peer has gone spins for ever, with all later work queued behind it, and a call that
connects to such a peer never returns. To abort them would leave garbage in arrays that the program already holds.
"""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from keel._parallel.waiting import Patience, end_process

_CHECK_SECONDS, _DRAIN_SECONDS = 0.2, 0.001


class Pending(NamedTuple):
    who: str
    what: object
    is_done: Callable[[], bool]
    fault: Callable[[], str | None] = lambda: None


class _Watchdog:
    def __init__(self) -> None:
        self._pending: deque[Pending] = deque()
        self._patience: Patience | None = None
        """That of the oldest. It starts when those before have ended, so a long queue is not taken for a long wait."""
        self._checking = threading.Lock()
        self._has_work = threading.Event()
        self._started = threading.Lock()

    def watch(self, pending: Pending) -> None:
        self._pending.append(pending)
        if not self._has_work.is_set():
            self._has_work.set()
            if self._started.acquire(blocking=False):
                threading.Thread(target=self._run, name="keel-nccl", daemon=True).start()

    def drain(self) -> None:
        while self._check():
            time.sleep(_DRAIN_SECONDS)

    def _run(self) -> None:
        while self._has_work.wait():
            time.sleep(_CHECK_SECONDS)
            self._has_work.clear()
            if self._check():
                self._has_work.set()

    def _check(self) -> bool:
        """Whether anything is still pending."""
        with self._checking:
            while self._pending:
                who, what, is_done, find_fault = self._pending[0]
                try:
                    if is_done():
                        self._pending.popleft()
                        self._patience = None
                        continue
                    fault = find_fault()
                except RuntimeError as error:
                    # After a fault in a kernel, CUDA fails every call, and the peers wait for this process in vain.
                    fault = str(error)
                if fault is not None:
                    end_process(1, f"{who} cannot finish {what}: {fault}")
                self._patience = self._patience or Patience(who, what, "the other GPUs")
                self._patience.check_timeout()
                self._patience.check_termination()
                return True
        return False


_watchdog = _Watchdog()
os.register_at_fork(after_in_child=_watchdog.__init__)  # type: ignore[misc]

watch = _watchdog.watch
drain = _watchdog.drain
"""Wait until all that is watched has ended. Only then may a communicator go."""


@contextlib.contextmanager
def watching(who: str, what: object) -> Iterator[None]:
    """Around calls into NCCL that may wait for other processes."""
    is_done = False
    watch(Pending(who, what, lambda: is_done))
    try:
        yield
    finally:
        is_done = True
