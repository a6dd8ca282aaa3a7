"""Joins two connections."""

import asyncio
import contextlib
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
