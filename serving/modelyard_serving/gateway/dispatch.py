"""Gets a request answered by some replica of the right version, and counts what happened."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic

from modelyard_serving.gateway import capture
from modelyard_serving.gateway.admission import overloaded
from modelyard_serving.gateway.links import Link, least_loaded
from modelyard_serving.gateway.rejection import Rejection, no_such_endpoint
from modelyard_serving.gateway.routes import Routes
from modelyard_serving.gateway.served import Served
from modelyard_serving.gateway.table import SOCKET_PREFIX, Target
from modelyard_serving.replica.frames import CLOSING, WITHDRAWN, Call, Frame

WAIT_FOR_A_REPLICA = 30.0
_PATIENCE_FOR_STATS = 120.0
# A model's own code can answer in its replica's place, and must not crowd out other endpoints' reports.
_LARGEST_STATS = 16 * 2**20
_MOST_DEATHS = 3
_LOOK_AGAIN = 0.1
# A shadow that cannot keep up misses copies, and holds nobody up.
_MOST_COPIES = 64
_MOST_COPIED_BYTES = 2**20


@dataclass(slots=True)
class Request:
    call: Call
    body: bytes = b""
    json_length: int = 0


@dataclass(slots=True)
class Reply:
    """Unless the status is 200, the body is a message."""

    status: int
    body: bytes
    json_length: int
    version: int

    @property
    def message(self) -> str:
        return self.body.decode(errors="replace")


class _Lost(Exception):
    """The replica died with the request in hand."""


class _Declined(Exception):
    """The replica is stopping, and did not look at the request."""


class Dispatcher:
    def __init__(self, routes: Routes, on_waiting: Callable[[], None]) -> None:
        self._routes = routes
        self._on_waiting = on_waiting
        self.is_stopping = False
        self._copies: set[asyncio.Task[None]] = set()

    async def predict(self, served: Served, version: int | None, request: Request) -> Reply:
        """Raises Rejection if no replica got the request, which is then not yet counted."""
        began, candidate = monotonic(), served.route.candidate
        link = None
        if candidate and version is None and served.trials.picks(candidate.percent):
            link = least_loaded(served.links_of(candidate.version))
        if link and candidate and not candidate.shadow:
            reply = await self._with_canary(served, link, request)
        else:
            reply = await self._counted(served, version, request)
            if link and reply.status == 200:
                self._copy(served, link, request)
        if served.route.capture_percent and served.captured.picks(served.route.capture_percent):
            seconds = monotonic() - began
            capture.keep(served, request.call, request.body, reply.version, reply.status, reply.body, seconds)
        return reply

    async def describe(self, served: Served, version: int | None, request: Request) -> Reply:
        """A version's description never changes, so asking for it again does not wake an endpoint that sleeps."""
        wanted = served.route.version if version is None else version
        if body := served.descriptions.get((wanted, request.call)):
            return Reply(200, body, 0, wanted)
        reply = await self._answer(served, version, request)
        if reply.status == 200 and reply.version:
            served.descriptions[reply.version, request.call] = reply.body
        return reply

    async def _counted(self, served: Served, version: int | None, request: Request) -> Reply:
        began = monotonic()
        reply = await self._answer(served, version, request)
        served.traffic[reply.version, False].count(reply.status, monotonic() - began)
        if reply.status == 200:
            served.loads[reply.version].succeed()
        elif reply.status >= 500:
            served.loads[reply.version].fail(reply.message)
        return reply

    async def _with_canary(self, served: Served, link: Link, request: Request) -> Reply:
        trial = await self._try(served, link, request, shadow=False)
        if trial and trial.status == 200:
            return trial
        reply = await self._counted(served, None, request)
        if trial and trial.status < 500 and reply.status == 200:
            served.loads[trial.version].fail(trial.message)
        return reply

    def _copy(self, served: Served, link: Link, request: Request) -> None:
        async def copy() -> None:
            try:
                trial = await self._try(served, link, request, shadow=True)
            finally:
                served.shadowing -= weight
            if trial and 200 < trial.status < 500:
                served.loads[trial.version].fail(trial.message)

        weight = 1 + len(request.body) // _MOST_COPIED_BYTES
        if served.shadowing + weight <= _MOST_COPIES:
            served.shadowing += weight
            task = asyncio.create_task(copy())
            self._copies.add(task)
            task.add_done_callback(self._copies.discard)

    async def _try(self, served: Served, link: Link, request: Request, *, shadow: bool) -> Reply | None:
        """A candidate's answer, or None if it had no room for the request. Whose fault a 4xx is remains open."""
        if not link.ready or link.clogged:
            return None
        version, began = link.target.version, monotonic()
        load = served.loads[version]
        load.enter(began)
        try:
            reply = await _send(served, link, request)
        except _Declined:
            return None
        except _Lost:
            reply = Reply(502, b"The replica died while it held a request.", 0, version)
        finally:
            load.leave(ended := monotonic())
        if reply.status == 429:
            return None
        served.traffic[version, shadow].count(reply.status, ended - began)
        if reply.status == 200:
            load.succeed()
        elif reply.status >= 500:
            load.fail(reply.message)
        return reply

    async def _answer(self, served: Served, version: int | None, request: Request) -> Reply:
        """A prediction changes nothing, so a request whose replica dies or stops is sent to another."""
        load = served.loads[served.route.version if version is None else version]
        load.enter(monotonic())
        died: list[Target] = []
        try:
            # Each death is counted once, so the rounds are bounded too, against a connection that keeps breaking.
            for _ in range(100):
                link = served.free_link(version) or await self._wait(served, version)
                if link.clogged:
                    raise overloaded(served, "requests that its replicas do not read")
                try:
                    return await _send(served, link, request)
                except _Declined:
                    continue
                except _Lost:
                    # With no site, a replica's successor has the same socket.
                    if link.target not in died or link.target.relay.startswith(SOCKET_PREFIX):
                        died.append(link.target)
                    if len(died) == _MOST_DEATHS:
                        break
        finally:
            load.leave(monotonic())
        message = f"{len(died)} replicas in a row died on this request. See the endpoint's log."
        return Reply(502, message.encode(), 0, link.target.version)

    async def _wait(self, served: Served, version: int | None) -> Link:
        patience = max(WAIT_FOR_A_REPLICA, served.route.limits.timeout_seconds if served.route.asleep else 0)
        deadline, refreshed = monotonic() + patience, False
        served.waiting += 1
        try:
            if served.waiting == 1:
                self._on_waiting()
            while not (link := served.free_link(version)):
                if served.removed:
                    raise no_such_endpoint(served.name)
                if version is not None:
                    served.version_named(str(version))
                if served.route.down and not served.own_links:
                    if refreshed:
                        raise Rejection(503, f'The endpoint "{served.name}" {served.route.down}')
                    await self._routes.refresh()
                    refreshed = True
                    continue
                if self.is_stopping:
                    raise Rejection(503, "The gateway is stopping.")
                if monotonic() > deadline:
                    raise Rejection(503, f'The endpoint "{served.name}" has no running replica yet. Try again shortly.')
                self._routes.hurry()
                await served.change(_LOOK_AGAIN)
            return link
        finally:
            served.waiting -= 1


