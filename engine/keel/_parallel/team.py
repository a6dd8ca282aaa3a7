"""The meeting of one process's devices, which are threads, for a collective."""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from keel._parallel.member import Aborted, Request, disagreement
from keel._parallel.waiting import Patience

Work: TypeAlias = Callable[[list[Any], int], None]
"""(what each member brought, the number of a piece). It may read and write the buffers of all."""

_CHECK_SECONDS = 0.2


class _Meeting:
    def __init__(self, size: int) -> None:
        self.requests: dict[int, Request] = {}
        self.brought: list[Any] = [None] * size
        self.unclaimed: list[int] = []
        """The pieces of the work that nobody has begun. There are none until all have come."""
        self.working = self.done = 0


class Team:
    def __init__(self, size: int, interrupt: Callable[[], None] = lambda: None) -> None:
        """`interrupt` cuts short a piece of work that waits for something."""
        self.size, self._interrupt = size, interrupt
        # Ctrl-C can leave a Condition locked, since its `with` is written in Python. It cannot leave a plain lock so.
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self.reset()

    def reset(self) -> None:
        self._next = _Meeting(self.size)
        self._finished: int | None = None
        self._aborted = False

    def abort(self) -> None:
        with self._lock:
            self._abort()

    def _abort(self) -> None:
        self._aborted = True
        self._interrupt()
        self._changed.notify_all()

    def finish(self, index: int) -> None:
        with self._lock:
            self._finished = index
            if self._next.requests:
                self._changed.notify_all()

    def meet(self, index: int, request: Request, brought: Any, work: Work, pieces: int = 1) -> None:
        """Wait for all, and share out the work. One piece is done by the last to come, so the others wake only once."""
        if self.size == 1:  # It may be the main thread, which a signal can interrupt anywhere.
            work([brought], 0)
            return
        with self._lock:
            meeting = self._next
            try:
                self._arrive(meeting, index, request, brought, pieces)
                self._attend(meeting, index, work, pieces)
            except BaseException:
                self._abort()
                # This member's memory is freed once it leaves, so it stays for as long as another may touch that.
                while meeting.working:
                    self._changed.wait()
                raise
            finally:
                meeting.brought[index] = None

    def _arrive(self, meeting: _Meeting, index: int, request: Request, brought: Any, pieces: int) -> None:
        meeting.requests[index], meeting.brought[index] = request, brought
        if len(meeting.requests) < self.size or self._aborted:
            return
        if any(other != request for other in meeting.requests.values()):
            raise disagreement("device", meeting.requests)
        self._next = _Meeting(self.size)
        meeting.unclaimed = list(range(pieces))
        if pieces > 1:
            self._changed.notify_all()

    def _attend(self, meeting: _Meeting, index: int, work: Work, pieces: int) -> None:
        patience = None
        while meeting.done < pieces:
            if self._aborted:
                raise Aborted(f"Device {index} gave up {meeting.requests[index]}, because another device failed.")
            if meeting.unclaimed:
                self._work(meeting, work, pieces)
            elif meeting is not self._next:
                self._changed.wait()
            elif self._finished is not None:
                raise disagreement("device", {**meeting.requests, self._finished: "the end of its program"})
            else:
                patience = patience or Patience(f"device {index}", meeting.requests[index], "the other devices")
                patience.check_timeout()
                self._changed.wait(_CHECK_SECONDS)

    def _work(self, meeting: _Meeting, work: Work, pieces: int) -> None:
        piece = meeting.unclaimed.pop()
        meeting.working += 1
        try:
            self._lock.release()
            work(meeting.brought, piece)
        finally:
            self._lock.acquire()
            meeting.working -= 1
        meeting.done += 1
        if meeting.done == pieces or self._aborted:
            self._changed.notify_all()
