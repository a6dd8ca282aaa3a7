"""A coarse time limit for many short waits. `asyncio.timeout` sets a timer for each, which shows in the throughput."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

T = TypeVar("T")

_SWEEP_EVERY = 1.0


class Patience:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._deadlines: dict[asyncio.Task[Any], float] = {}
        self._sweep()

    async def within(self, seconds: float, waited: Awaitable[T]) -> T:
        """Raises TimeoutError, up to a second late."""
        task = asyncio.current_task(self._loop)
        assert task is not None
        self._deadlines[task] = self._loop.time() + seconds
        try:
            return await waited
        except asyncio.CancelledError:
            if task in self._deadlines or task.uncancel():
                raise
            raise TimeoutError from None
        finally:
            self._deadlines.pop(task, None)

    def _sweep(self) -> None:
        now = self._loop.time()
        for task in [task for task, deadline in self._deadlines.items() if deadline <= now]:
            del self._deadlines[task]
            task.cancel()
        self._loop.call_later(_SWEEP_EVERY, self._sweep)
