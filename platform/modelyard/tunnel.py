"""The handshake by which a caller reaches a workload through its node's relay. Free of Django.

The caller sends one line, `<attempt> <ticket>`. The relay answers `WELCOME` and from then on only copies bytes, or it
closes the connection. The caller sends nothing more until it is welcomed.
"""

import asyncio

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


async def read_greeting(reader: asyncio.StreamReader) -> tuple[str, str]:
    async with asyncio.timeout(_PATIENCE):
        attempt_id, _, ticket = (await _read_line(reader)).decode(errors="replace").strip().partition(" ")
    return attempt_id, ticket


async def _read_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readline()
    except ValueError as error:
        raise ConnectionAbortedError("the line is too long") from error
