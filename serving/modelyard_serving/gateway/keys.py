"""Who is asking, and whether they ask too often."""

import math
import time

from modelyard.core.credentials import digest
from modelyard_serving.gateway.rejection import Rejection, no_such_endpoint
from modelyard_serving.gateway.routes import Routes
from modelyard_serving.gateway.served import Served


class Keys:
    """A caller is known by the digest of its key. The site's secret opens every endpoint."""

    def __init__(self, routes: Routes, secret: str, *, required: bool = True) -> None:
        self._routes = routes
        self._site = digest(secret)
        self._required = required
        # For each limited key, the requests that it has in hand and when that was reckoned.
        self._buckets: dict[str, tuple[float, float]] = {}

    def caller(self, authorization: str) -> str:
        if not self._required:
            return self._site
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer" or not (key := key.strip()):
            raise Rejection(401, "No API key was sent. Send the endpoint's as `Authorization: Bearer <key>`.")
        return digest(key)

    async def open(self, name: str, caller: str) -> Served:
        if served := self._opened(name, caller):
            return served
        # The endpoint or the key may be newer than the table.
        await self._routes.refresh()
        if served := self._opened(name, caller):
            return served
        # Only someone who holds a real key learns which names exist.
        if name not in self._routes.endpoints and self._is_known(caller):
            raise no_such_endpoint(name)
        raise Rejection(401, f'This API key is not one of the endpoint "{name}". It may have been revoked.')

    async def all_opened(self, caller: str) -> list[Served]:
        if not self._is_known(caller):
            await self._routes.refresh()
        if caller == self._site:
            return list(self._routes.endpoints.values())
        if served := self._routes.by_key.get(caller):
            return [served]
        raise Rejection(401, "This API key is not one of any endpoint. It may have been revoked.")

    def spend(self, served: Served, caller: str) -> None:
        """A key may save up one second's worth of requests."""
        if not (rate := served.route.key_rates.get(caller)):
            return
        now, most = time.monotonic(), max(1.0, rate)
        saved, since = self._buckets.get(caller, (most, now))
        saved = min(most, saved + (now - since) * rate)
        if saved < 1:
            wait = math.ceil((1 - saved) / rate)
            raise Rejection(429, f"This API key is limited to {rate:g} requests a second.", wait)
        self._buckets[caller] = saved - 1, now

    def _opened(self, name: str, caller: str) -> Served | None:
        served = self._routes.endpoints.get(name)
        return served if served and (caller in served.route.key_digests or caller == self._site) else None

    def _is_known(self, caller: str) -> bool:
        return caller == self._site or caller in self._routes.by_key
