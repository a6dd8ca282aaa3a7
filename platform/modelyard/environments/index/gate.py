"""A build's only way out: a proxy that answers for the admin's indexes, and for nothing else.

A package's build script is anybody's code, and runs in the same sandbox as the installer. So the credentials stay
on this side, and the installer is given made-up addresses.
"""

import contextlib
import logging
import re
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from modelyard.environments.index.sources import Index
from modelyard.environments.index.upstream import Reply, Trouble, Upstream

logger = logging.getLogger(__name__)

HOST = "packages.invalid"
_ORIGIN = f"http://{HOST}"
# All the indexes as one, for an installer that would take the highest version from any of them.
MERGED_URL = f"{_ORIGIN}/simple"
_MERGED = re.compile(rf"{re.escape(MERGED_URL)}/([a-z0-9][a-z0-9-]*)/")
_PAGE = re.compile(rf"{re.escape(_ORIGIN)}/index-([1-9][0-9]?)/([a-z0-9][a-z0-9-]*)/")
_FILE = re.compile(rf"{re.escape(_ORIGIN)}/files/([0-9a-f]+)/[^/]+?(\.metadata)?")
_VERSION = re.compile(r"-\d")
_CLOSED = "Modelyard: a build has no network, apart from the site's package index."
_MOST_CONNECTIONS = 128


class Gate:
    def __init__(
        self,
        indexes: Sequence[Index],
        downloads: Path,
        wheels: Path | None = None,
        on_trouble: Callable[[str], None] = lambda text: None,
    ) -> None:
        """The merged index lists no package that is in `wheels`. `on_trouble` hears of each new trouble."""
        self._on_trouble = on_trouble
        self._indexes, self._downloads, self._wheels = indexes, downloads, wheels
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

    def note(self, trouble: str) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self._on_trouble(trouble)

    @contextlib.contextmanager
    def merged_page(self, upstream: Upstream, package: str) -> Iterator[Reply]:
        """The first source that has a package is its only one, so a stranger's cannot replace a private one."""
        files = self._wheels.iterdir() if self._wheels else ()
        in_folder = any(canonicalize_name(_VERSION.split(file.name)[0]) == package for file in files)
        for number in () if in_folder else range(len(self._indexes)):
            with upstream.page(number, package) as reply:
                if reply.status != 404:
                    yield reply
                    return
        yield Reply(404)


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
            self.server.gate.note(str(trouble))
            if not begun:
                self._begin(Reply(trouble.status))

    do_HEAD = do_GET

    def do_CONNECT(self) -> None:
        self.send_error(403, _CLOSED)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def _route(self) -> AbstractContextManager[Reply] | None:
        upstream = self.server.upstream
        # Behind the node's proxy, only the path arrives.
        url = _ORIGIN + self.path if self.path.startswith("/") else self.path
        if merged := _MERGED.fullmatch(url):
            return self.server.gate.merged_page(upstream, merged[1])
        if (page := _PAGE.fullmatch(url)) and int(page[1]) <= len(self.server.gate.urls):
            return upstream.page(int(page[1]) - 1, page[2])
        if file := _FILE.fullmatch(url):
            return upstream.file(file[1], self.command, metadata=bool(file[2]), part=self.headers["Range"])
        return None

    def _begin(self, reply: Reply) -> None:
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
