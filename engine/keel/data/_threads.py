"""Running generators ahead, and functions side by side, in threads that end with their consumer.

The threads are daemons, so they never hold up the end of the process, as those of `concurrent.futures` would. They
share nothing but `SimpleQueue`s, whose `put` never blocks and is safe even inside the garbage collector.
"""

from __future__ import annotations

import contextvars
import itertools
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

from keel._core.devices import CPU, with_default

T = TypeVar("T")
Outcome: TypeAlias = tuple[Any, BaseException | None]

# How long closing waits for a thread that is inside the user's code. The thread still ends when that returns.
_PATIENCE_SECONDS = 1.0
_END = object()


class _Cancelled(BaseException):
    """Unwinds a thread whose results nobody waits for."""


class _Team:
    """Threads that take their orders from one queue, and end together."""

    def __init__(self) -> None:
        self.orders: SimpleQueue[Any] = SimpleQueue()
        self.cancelled = False
        self.consumer = _team.get()
        self._threads: list[threading.Thread] = []

    def start(self, name: str, work: Callable[[], None]) -> None:
        context = contextvars.copy_context()
        context.run(_team.set, self)
        thread = threading.Thread(
            target=context.run, args=(with_default, CPU, work), name=f"keel.data {name}", daemon=True
        )
        thread.start()
        self._threads.append(thread)

    def close(self) -> None:
        self.cancelled = True
        for _ in self._threads:
            self.orders.put(_END)
        if not sys.is_finalizing() and threading.current_thread() not in self._threads:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))


_team: contextvars.ContextVar[_Team | None] = contextvars.ContextVar("team", default=None)


def stop_if_cancelled() -> None:
    """Called before the user's code, so that a closed prefetch does not finish a whole batch or buffer first."""
    team = _team.get()
    while team is not None:
        if team.cancelled:
            raise _Cancelled
        team = team.consumer


def next_apart(values: Generator[T, None, None]) -> T:
    """`next(values)`, for a pipeline that the user's code may run inside another, and that may outlive it."""
    if _team.get() is None:
        return next(values)
    token = _team.set(None)
    try:
        return next(values)
    finally:
        _team.reset(token)


def _wait_for(outcomes: SimpleQueue[Outcome]) -> Any:
    value, error = outcomes.get()
    if error is not None:
        raise error
    return value


def ahead(values: Generator[T, None, None], count: int) -> Generator[T, None, None]:
    """`values`, of which another thread makes up to `count` before they are asked for."""
    outcomes: SimpleQueue[Outcome] = SimpleQueue()

    def produce() -> None:
        try:
            with closing(values):
                for made, value in enumerate(values, 1):
                    outcomes.put((value, None))
                    if made >= count:
                        team.orders.get()
                    stop_if_cancelled()
            outcomes.put((_END, None))
        except BaseException as error:
            outcomes.put((None, error))

    with closing(_Team()) as team:
        team.start("prefetch", produce)
        while (value := _wait_for(outcomes)) is not _END:
            team.orders.put(None)
            yield value


def in_parallel(function: Callable[[T], T], values: Generator[T, None, None], workers: int) -> Generator[T, None, None]:
    """`function` of each of `values`, in order. At most two values for each worker are under way."""

    def work() -> None:
        while (order := team.orders.get()) is not _END:
            value, outcome = order
            try:
                stop_if_cancelled()
                outcome.put((function(value), None))
            except BaseException as error:
                outcome.put((None, error))

    pending: deque[SimpleQueue[Outcome]] = deque()
    with closing(values), closing(_Team()) as team:
        for _ in range(workers):
            team.start("map", work)
        while True:
            try:
                for value in itertools.islice(values, 2 * workers - len(pending)):
                    pending.append(SimpleQueue())
                    team.orders.put((value, pending[-1]))
            except Exception as error:
                # The values before the failure come first.
                pending.append(SimpleQueue())
                pending[-1].put((None, error))
            if not pending:
                return
            yield _wait_for(pending.popleft())
