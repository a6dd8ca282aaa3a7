"""Takes browsers' connections, and decides what becomes of each request."""

import asyncio
import contextlib
import socket
from collections import Counter
from http import HTTPStatus
from urllib.parse import parse_qs, urlencode

import h11

from modelyard_notebooks.proxy import contract, cookies, guards, pages, refusals
from modelyard_notebooks.proxy.addressing import Door
from modelyard_notebooks.proxy.contract import Config
from modelyard_notebooks.proxy.entries import Entries
from modelyard_notebooks.proxy.forwarding import Link
from modelyard_notebooks.proxy.refusals import Reason, Refused
from modelyard_notebooks.proxy.web import Away
from modelyard_notebooks.proxy.wire import CHUNK, Fields, Peer, field

MOST_CONNECTIONS = 4096

# For a request's head. Longer than proxies in front keep an idle connection, so that they close it first.
_PATIENCE = 125.0


class Proxy:
    def __init__(self, config: Config) -> None:
        self._config, self._entries = config, Entries(config)
        self._visits: set[asyncio.Task[None]] = set()
        # Those that wait for a request, the longest first.
        self._idle: dict[Peer, None] = {}
        self._connections: Counter[str] = Counter()

    async def serve(self) -> None:
        """Until it is cancelled."""
        host, ports = self._config.host, self._config.origins.ports or (self._config.port,)
        with contextlib.ExitStack() as stack:
            stack.callback(self._drop_visits)
            for port in ports:
                listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
                server = await asyncio.start_server(self._accept, sock=listener, limit=CHUNK, backlog=512)
                stack.callback(server.close)
            await self._entries.follow()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._visits) >= MOST_CONNECTIONS:
            if not self._idle:
                writer.close()
                return
            # Or anyone could lock every owner out, by connecting and saying nothing.
            del self._idle[longest := next(iter(self._idle))]
            longest.abort()
        visit = asyncio.create_task(self._visit(Peer(h11.SERVER, (reader, writer))))
        self._visits.add(visit)
        visit.add_done_callback(self._visits.discard)

    def _drop_visits(self) -> None:
        for visit in self._visits:
            visit.cancel()

    async def _visit(self, browser: Peer) -> None:
        try:
            with contextlib.closing(Link(browser, self._connections)) as link:
                while await self._serve_one(browser, link) and browser.begin_again():
                    pass
            await browser.part()
        except BaseException as error:
            # An answer that was cut short must not look whole.
            browser.abort()
            if not isinstance(error, OSError | h11.ProtocolError):
                raise

    async def _serve_one(self, browser: Peer, link: Link) -> bool:
        """False once there is nothing more to serve."""
        try:
            request = await self._await_request(browser)
        except TimeoutError:
            return False
        except h11.RemoteProtocolError as error:
            reason = refusals.LONG_HEAD if error.error_status_hint == 431 else refusals.MALFORMED
            await _answer(browser, reason.status, *pages.as_json(reason))
            return False
        if not isinstance(request, h11.Request):
            return False
        door = self._config.origins.door(field(request.headers, b"host"), browser.writer.get_extra_info("sockname")[1])
        try:
            await self._route(request, door, browser, link)
        except Refused as refused:
            await self._refuse(request, door, browser, refused.reason)
        except Away:
            await self._refuse(request, door, browser, refusals.SITE_AWAY)
        return True

    async def _await_request(self, browser: Peer) -> object:
        self._idle[browser] = None
        try:
            async with asyncio.timeout(_PATIENCE):
                return await browser.receive()
        finally:
            self._idle.pop(browser, None)

    async def _route(self, request: h11.Request, door: Door | None, browser: Peer, link: Link) -> None:
        guards.require_plain(request)
        if door is None:
            raise Refused(refusals.NO_DOOR)
        if request.target.startswith(contract.OWN_PATHS.encode()):
            await self._let_in(request, door, browser)
            return
        guards.require_own_page(request, door)
        shown = [value for name, value in cookies.sent(list(request.headers)) if name == cookies.entry_name(door)]
        if (entry := await self._entries.find(shown, door)) is None:
            raise Refused(refusals.NO_ENTRY)
        with self._entries.in_use(entry):
            await link.carry(request, door, entry)

    async def _let_in(self, request: h11.Request, door: Door, browser: Peer) -> None:
        path, _, query = request.target.decode().partition("?")
        if path != contract.ENTER_PATH:
            raise Refused(refusals.NO_DOOR)
        if request.method != b"GET":
            raise Refused(refusals.METHOD)
        if "prefetch" in field(request.headers, b"sec-purpose"):
            raise Refused(refusals.PREFETCH)
        ticket = parse_qs(query).get("ticket", [""])[0]
        secret, destination = await self._entries.redeem(ticket, door, cookies.logins(list(request.headers)))
        fields = [(b"location", destination.encode()), (b"set-cookie", cookies.entry_cookie(door, secret))]
        await _answer(browser, 303, fields + pages.UNCACHED, b"")

    async def _refuse(self, request: h11.Request, door: Door | None, browser: Peer, reason: Reason) -> None:
        if guards.is_navigation(request):
            way_back = await self._way_back(request, door) if door and reason.leads_back else ""
            fields, body = pages.as_page(reason, field(request.headers, b"accept-language"), way_back)
        else:
            fields, body = pages.as_json(reason)
        await _answer(browser, reason.status, fields, b"" if request.method == b"HEAD" else body)

    async def _way_back(self, request: h11.Request, door: Door) -> str:
        try:
            url = await self._entries.web.way_back(door.name)
        except Away:
            return ""
        # Without the query, which could be anyone's: JupyterLab takes orders there, such as `reset`.
        path = request.target.decode().partition("?")[0]
        return f"{url}?{urlencode({'path': path})}" if url and path.startswith(("/lab/", "/doc/")) else url


async def _answer(browser: Peer, status: int, fields: Fields, body: bytes) -> None:
    """The proxy's own answers end the connection, since the request's body has not been read."""
    fields = [*fields, (b"content-length", b"%d" % len(body)), (b"connection", b"close")]
    await browser.send(h11.Response(status_code=status, reason=HTTPStatus(status).phrase, headers=fields))
    await browser.send(h11.Data(data=body))
    await browser.send(h11.EndOfMessage())
