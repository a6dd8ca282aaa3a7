"""Lasting connections from the gateway to replicas."""

import asyncio
import logging
import math
import socket
from collections.abc import Callable

from modelyard import tunnel
from modelyard_serving.gateway.table import SOCKET_PREFIX, Target
from modelyard_serving.replica.frames import CLOSING, Call, Frame, FrameTooLarge, Unpacker, pack

logger = logging.getLogger(__name__)

_RECONNECT_AFTER = 0.1
_SHORTEST_ALARM = 0.05
_DRAIN_WITHIN = 30.0
_MOST_REPLY_BYTES = 2**30
# What a replica that has stopped reading may leave in the gateway's memory, though the callers have given up.
_MOST_UNSENT_BYTES = 128 * 2**20
_MOST_UNANSWERED = 100_000
_KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3}


class Link(asyncio.Protocol):
    """Carries any number of requests at once. When the connection breaks they all fail with ConnectionResetError."""

    def __init__(self, target: Target, on_change: Callable[[], None]) -> None:
        self.target = target
        self.ready = self.unreachable = False
        # A request that has timed out stays here, with no deadline, so a stuck replica looks as loaded as it is.
        self.unanswered: dict[int, tuple[asyncio.Future[Frame], float]] = {}
        # One timer, for the earliest deadline, costs less than one for each request.
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self.next_id = 0
        self._unsent: list[bytes] = []
        self._writer: asyncio.StreamWriter | None = None
        self._opening: asyncio.Task[None] | None = None
        self._open_after = -math.inf
        self._retired = False

    def open(self) -> None:
        """Connects in the background, unless that is under way or has just failed."""
        if not (self._writer or self._opening or self._retired) and self._loop.time() >= self._open_after:
            self._opening = self._loop.create_task(self._connect())

    def retire(self) -> None:
        """Takes no more requests, and closes once those that it holds are answered or overdue."""
        self.ready, self._retired = False, True
        if self._opening:
            self._opening.cancel()
        self._loop.call_later(_DRAIN_WITHIN if self.unanswered else 0, self._abort)

    @property
    def clogged(self) -> bool:
        unsent = self._writer.transport.get_write_buffer_size() if self._writer else 0
        return unsent > _MOST_UNSENT_BYTES or len(self.unanswered) > _MOST_UNANSWERED

    def call(self, call: Call, json_length: int, body: bytes, timeout: float) -> asyncio.Future[Frame]:
        """Only for a link that is `ready`. The reply fails with TimeoutError after `timeout` seconds."""
        id, reply, deadline = self.next_id, self._loop.create_future(), self._loop.time() + timeout
        self.next_id = id + 1
        self.unanswered[id] = reply, deadline
        if deadline < self._alarm_at:
            self._set_alarm(deadline)
        self._post(pack(id, call, json_length, body))
        return reply

    def withdraw(self, id: int) -> asyncio.Future[Frame] | None:
        """For a request whose reply was cancelled. Gives another in its place, unless the replica is done with it."""
        if id not in self.unanswered or (deadline := self.unanswered[id][1]) == math.inf:
            return None
        reply = self._loop.create_future()
        self.unanswered[id] = reply, deadline
        self._post(pack(id, Call.WITHDRAW, 0, b""))
        return reply

    def data_received(self, data: bytes) -> None:
        try:
            frames = self._unpacker.feed(data)
        except FrameTooLarge:
            self._abort()
            return
        for frame in frames:
            if frame[1] == CLOSING:
                self.ready = False
            if (waiting := self.unanswered.pop(frame[0], None)) and not waiting[0].done():
                waiting[0].set_result(frame)
        if self._retired and not self.unanswered:
            self._abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ready, self._writer, self._unsent = False, None, []
        self._open_after = self._loop.time() + _RECONNECT_AFTER
        lost, self.unanswered = self.unanswered, {}
        self._set_alarm(math.inf)
        for reply, _ in lost.values():
            _fail(reply, ConnectionResetError)

    def _set_alarm(self, at: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm, self._alarm_at = None if at == math.inf else self._loop.call_at(at, self._expire), at

    def _expire(self) -> None:
        """A replica that worked through what nobody waits for would fall ever further behind."""
        now, earliest = self._loop.time(), math.inf
        for id, (reply, deadline) in self.unanswered.items():
            if deadline <= now:
                _fail(reply, TimeoutError)
                self.unanswered[id] = reply, math.inf
                self._post(pack(id, Call.WITHDRAW, 0, b""))
            else:
                earliest = min(earliest, deadline)
        self._set_alarm(max(earliest, now + _SHORTEST_ALARM))

    def _post(self, frame: bytes) -> None:
        """The requests of one turn of the loop leave in one write, and so reach the replica as one batch."""
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(frame)

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if self._writer and not self._writer.is_closing():
            self._writer.transport.writelines(unsent)

    def _abort(self) -> None:
        if self._writer:
            self._writer.transport.abort()

    async def _connect(self) -> None:
        try:
            reader, writer = await _dial(self.target)
            if reader.at_eof() or writer.is_closing():
                writer.close()
                raise ConnectionResetError("it closed the connection")
        except OSError as error:
            # A relay that answers and refuses has only lost its replica, which the site reports by itself.
            if not (
                self.unreachable or self.target.relay.startswith(SOCKET_PREFIX) or isinstance(error, tunnel.NotServed)
            ):
                logger.warning("A replica cannot be reached through %s: %r", self.target.relay, error)
            self.unreachable = True
        else:
            self._unpacker = Unpacker(_MOST_REPLY_BYTES)
            writer.transport.set_protocol(self)
            self._writer, self.ready, self.unreachable = writer, True, False
            self._on_change()
        finally:
            self._opening, self._open_after = None, self._loop.time() + _RECONNECT_AFTER


async def _dial(target: Target) -> tunnel.Streams:
    if target.relay.startswith(SOCKET_PREFIX):
        return await asyncio.open_unix_connection(target.relay.removeprefix(SOCKET_PREFIX))
    if nearby := await tunnel.connect_nearby(target.relay, target.attempt, target.ticket):
        return nearby
    reader, writer = await tunnel.connect(target.relay, target.attempt, target.ticket)
    # A node that loses its power or its network closes nothing.
    connection = writer.get_extra_info("socket")
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in _KEEPALIVE.items():
        if hasattr(socket, option):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
    return reader, writer


def _fail(reply: asyncio.Future[Frame], error: type[Exception]) -> None:
    if not reply.done():
        reply.set_exception(error())


def least_loaded(links: list[Link]) -> Link | None:
    """Of those that are ready. The others are asked to connect."""
    best = None
    for link in links:
        if not link.ready:
            link.open()
        elif best is None or len(link.unanswered) < len(best.unanswered):
            best = link
    return best
