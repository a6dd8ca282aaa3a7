"""The gateway's copy of the routing table. The last one is kept on disk, for when the web app is down."""

import asyncio
import logging
import math
import time
from typing import NoReturn

import httpx

from modelyard.private_files import write_private
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.table import ROUTES_PATH, RoutingTable

logger = logging.getLogger(__name__)

_INTERVAL = 1.0
_SHORTEST_INTERVAL = 0.1


class Routes:
    def __init__(self, config: GatewayConfig) -> None:
        self._file = config.routes_file
        self._web = httpx.AsyncClient(
            base_url=config.web_url, headers={"Authorization": f"Bearer {config.secret}"}, timeout=3, trust_env=False
        )
        self._fetching = asyncio.Lock()
        self._last_asked = -math.inf
        try:
            self.table = RoutingTable.model_validate_json(self._file.read_bytes())
        except (OSError, ValueError):
            self.table = RoutingTable()

    async def follow(self) -> NoReturn:
        while True:
            await self.refresh()
            await asyncio.sleep(_INTERVAL)

    async def refresh(self) -> None:
        """Returns once the web app has been asked, later than this call. Callers share one request."""
        called = time.monotonic()
        async with self._fetching:
            if self._last_asked >= called:
                return
            # Anyone can cause a refresh with a wrong key, so their rate is bounded.
            await asyncio.sleep(max(0.0, self._last_asked + _SHORTEST_INTERVAL - time.monotonic()))
            self._last_asked = time.monotonic()
            try:
                response = (await self._web.get(ROUTES_PATH)).raise_for_status()
                table = RoutingTable.model_validate_json(response.content)
            except (httpx.HTTPError, ValueError):
                return
            if table != self.table:
                self.table = table
                try:
                    await asyncio.to_thread(write_private, self._file, response.text)
                except OSError as error:
                    logger.warning("The routing table could not be saved: %s", error)
