"""What every protocol shares: checking a key, and getting a request answered by some replica."""

import asyncio
import time

from modelyard.core.credentials import digest, matches
from modelyard_serving.gateway.links import Link
from modelyard_serving.gateway.routes import Routes
from modelyard_serving.gateway.table import Route, Target
from modelyard_serving.replica.protocol import Encoding, Frame

WAIT_FOR_A_REPLICA = 30.0
ANSWER_WITHIN = 100.0
_MOST_TIMES_SENT = 3


class Rejection(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Dispatcher:
    def __init__(self, routes: Routes, secret: str) -> None:
        self.routes = routes
        self._secret = secret
        self._links: dict[Target, Link] = {}

    async def authorise(self, endpoint: str, authorization: str) -> Route:
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer" or not (key := key.strip()):
            raise Rejection(401, "No API key was sent. Send the endpoint's as `Authorization: Bearer <key>`.")
        if route := self._open(endpoint, key):
            return route
        # The endpoint or the key may be newer than the table.
        await self.routes.refresh()
        if route := self._open(endpoint, key):
            return route
        # Only someone who holds a real key learns which names exist.
        routes = self.routes.table.routes
        if endpoint not in routes and (matches(key, self._secret) or any(self._open(name, key) for name in routes)):
            raise _no_such(endpoint)
        raise Rejection(401, f'This API key is not one of the endpoint "{endpoint}". It may have been revoked.')

    def _open(self, endpoint: str, key: str) -> Route | None:
        route = self.routes.table.routes.get(endpoint)
        return route if route and (digest(key) in route.key_digests or matches(key, self._secret)) else None

    async def predict(self, endpoint: str, encoding: Encoding, body: bytes) -> Frame:
        """A prediction changes nothing, so a request whose replica dies is sent to the one that replaces it."""
        deadline, refreshed, tried = time.monotonic() + WAIT_FOR_A_REPLICA, False, set[Target]()
        while True:
            route = self.routes.table.routes.get(endpoint)
            if route is None:
                raise _no_such(endpoint)
            for target in sorted(route.targets, key=lambda target: self._link(target).load):
                try:
                    async with asyncio.timeout(ANSWER_WITHIN) as limit:
                        return await self._link(target).call(encoding, body)
                except OSError as error:
                    if limit.expired():
                        raise Rejection(504, f"The model did not answer within {ANSWER_WITHIN:g} s.") from error
                    if isinstance(error, ConnectionResetError):
                        tried.add(target)
            if len(tried) >= _MOST_TIMES_SENT:
                raise Rejection(502, f"{len(tried)} replicas in a row died on this request. See the endpoint's log.")
            if refreshed and route.down and not route.targets:
                raise Rejection(503, f'The endpoint "{endpoint}" {route.down}')
            if time.monotonic() > deadline:
                raise Rejection(503, f'The endpoint "{endpoint}" has no running replica yet. Try again shortly.')
            await self.routes.refresh()
            refreshed = True

    def _link(self, target: Target) -> Link:
        if target not in self._links:
            # A new replica is the moment to forget those that have gone; their connections have closed by themselves.
            live = {known for route in self.routes.table.routes.values() for known in route.targets}
            self._links = {known: link for known, link in self._links.items() if known in live} | {target: Link(target)}
        return self._links[target]


def _no_such(endpoint: str) -> Rejection:
    return Rejection(404, f'There is no endpoint "{endpoint}".')