async def _send(served: Served, link: Link, request: Request) -> Reply:
    timeout, version, id = served.route.limits.timeout_seconds, link.target.version, link.next_id
    try:
        _, status, json_length, body = await link.call(request.call, request.json_length, request.body, timeout)
    except TimeoutError:
        return Reply(504, _too_late(timeout).encode(), 0, version)
    except ConnectionResetError:
        raise _Lost from None
    except asyncio.CancelledError:
        if outcome := link.withdraw(id):
            outcome.add_done_callback(partial(_count_withdrawn, served, version, timeout))
        raise
    if status == CLOSING:
        raise _Declined
    return Reply(status if status == 200 or 400 <= status < 600 else 502, body, json_length, version)


def _count_withdrawn(served: Served, version: int, timeout: float, outcome: asyncio.Future[Frame]) -> None:
    """A version that hangs has failed, even if its callers are less patient than the endpoint."""
    is_late = isinstance(outcome.exception(), TimeoutError)
    served.traffic[version, False].count(504 if is_late else WITHDRAWN)
    if is_late:
        served.loads[version].fail(_too_late(timeout))


def _too_late(timeout: float) -> str:
    return f"The model did not answer within {timeout:g} s."


async def ask_for_stats(link: Link) -> str | None:
    with contextlib.suppress(OSError):
        if link.ready:
            _, status, _, body = await link.call(Call.STATS, 0, b"", _PATIENCE_FOR_STATS)
            if status == 200 and len(body) <= _LARGEST_STATS:
                return body.decode(errors="replace")
    return None
