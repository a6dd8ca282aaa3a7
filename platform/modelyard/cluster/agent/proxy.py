"""The HTTP proxy that is a sandbox's only way to other hosts. Free of Django."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from modelyard import egress
from modelyard.cluster.agent import streams
from modelyard.tunnel import Streams

_REQUEST_LINE = re.compile(rb"([A-Z-]+) ([!-~]+) (HTTP/1\.[01])")
_FOR_THE_PROXY = (b"proxy-connection", b"proxy-authorization", b"connection", b"keep-alive")
_HEAD_PATIENCE = 30.0
_CONNECT_PATIENCE = 10.0
_SERVERS_KEEP = 30.0
_OFFLINE_INTERVAL = 0.5


@dataclass(frozen=True)
class Request:
    """`head` is what the host is sent first, and is empty for a tunnel."""

    host: str
    port: int
    head: bytes


@dataclass(frozen=True)
class Terms:
    """One workload's departures from the node's rules. `Equipment` describes them."""

    hosts: Mapping[str, Path] = field(default_factory=dict)
    offline: Callable[[], str] | None = None


USUAL = Terms()


def parse(head: bytes) -> Request:
    """Raises ValueError unless it is a CONNECT, or a request for an http:// URL."""
    line, *headers = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
    if not (parts := _REQUEST_LINE.fullmatch(line)):
        raise ValueError("This is an HTTP proxy, and that is no HTTP request.")
    method, target, version = (part.decode() for part in parts.groups())
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    if method == "CONNECT" and url.hostname and url.port:
        return Request(url.hostname, url.port, b"")
    if url.scheme != "http" or not url.hostname:
        raise ValueError("This proxy takes CONNECT to a host and port, or a request for an http:// URL.")
    path = target[len("http://") + len(url.netloc) :]
    kept = [header for header in headers if header.partition(b":")[0].strip().lower() not in _FOR_THE_PROXY]
    # The client's next request may be for another host, so it must come on a connection of its own.
    lines = [f"{method} /{path.removeprefix('/')} {version}".encode(), *kept, b"Connection: close"]
    return Request(url.hostname, url.port or 80, b"\r\n".join(lines) + b"\r\n\r\n")


class Proxy:
    def __init__(self, rules: egress.Rules) -> None:
        self.servers: Collection[str] = ()
        """The names or addresses of the platform's servers, which the agent keeps up to date."""
        self._rules = rules
        self._known: dict[str, tuple[float, list[egress.Address]]] = {}
        # Threads of its own, so that a workload's slow look-ups cannot hold up the way to the web app.
        self._resolver = ThreadPoolExecutor(16, thread_name_prefix="resolver")

    def close(self) -> None:
        self._resolver.shutdown(wait=False, cancel_futures=True)

    def rules(self) -> egress.Rules:
        platform = frozenset(address for server in self.servers for address in self._addresses_of(server))
        return replace(self._rules, own=egress.own_addresses(), platform=platform)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, terms: Terms = USUAL) -> None:
        async def opening() -> Streams:
            far = await self._open(reader, writer, terms)
            # Not sooner, so that a new connection is told why it is refused, however slowly it asks.
            if terms.offline:
                undo.callback(asyncio.ensure_future(_cut_once(terms.offline, writer)).cancel)
            return far

        with contextlib.ExitStack() as undo:
            await streams.join((reader, writer), opening())

    async def _open(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, terms: Terms) -> Streams:
        try:
            async with asyncio.timeout(_HEAD_PATIENCE):
                request = parse(await reader.readuntil(b"\r\n\r\n"))
        except (ValueError, EOFError, asyncio.LimitOverrunError) as error:
            writer.write(_answer(400, str(error)))
            raise ConnectionAbortedError from error
        try:
            far = await self._connect(request.host, request.port, terms)
        except OSError as error:
            writer.write(_answer(403 if isinstance(error, egress.Refused) else 502, str(error)))
            raise
        if request.head:
            far[1].write(request.head)
        else:
            writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        return far

    async def _connect(self, host: str, port: int, terms: Terms) -> Streams:
        if terms.offline and (reason := terms.offline()):
            raise egress.Refused(reason)
        if served := terms.hosts.get(host):
            return await asyncio.open_unix_connection(served)
        addresses = await asyncio.get_running_loop().run_in_executor(
            self._resolver, lambda: egress.checked_addresses(host, port, self.rules())
        )
        for address in addresses:
            with contextlib.suppress(OSError):
                async with asyncio.timeout(_CONNECT_PATIENCE):
                    return await asyncio.open_connection(str(address), port)
        raise ConnectionError(f'"{host}" does not answer on port {port}.')

    def _addresses_of(self, server: str) -> list[egress.Address]:
        checked_at, addresses = self._known.get(server, (-_SERVERS_KEEP, []))
        if time.monotonic() - checked_at >= _SERVERS_KEEP:
            # While its name does not resolve, a server is still where it last was.
            with contextlib.suppress(OSError):
                addresses = egress.resolve(server)
            self._known[server] = (time.monotonic(), addresses)
        return addresses


async def _cut_once(offline: Callable[[], str], writer: asyncio.StreamWriter) -> None:
    while True:
        if offline():
            writer.transport.abort()
            return
        await asyncio.sleep(_OFFLINE_INTERVAL)


def _answer(status: int, reason: str) -> bytes:
    """Of a refused CONNECT, most clients show only the status line, so the reason is there too."""
    text = re.sub(r"[^ -~]", "?", f"Modelyard: {reason}")[:500]
    headers = f"Content-Type: text/plain\r\nContent-Length: {len(text) + 1}\r\nConnection: close"
    return f"HTTP/1.1 {status} {text}\r\n{headers}\r\n\r\n{text}\n".encode()
