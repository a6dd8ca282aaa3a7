"""The handshake by which a caller reaches a workload through its node's relay. Free of Django.

The caller sends one line, `<attempt> <ticket>`. The relay answers `WELCOME` and from then on only copies bytes, or it
closes the connection. The caller sends nothing more until it is welcomed.

On Linux the relay also has a shortcut for callers on its own machine: a Unix socket named after its port. There the
welcome carries the connection to the workload itself, so no byte passes through the agent.
"""

import asyncio
import contextlib
import os
import socket
import struct
import sys

WELCOME = b"ok\n"
_PATIENCE = 5.0

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class NotServed(ConnectionRefusedError):
    """The relay was reached, and refused."""


async def connect(relay: str, attempt_id: str, ticket: str) -> Streams:
    """Raises OSError if the relay is away, refuses, or takes too long."""
    host, _, port = relay.rpartition(":")
    async with asyncio.timeout(_PATIENCE):
        reader, writer = await asyncio.open_connection(host, int(port))
        try:
            writer.write(f"{attempt_id} {ticket}\n".encode())
            if await _read_line(reader) != WELCOME:
                raise NotServed(f"the relay at {relay} does not serve this attempt")
        except BaseException:
            writer.close()
            raise
    return reader, writer


def shortcut_address(port: int | str) -> str | None:
    return f"\0modelyard-relay-{port}" if sys.platform == "linux" else None


async def connect_nearby(relay: str, attempt_id: str, ticket: str) -> Streams | None:
    """None unless the relay is on this machine, and serves the attempt."""
    if (address := shortcut_address(relay.rpartition(":")[2])) is None:
        return None
    given = await asyncio.to_thread(_take_shortcut, address, f"{attempt_id} {ticket}\n".encode())
    return await asyncio.open_unix_connection(sock=given) if given else None


def _take_shortcut(address: str, greeting: bytes) -> socket.socket | None:
    with socket.socket(socket.AF_UNIX) as relay, contextlib.suppress(OSError):
        relay.settimeout(_PATIENCE)
        relay.connect(address)
        # Anyone may take a name of this kind, so the ticket is shown only to a process of the same user.
        _, user, _ = struct.unpack("iII", relay.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        if user == os.geteuid():
            relay.sendall(greeting)
            for descriptor in socket.recv_fds(relay, len(WELCOME), 1)[1]:
                return socket.socket(fileno=descriptor)
    return None


async def read_greeting(reader: asyncio.StreamReader) -> tuple[str, str]:
    async with asyncio.timeout(_PATIENCE):
        attempt_id, _, ticket = (await _read_line(reader)).decode(errors="replace").strip().partition(" ")
    return attempt_id, ticket


async def _read_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readline()
    except ValueError as error:
        raise ConnectionAbortedError("the line is too long") from error
