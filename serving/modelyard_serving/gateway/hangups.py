"""Ends the requests whose callers have hung up, which Granian would let run on.

Asking Granian about a connection is costly, so it is asked only about the requests that a sweep finds.
"""

import asyncio
from typing import Any

from granian.rsgi import HTTPProtocol

_SWEEP_EVERY = 0.25


class Hangups:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[asyncio.Task[Any], HTTPProtocol] = {}
        self._watchers: dict[asyncio.Task[Any], asyncio.Task[None]] = {}
        self._sweep()

    def watch(self, protocol: HTTPProtocol) -> asyncio.Task[Any]:
        """Gives the current task, which is cancelled if its caller hangs up before `forget`."""
        task = asyncio.current_task(self._loop)
        assert task is not None
        self._waiting[task] = protocol
        return task

    def forget(self, task: asyncio.Task[Any]) -> None:
        if self._waiting.pop(task, None) is None:
            self._watchers.pop(task).cancel()

    def _sweep(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for task, protocol in waiting.items():
            self._watchers[task] = self._loop.create_task(_cancel_on_hangup(task, protocol))
        self._loop.call_later(_SWEEP_EVERY, self._sweep)


async def _cancel_on_hangup(task: asyncio.Task[Any], protocol: HTTPProtocol) -> None:
    await protocol.client_disconnect()
    task.cancel()
