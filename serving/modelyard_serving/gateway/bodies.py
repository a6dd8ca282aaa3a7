"""Reads the body of an HTTP request within its endpoint's limits, and unpacks it."""

import asyncio
import contextlib
import zlib
from collections.abc import AsyncIterable

from granian.rsgi import Headers, HTTPProtocol, ProtocolClosed, ProtocolError

from modelyard_serving.gateway.admission import Hold
from modelyard_serving.gateway.patience import Patience
from modelyard_serving.gateway.rejection import Rejection
from modelyard_serving.gateway.table import MAX_BODY_BYTES

_SEND_WITHIN = 60.0
_DISCARD_WITHIN = 5.0
_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "x-gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}
_PACKED_STEP = 16 * 2**10
_UNPACKED_STEP = 256 * 2**10


async def read(headers: Headers, protocol: HTTPProtocol, hold: Hold, patience: Patience) -> bytes:
    coding = headers.get("content-encoding", "identity").lower()
    if coding != "identity" and coding not in _WINDOW_BITS:
        raise Rejection(415, f'The Content-Encoding "{coding}" is not supported. Use gzip or deflate.')
    length = headers.get("content-length")
    try:
        if length is None or "transfer-encoding" in headers:
            arriving = _read_chunks(protocol, hold)
        else:
            hold.fit(int(length))
            arriving = protocol()
        body = await patience.within(max(_SEND_WITHIN, hold.served.route.limits.timeout_seconds), arriving)
    except TimeoutError:
        raise Rejection(408, "The body took too long to arrive.") from None
    except (ProtocolClosed, ProtocolError):
        raise Rejection(400, "The connection closed before the body had arrived.") from None
    return body if coding == "identity" else await _unpack(body, coding, hold)


async def discard(headers: Headers, protocol: HTTPProtocol) -> None:
    """A client that is still sending when the connection closes sees a reset, and never the reason for its refusal."""
    if "expect" not in headers:
        await _skip(protocol)


async def _skip(chunks: AsyncIterable[bytes]) -> None:
    with contextlib.suppress(TimeoutError, ProtocolClosed, ProtocolError):
        async with asyncio.timeout(_DISCARD_WITHIN):
            seen = 0
            async for chunk in chunks:
                if (seen := seen + len(chunk)) > 4 * MAX_BODY_BYTES:
                    return


async def _read_chunks(protocol: HTTPProtocol, hold: Hold) -> bytes:
    body = bytearray()
    # Granian gives its iterator out only once, and the rest of a body that is refused must still be read.
    chunks = (chunk async for chunk in protocol)
    async for chunk in chunks:
        try:
            hold.fit(len(body) + len(chunk))
        except Rejection:
            body.clear()
            await _skip(chunks)
            raise
        body += chunk
    return bytes(body)


async def _unpack(packed: bytes, coding: str, hold: Hold) -> bytes:
    """In steps, so that a small body cannot fill the memory or keep the loop from other requests."""
    body, start = bytearray(), 0
    unpacker, pending = zlib.decompressobj(_WINDOW_BITS[coding]), b""
    try:
        while not unpacker.eof or pending or start < len(packed):
            if unpacker.eof:  # A gzip file may have several members.
                unpacker = zlib.decompressobj(_WINDOW_BITS[coding])
            if not pending:
                pending, start = packed[start : start + _PACKED_STEP], start + _PACKED_STEP
            piece = unpacker.decompress(pending, _UNPACKED_STEP)
            if not (pending or piece or unpacker.eof):
                raise zlib.error("it is cut short")
            pending = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
            hold.fit(len(body) + len(piece), " once it is unpacked")
            body += piece
            await asyncio.sleep(0)
    except zlib.error as error:
        raise Rejection(400, f"The body is not the {coding} that Content-Encoding says it is: {error}.") from None
    return bytes(body)
