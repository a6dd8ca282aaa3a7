"""Sends what is logged from a thread of its own, in order, and keeps it while the site is away."""

import contextlib
import os
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable

from modelyard.client.errors import ModelyardError, Unreachable
from modelyard.tracker import parcels
from modelyard.tracker.parcels import Parcel, Point

PATIENCE = 120.0
"""The seconds for which a program that has finished waits for a site that does not answer."""

_INTERVAL = 0.5
_PAUSE = 0.05
_POINTS_PER_PARCEL = 10_000
_MOST_BYTES_HELD = 32 * 2**20
_TRIES_ON_A_FAULT = 5

_outboxes: "weakref.WeakSet[Outbox]" = weakref.WeakSet()


def warn(message: str) -> None:
    print(f"modelyard: {message}", file=sys.stderr, flush=True)


class Outbox:
    """Its thread lives only while there is something to send, and is no daemon.

    So the program's exit waits for it, even in a child of `multiprocessing`, where `atexit` is never called.
    """

    def __init__(self, send: Callable[[Parcel], None]) -> None:
        self._send = send
        self._warned: set[str] = set()
        self._empty()
        _outboxes.add(self)

    def _empty(self) -> None:
        self._points: deque[Point] = deque()
        self._parcels: deque[Parcel] = deque()
        self._bytes_held = 0
        self._has_thread = False
        self._lock, self._sending = threading.Lock(), threading.Lock()

    def add_points(self, points: list[Point]) -> None:
        self._points.extend(points)
        self._wake()

    def add(self, parcel: Parcel) -> None:
        self._queue(parcel)
        self._wake()

    def flush(self, patience: float = PATIENCE) -> None:
        """Returns once all that was added has been sent. Raises `Unreachable` if the site stays away that long."""
        give_up_at = None
        while True:
            try:
                return self._deliver()
            except Unreachable:
                give_up_at = give_up_at or time.monotonic() + patience
                if time.monotonic() >= give_up_at:
                    raise
                time.sleep(_INTERVAL)

    def _queue(self, parcel: Parcel) -> None:
        if self._bytes_held > _MOST_BYTES_HELD:
            with contextlib.suppress(OSError):
                parcel.move_to_disk()
        with self._lock:
            self._bytes_held += parcel.bytes_held
            self._parcels.append(parcel)

    def _wake(self) -> None:
        with self._lock:
            had_thread, self._has_thread = self._has_thread, True
        if not had_thread:
            try:
                threading.Thread(target=self._work, name="modelyard tracker", daemon=False).start()
            except RuntimeError:  # Python is shutting down.
                self._work()

    def _work(self) -> None:
        main = threading.main_thread()
        while True:
            if main.is_alive() and main is not threading.current_thread():
                main.join(_INTERVAL)
                with contextlib.suppress(Unreachable):
                    self._deliver()
            else:
                self._finish()
                time.sleep(_PAUSE)  # Another thread may still be training.
            with self._lock:
                if not (self._points or self._parcels):
                    self._has_thread = False
                    return

    def _finish(self) -> None:
        try:
            self.flush()
        except Unreachable as error:
            warn(f"The end of what was logged is lost: {error}")
            with self._sending:
                self._points.clear()
                while self._parcels:
                    self._drop_first()

    def _deliver(self) -> None:
        with self._sending:
            # In an outage, points wait until they fill a parcel.
            self._seal(at_least=_POINTS_PER_PARCEL)
            self._send_parcels()
            self._seal(at_least=1)
            self._send_parcels()

    def _seal(self, at_least: int) -> None:
        left = len(self._points)
        while left >= at_least:
            left -= (count := min(left, _POINTS_PER_PARCEL))
            self._queue(parcels.of_points(self._points.popleft() for _ in range(count)))

    def _send_parcels(self) -> None:
        """Only those that are there now, or a thread that logs without pause would keep `flush` from returning."""
        left = len(self._parcels)
        while left:
            parts = self._send_or_split(self._parcels[0])
            self._drop_first()
            with self._lock:
                self._bytes_held += sum(part.bytes_held for part in parts)
                self._parcels.extendleft(reversed(parts))
            left += len(parts) - 1

    def _send_or_split(self, parcel: Parcel) -> list[Parcel]:
        try:
            self._send(parcel)
        except Unreachable:
            raise
        except (ModelyardError, OSError) as error:
            status = getattr(error, "status", None) or 0
            parcel.failures += 1
            if status >= 500 and parcel.failures < _TRIES_ON_A_FAULT:
                raise Unreachable(str(error), status) from error
            if status in (400, 409, 413, 422) and (parts := parcel.parts()):
                return parts
            if str(error) not in self._warned:
                self._warned.add(str(error))
                warn(f"Something was not logged: {error}")
        return []

    def _drop_first(self) -> None:
        with self._lock:
            parcel = self._parcels.popleft()
            self._bytes_held -= parcel.bytes_held
        parcel.discard()


def _forget() -> None:
    """What the parent had queued is the parent's to send, and its threads and locks are not the child's."""
    for outbox in _outboxes:
        outbox._empty()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
