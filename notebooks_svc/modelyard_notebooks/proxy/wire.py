"""One end of an HTTP/1.1 connection. h11 does the protocol, and this moves its bytes."""

import asyncio
import contextlib
import socket
from collections.abc import Iterable

import h11

from modelyard.tunnel import Streams

Fields = list[tuple[bytes, bytes]]

CHUNK = 256 * 1024
# Browsers hold up to 180 cookies for a host, which in port mode all come here.
_LONGEST_HEAD = 128 * 1024
_LINGER = 2.0
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}


class Peer:
    def __init__(self, role: type[h11.CLIENT] | type[h11.SERVER], streams: Streams) -> None:
        self.reader, self.writer = streams
        self.http = h11.Connection(role, max_incomplete_event_size=_LONGEST_HEAD)
        _notice_silence(self.writer)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(CHUNK))
        return event

    async def send(self, event: h11.Event) -> None:
        await self.write(self.http.send(event) or b"")

    async def write(self, data: bytes) -> None:
        """Waits until the other end has room, so that nothing piles up here."""
        if self.writer.is_closing():
            raise ConnectionResetError("the connection is closed")
        self.writer.write(data)
        await self.writer.drain()

    async def hung_up(self) -> None:
        """Returns if the other end leaves while it should be waiting for an answer."""
        with contextlib.suppress(OSError):
            if not self.http.trailing_data[0]:
                if not (early := await self.reader.read(CHUNK)):
                    return
                self.http.receive_data(early)
            # It has sent its next request already. Reading on would have no bound.
            await asyncio.Future()

    def begin_again(self) -> bool:
        """False if the connection cannot carry another exchange."""
        if self.http.our_state is not h11.DONE or self.http.their_state is not h11.DONE:
            return False
        self.http.start_next_cycle()
        return True

    async def part(self) -> None:
        """Closing with a body unread resets the connection, and the caller would never see why it was refused."""
        with contextlib.suppress(OSError, RuntimeError):
            async with asyncio.timeout(_LINGER):
                self.writer.write_eof()
                while await self.reader.read(CHUNK):
                    pass
        self.writer.close()

    def abort(self) -> None:
        self.writer.transport.abort()


def field(fields: Iterable[tuple[bytes, bytes]], name: bytes) -> str:
    return ", ".join(value.decode("latin-1") for key, value in fields if key == name)


def wants_websocket(request: h11.Request) -> bool:
    """Only if it says so in full, or a proxy in front might go on sending others' requests down the connection."""
    options = [option.strip() for option in field(request.headers, b"connection").lower().split(",")]
    return (
        request.method == b"GET" and "upgrade" in options and field(request.headers, b"upgrade").lower() == "websocket"
    )


def _notice_silence(writer: asyncio.StreamWriter) -> None:
    """A laptop that sleeps, or a node that loses its power, closes nothing."""
    connection = writer.get_extra_info("socket")
    if connection is None or connection.family == socket.AF_UNIX:
        return
    with contextlib.suppress(OSError):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _KEEPALIVE.items():
            if hasattr(socket, option):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
