"""The gateway's copy of the routing table. The last one is kept on disk, for when the web app is down."""

import asyncio
import contextlib
import logging
import math
import time
from pathlib import Path
from typing import NoReturn

import httpx

from modelyard.private_files import write_private
from modelyard_serving.gateway.served import Served
from modelyard_serving.gateway.table import ROUTES_PATH, RoutingTable

logger = logging.getLogger(__name__)

_INTERVAL = 1.0
_SHORTEST_INTERVAL = 0.1


class Routes:
    """With no web app, the table in the file is final."""

    def __init__(self, file: Path, web: httpx.AsyncClient | None) -> None:
        self.endpoints: dict[str, Served] = {}
        self.by_key: dict[str, Served] = {}
        self._file, self._web = file, web
        self._fetching = asyncio.Lock()
        self._wanted = asyncio.Event()
        self._last_asked = -math.inf
        self._text = b""
        with contextlib.suppress(OSError, ValueError):
            self.adopt(RoutingTable.model_validate_json(file.read_bytes()))

    def adopt(self, table: RoutingTable) -> None:
        for name, served in list(self.endpoints.items()):
            # The name of an endpoint that was deleted may pass to another team's.
            if name not in table.routes or served.route.id not in ("", table.routes[name].id):
                self.endpoints.pop(name).remove()
        for name, route in table.routes.items():
            if name not in self.endpoints:
                self.endpoints[name] = Served(name, route)
            elif route != self.endpoints[name].route:
                self.endpoints[name].follow(route)
        self.by_key = {key: served for served in self.endpoints.values() for key in served.route.key_digests}

    async def follow(self) -> NoReturn:
        while True:
            self._wanted.clear()
            await self.refresh()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_INTERVAL):
                    await self._wanted.wait()

    def hurry(self) -> None:
        """Has the web app asked soon, and does not wait for it."""
        self._wanted.set()

    async def refresh(self) -> None:
        """Returns once the web app has been asked, later than this call. Callers share one request."""
        if self._web is not None:
            # One who hangs up must not cancel what the others wait for.
            await asyncio.shield(self._refresh(self._web, time.monotonic()))

    async def _refresh(self, web: httpx.AsyncClient, called: float) -> None:
        async with self._fetching:
            if self._last_asked >= called:
                return
            # Anyone can cause a refresh with a wrong key, so their rate is bounded.
            await asyncio.sleep(max(0.0, self._last_asked + _SHORTEST_INTERVAL - time.monotonic()))
            self._last_asked = time.monotonic()
            try:
                response = (await web.get(ROUTES_PATH)).raise_for_status()
                if response.content == self._text:
                    return
                table = RoutingTable.model_validate_json(response.content)
            except (httpx.HTTPError, ValueError):
                return
            self._text = response.content
            self.adopt(table)
            try:
                await asyncio.to_thread(write_private, self._file, response.text)
            except OSError as error:
                logger.warning("The routing table could not be saved: %s", error)
