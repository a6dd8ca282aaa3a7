"""Lasting connections from the gateway to replicas."""

import asyncio
import contextlib
import itertools

from modelyard import tunnel
from modelyard_serving.gateway.table import Target
from modelyard_serving.replica.protocol import Encoding, Frame


class Link:
    """Carries any number of requests at once. When the connection breaks they all fail, and the next one reconnects."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._connecting = asyncio.Lock()
        self._writer: asyncio.StreamWriter | None = None
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Frame]] = {}

    @property
    def load(self) -> int:
        return len(self._waiting)

    async def call(self, encoding: Encoding, body: bytes) -> Frame:
        """Raises OSError if the replica cannot be reached, or goes away before it has answered."""
        writer = self._writer or await self._connect()
        id = next(self._ids)
        reply = self._waiting[id] = asyncio.Future[Frame]()
        try:
            writer.write(Frame(id, encoding, body).to_bytes())
            return await reply
        finally:
            del self._waiting[id]

    async def _connect(self) -> asyncio.StreamWriter:
        async with self._connecting:
            if self._writer is None:
                target = self._target
                reader, self._writer = await tunnel.connect(target.relay, target.attempt, target.ticket)
                self._receiver = asyncio.create_task(self._receive(reader, self._writer))
            return self._writer

    async def _receive(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            while True:
                frame = await Frame.read(reader)
                # A caller that has timed out is no longer waiting.
                if (reply := self._waiting.get(frame.id)) and not reply.done():
                    reply.set_result(frame)
        self._writer = None
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(ConnectionResetError("the replica went away"))
