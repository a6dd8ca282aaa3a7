"""Bounds on what the gateway holds, so that overload ends in refusals and not in a full memory."""

from typing import Self

from modelyard_serving.gateway.rejection import Rejection
from modelyard_serving.gateway.served import Served

ENDPOINT_BYTES = 128 * 2**20
GATEWAY_BYTES = 2**30


class Room:
    """The bytes of requests that all endpoints hold together."""

    def __init__(self) -> None:
        self.taken = 0


class Hold:
    """A request's place in its endpoint's queue, from before its body is read until it is answered."""

    __slots__ = ("_bytes", "_room", "served")

    def __init__(self, room: Room, served: Served) -> None:
        self._room, self.served, self._bytes = room, served, 0

    def __enter__(self) -> Self:
        served = self.served
        if served.held >= served.route.limits.queue:
            raise overloaded(served, f"{served.held:,} requests")
        served.held += 1
        return self

    def __exit__(self, *_: object) -> None:
        self.served.held -= 1
        self.served.held_bytes -= self._bytes
        self._room.taken -= self._bytes

    def fit(self, size: int, when: str = "") -> None:
        """Makes room for a body of `size` bytes in all."""
        served, more = self.served, size - self._bytes
        if size > (limit := served.route.limits.body_bytes):
            raise Rejection(413, f"The body is over the limit of {_size(limit)}{when}. Send fewer rows.")
        if more <= 0:
            return
        if served.held_bytes + more > ENDPOINT_BYTES:
            raise overloaded(served, f"{_size(served.held_bytes)} of requests")
        if self._room.taken + more > GATEWAY_BYTES:
            raise Rejection(429, "The gateway is overloaded. Try again shortly.")
        self._bytes = size
        served.held_bytes += more
        self._room.taken += more


def overloaded(served: Served, holding: str) -> Rejection:
    return Rejection(429, f'The endpoint "{served.name}" is overloaded: it holds {holding}. Try again shortly.')


def _size(count: int) -> str:
    return f"{count / 2**20:.3g} MB" if count >= 2**20 else f"{count:,} bytes"
