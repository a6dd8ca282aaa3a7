"""Carries bytes between workloads and the network, on an event loop of its own.

Outwards, each workload has a socket and a port that lead to the web app, and a port for the proxy. Inwards, the node
has one port, on which a caller with the attempt's ticket is connected to the socket that the workload serves on.
The node's own services are reached in the same way, each by a name in place of an attempt's id.
"""

import asyncio
import contextlib
import functools
import socket
import ssl
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from modelyard import tunnel
from modelyard.cluster.agent import streams
from modelyard.cluster.agent.proxy import USUAL, Proxy, Terms
from modelyard.core.credentials import matches
from modelyard.sandbox import untrusted
from modelyard.sandbox.process import Process

T = TypeVar("T")
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

# Each takes two of the agent's descriptors, which all workloads share.
MOST_CONNECTIONS = 512


class Relay:
    def __init__(self, web_url: str, proxy: Proxy) -> None:
        web = urlsplit(web_url)
        self._tls = ssl.create_default_context() if web.scheme == "https" else None
        self._web = (web.hostname, web.port or (443 if self._tls else 80))
        self._proxy = proxy
        self._served: dict[str, tuple[str, Path]] = {}
        self._services: dict[str, tuple[str, Callable[[socket.socket], None]]] = {}

    def start(self, host: str, port: int) -> int:
        """Gives the port to which the gateway connects."""
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._loop, self._stopped = asyncio.new_event_loop(), asyncio.Event()
        threading.Thread(target=self._run, name="relay", daemon=True).start()
        port = int(listener.getsockname()[1])
        self._servers = [self._call(asyncio.start_server(self._inwards, sock=listener))]
        if shortcut := tunnel.shortcut_address(port):
            # A relay on another address of this machine may have the same port, and so the name.
            with contextlib.suppress(OSError):
                self._servers.append(self._call(asyncio.start_unix_server(self._inwards, shortcut)))
        return port

    def stop(self) -> None:
        for server in self._servers:
            self._loop.call_soon_threadsafe(server.close)
        self._loop.call_soon_threadsafe(self._stopped.set)
        self._proxy.close()

    @contextlib.contextmanager
    def attached(
        self,
        attempt_id: str,
        ticket: str,
        process: Process,
        api_socket: socket.socket,
        serve_socket: Path,
        terms: Terms = USUAL,
    ) -> Iterator[None]:
        exits = _Exits()
        try:
            outwards = functools.partial(self._proxy.serve, terms=terms)
            handlers: dict[socket.socket, Handler] = {
                api_socket: self._to_web,
                process.api: self._to_web,
                process.proxy: outwards,
            }
            self._call(exits.open(handlers))
            self._served[attempt_id] = (ticket, serve_socket)
            yield
        finally:
            self._served.pop(attempt_id, None)
            self._call(exits.close())

    def offer(self, name: str, ticket: str, serve: Callable[[socket.socket], None]) -> None:
        """`serve` is given each connection, on a thread of its own, and closes it."""
        self._services[name] = (ticket, serve)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stopped.wait())

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _to_web(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await streams.join((reader, writer), asyncio.open_connection(*self._web, ssl=self._tls))

    async def _inwards(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as served:
            attempt_id, ticket = await tunnel.read_greeting(reader)
            if service := self._services.get(attempt_id):
                if matches(ticket, service[0]):
                    writer.write(tunnel.WELCOME)
                    caller = writer.get_extra_info("socket").dup()
                    threading.Thread(target=service[1], args=(caller,), name=attempt_id, daemon=True).start()
                    # The caller answers the welcome at once, and that must not be read here.
                    writer.transport.abort()
                return
            expected, path = self._served.get(attempt_id, ("", None))
            if path is None or not matches(ticket, expected):
                return
            served.setblocking(False)
            with untrusted.socket_address(path) as address:
                # On a Unix socket this succeeds or fails at once.
                served.connect(address)
            caller = writer.get_extra_info("socket")
            if caller.family == socket.AF_UNIX:
                with caller.dup() as nearby:
                    socket.send_fds(nearby, [tunnel.WELCOME], [served.fileno()])
                return
            caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            writer.write(tunnel.WELCOME)
            streams.join_on_threads(caller.dup(), served.dup())


class _Exits:
    """One workload's listeners and the connections that it has made to them."""

    def __init__(self) -> None:
        self._servers: list[asyncio.Server] = []
        self._connections: set[asyncio.Future[None]] = set()

    async def open(self, handlers: Mapping[socket.socket, Handler]) -> None:
        for listener, handler in handlers.items():
            self._servers.append(await asyncio.start_server(self._counted(handler), sock=listener))

    async def close(self) -> None:
        for server in self._servers:
            server.close()
        for connection in self._connections:
            connection.cancel()

    def _counted(self, handler: Handler) -> Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            if len(self._connections) >= MOST_CONNECTIONS:
                writer.close()
                return
            connection = asyncio.ensure_future(handler(reader, writer))
            self._connections.add(connection)
            connection.add_done_callback(self._connections.discard)

        return accept
