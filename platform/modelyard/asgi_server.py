"""Runs an ASGI application on Granian."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from granian import Granian
from granian.constants import Interfaces, Loops
from granian.log import LogLevels

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]


def hush_granian() -> None:
    """Two of its threads wait for the worker, and the one that loses reports a kill though the worker has ended."""
    logging.getLogger("_granian").addFilter(lambda record: not record.getMessage().startswith("Killing worker-"))


def serve(target: str, host: str, port: int) -> None:
    hush_granian()
    Granian(
        target,
        address=host,
        port=port,
        interface=Interfaces.ASGINL,
        loop=Loops.asyncio,
        websockets=False,
        log_level=LogLevels.warning,
        workers_kill_timeout=2,
    ).serve()


def header(scope: Scope, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == name), "")


async def send_json(send: Send, status: int, body: bytes, headers: Mapping[bytes, bytes] | None = None) -> None:
    fields = {b"content-type": b"application/json", b"content-length": b"%d" % len(body), **(headers or {})}
    await send({"type": "http.response.start", "status": status, "headers": list(fields.items())})
    await send({"type": "http.response.body", "body": body})
