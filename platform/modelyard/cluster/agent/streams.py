"""Joins two connections."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Awaitable

from modelyard.tunnel import Streams


async def join(near: Streams, opening: Awaitable[Streams]) -> None:
    """Copies both ways until either side ends. If the far side cannot be opened, the near one is just closed."""
    with contextlib.closing(near[1]), contextlib.suppress(OSError):
        far = await opening
        with contextlib.closing(far[1]):
            await asyncio.gather(_copy(near[0], far[1]), _copy(far[0], near[1]))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(256 * 1024):
            writer.write(data)
            await writer.drain()


def join_on_threads(near: socket.socket, far: socket.socket) -> None:
    """For connections that are few and in a hurry: a blocked thread passes bytes on sooner than a loop does."""

    def run() -> None:
        with near, far:
            back = threading.Thread(target=_pump, args=(far, near), name="relay-back", daemon=True)
            back.start()
            _pump(near, far)
            back.join()

    near.setblocking(True)
    far.setblocking(True)
    threading.Thread(target=run, name="relay-forth", daemon=True).start()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    buffer = memoryview(bytearray(256 * 1024))
    with contextlib.suppress(OSError):
        while count := source.recv_into(buffer):
            sink.sendall(buffer[:count])
    # This ends the other direction too, once it has passed on what the sink had already sent.
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
