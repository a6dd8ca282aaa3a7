"""Carries a request to a notebook and its answer back, a piece at a time.

After a WebSocket's handshake only bytes are copied. So subprotocols and extensions are agreed between the two ends, and
a message of any size costs the proxy no more memory than a small one.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Coroutine
from typing import Any

import h11

from modelyard import tunnel
from modelyard_notebooks.proxy import headers, refusals
from modelyard_notebooks.proxy.addressing import Door
from modelyard_notebooks.proxy.contract import Entry
from modelyard_notebooks.proxy.refusals import Refused
from modelyard_notebooks.proxy.wire import CHUNK, Peer

# To one notebook. Each takes two threads of a distant node's relay.
MOST_CONNECTIONS = 256

_MOST_INTERIM_ANSWERS = 8


class Link:
    """The way on for one browser's connection. It is kept from one request to the next."""

    def __init__(self, browser: Peer, connections: Counter[str]) -> None:
        """`connections` counts, for each attempt, those of all links."""
        self._browser, self._connections = browser, connections
        self._notebook: Peer | None = None
        self._attempt = ""

    async def carry(self, request: h11.Request, door: Door, entry: Entry) -> None:
        notebook, browser = await self._open(entry), self._browser
        try:
            ends = (browser, notebook, door, entry)
            await _first_of(_pass_request(request, *ends), _pass_answer(*ends))
            if browser.http.our_state is h11.SWITCHED_PROTOCOL:
                await _first_of(_copy(browser, notebook), _copy(notebook, browser))
        finally:
            if not notebook.begin_again():
                self.close()

    def close(self) -> None:
        if self._notebook:
            self._notebook.abort()
            self._notebook = None
        if self._attempt:
            self._connections[self._attempt] -= 1
            if not self._connections[self._attempt]:
                del self._connections[self._attempt]
            self._attempt = ""

    async def _open(self, entry: Entry) -> Peer:
        # A proxy in front may send requests for several notebooks down one connection.
        kept = self._notebook if self._attempt == entry.attempt else None
        if kept and not kept.reader.at_eof() and not kept.writer.is_closing():
            return kept
        self.close()
        if self._connections[entry.attempt] >= MOST_CONNECTIONS:
            raise Refused(refusals.CROWDED)
        self._attempt = entry.attempt
        self._connections[entry.attempt] += 1
        way = (entry.relay, entry.attempt, entry.relay_ticket)
        try:
            self._notebook = Peer(h11.CLIENT, await tunnel.connect_nearby(*way) or await tunnel.connect(*way))
        except OSError as error:
            raise Refused(refusals.UNREACHABLE) from error
        return self._notebook


async def _pass_request(request: h11.Request, browser: Peer, notebook: Peer, door: Door, entry: Entry) -> None:
    """Returns only if the browser leaves."""

    async def pass_on(event: h11.Event) -> None:
        try:
            await notebook.send(event)
        except OSError:
            # A server that refuses a body may stop reading it, and its answer says why.
            await asyncio.Future()

    if browser.http.they_are_waiting_for_100_continue:
        await browser.send(h11.InformationalResponse(status_code=100, reason=b"Continue", headers=[]))
    fields = headers.for_notebook(request, door, entry)
    await pass_on(h11.Request(method=request.method, target=request.target, headers=fields))
    while isinstance(piece := await browser.receive(), h11.Data):
        await pass_on(piece)
        await _let_others_go()
    await pass_on(h11.EndOfMessage())
    await browser.hung_up()


async def _pass_answer(browser: Peer, notebook: Peer, door: Door, entry: Entry) -> None:
    head = await _read_head(notebook)
    fields = headers.for_browser(head, door, entry)
    if isinstance(head, h11.InformationalResponse):
        await browser.send(h11.InformationalResponse(status_code=101, reason=b"Switching Protocols", headers=fields))
        return
    if browser.http.their_state is h11.SEND_BODY:
        fields.append((b"connection", b"close"))
    await browser.send(h11.Response(status_code=head.status_code, reason=head.reason, headers=fields))
    while isinstance(piece := await notebook.receive(), h11.Data):
        if head.status_code in headers.EMPTY_STATUSES:
            break
        await browser.send(piece)
        await _let_others_go()
    await browser.send(h11.EndOfMessage())


async def _let_others_go() -> None:
    """One read can hold a hundred thousand tiny chunks, and nothing else would run until all were passed on."""
    await asyncio.sleep(0)


async def _read_head(notebook: Peer) -> h11.Response | h11.InformationalResponse:
    """h11 accepts a 101 only for a request that asked for one."""
    with contextlib.suppress(OSError, h11.RemoteProtocolError):
        for _ in range(_MOST_INTERIM_ANSWERS):
            head = await notebook.receive()
            if not isinstance(head, h11.Response | h11.InformationalResponse):
                break
            if head.status_code == 101 or head.status_code >= 200:
                return head
    raise Refused(refusals.UNREACHABLE)


async def _copy(source: Peer, sink: Peer) -> None:
    with contextlib.suppress(OSError):
        await sink.write(source.http.trailing_data[0])
        while data := await source.reader.read(CHUNK):
            await sink.write(data)


async def _first_of(*work: Coroutine[Any, Any, None]) -> None:
    """Ends, or fails, with whichever does so first."""
    tasks = [asyncio.create_task(one) for one in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
