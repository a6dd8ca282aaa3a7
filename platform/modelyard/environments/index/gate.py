"""A build's only way out: a proxy that answers for the admin's indexes, and for nothing else.

A package's build script is anybody's code, and runs in the same sandbox as the installer. So the credentials stay
on this side, and the installer is given made-up addresses.
"""

import contextlib
import logging
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from modelyard.environments.index.sources import Index
from modelyard.environments.index.upstream import Reply, Trouble, Upstream

logger = logging.getLogger(__name__)

_ORIGIN = "http://packages.invalid"
_PAGE = re.compile(rf"{re.escape(_ORIGIN)}/index-([1-9][0-9]?)/([a-z0-9][a-z0-9-]*)/")
_FILE = re.compile(rf"{re.escape(_ORIGIN)}/files/([0-9a-f]+)/[^/]+?(\.metadata)?")
_CLOSED = "Modelyard: a build has no network, apart from the site's package index."
_MOST_CONNECTIONS = 128


class Gate:
    def __init__(self, indexes: Sequence[Index], downloads: Path) -> None:
        self._indexes, self._downloads = indexes, downloads
        self.urls = [f"{_ORIGIN}/index-{number}" for number in range(1, len(indexes) + 1)]
        self.trouble = ""
        """The latest that an index gave."""

    @contextlib.contextmanager
    def serving(self, listener: socket.socket) -> Iterator[None]:
        with contextlib.closing(Upstream(self._indexes, self._downloads)) as upstream:
            server = _Server(listener, self, upstream)
            threading.Thread(target=server.serve_forever, args=(0.05,), name="index gate", daemon=True).start()
            try:
                yield
            finally:
                server.shutdown()


class _Server(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, gate: Gate, upstream: Upstream) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.gate, self.upstream = listener, gate, upstream
        self._room = threading.Semaphore(_MOST_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._room.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        logger.exception("A build's request to the package index failed")


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 300

    def handle(self) -> None:
        # uv hangs up once it has read what it needs of a wheel.
        with contextlib.suppress(ConnectionError, TimeoutError):
            super().handle()

    def do_GET(self) -> None:
        if (asking := self._route()) is None:
            self.do_CONNECT()
            return
        begun = False
        try:
            with asking as reply:
                self._begin(reply)
                begun = True
                for chunk in reply.body if self.command == "GET" else ():
                    self.wfile.write(chunk)
        except Trouble as trouble:
            self.server.gate.trouble = str(trouble)
            if not begun:
                self._begin(Reply(trouble.status))

    do_HEAD = do_GET

    def do_CONNECT(self) -> None:
        self.send_error(403, _CLOSED)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def _route(self) -> AbstractContextManager[Reply] | None:
        upstream = self.server.upstream
        if (page := _PAGE.fullmatch(self.path)) and int(page[1]) <= len(self.server.gate.urls):
            return upstream.page(int(page[1]) - 1, page[2])
        if file := _FILE.fullmatch(self.path):
            return upstream.file(file[1], self.command, metadata=bool(file[2]), part=self.headers["Range"])
        return None

    def _begin(self, reply: Reply) -> None:
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
