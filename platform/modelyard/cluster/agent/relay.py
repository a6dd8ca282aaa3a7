"""Carries bytes between workloads' sockets and the network, on an event loop of its own.

Outwards, each workload has a socket that leads to the web app and nowhere else. Inwards, the node has one port, on
which a caller with the attempt's ticket is connected to the socket that the workload serves on.
"""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Coroutine, Iterator
from pathlib import Path
from typing import Any, TypeVar

from modelyard import tunnel
from modelyard.core.credentials import matches
from modelyard.workspace import Workspace

T = TypeVar("T")


class Relay:
    def __init__(self, *, web_host: str, web_port: int) -> None:
        self._web = (web_host, web_port)
        self._loop = asyncio.new_event_loop()
        self._served: dict[str, tuple[str, Path]] = {}

    def start(self) -> str:
        """Gives the address to which the gateway connects."""
        threading.Thread(target=self._loop.run_forever, name="relay", daemon=True).start()
        self._server = self._call(asyncio.start_server(self._inwards, "127.0.0.1", 0))
        host, port = self._server.sockets[0].getsockname()
        return f"{host}:{port}"

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._server.close)

    @contextlib.contextmanager
    def attached(self, attempt_id: str, workspace: Workspace, ticket: str) -> Iterator[None]:
        server = self._call(asyncio.start_unix_server(self._outwards, workspace.api_socket))
        self._served[attempt_id] = (ticket, workspace.serve_socket)
        try:
            yield
        finally:
            del self._served[attempt_id]
            self._loop.call_soon_threadsafe(server.close)

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _outwards(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await _join((reader, writer), asyncio.open_connection(*self._web))

    async def _inwards(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def admit() -> tunnel.Streams:
            attempt_id, ticket = await tunnel.read_greeting(reader)
            expected, path = self._served.get(attempt_id, ("", None))
            if path is None or not matches(ticket, expected):
                raise ConnectionRefusedError
            streams = await asyncio.open_unix_connection(path)
            writer.write(tunnel.WELCOME)
            return streams

        await _join((reader, writer), admit())


async def _join(near: tunnel.Streams, opening: Awaitable[tunnel.Streams]) -> None:
    """Copies both ways until either side ends. If the far side cannot be opened, the near one is just closed."""
    with contextlib.closing(near[1]), contextlib.suppress(OSError):
        far = await opening
        await asyncio.gather(_copy(near[0], far[1]), _copy(far[0], near[1]))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(256 * 1024):
            writer.write(data)
            await writer.drain()
