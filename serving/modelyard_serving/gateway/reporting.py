"""Sends the web app the demand and the measurements. No request waits for either."""

import asyncio
import contextlib
import logging
import time
import uuid
from collections import deque
from datetime import UTC, datetime
from typing import NoReturn

import httpx

from modelyard_serving.gateway.dispatch import ask_for_stats
from modelyard_serving.gateway.reports import (
    DEMAND_PATH,
    MEASUREMENTS_PATH,
    Demand,
    EndpointDemand,
    Measurements,
    VersionMeasurement,
)
from modelyard_serving.gateway.routes import Routes
from modelyard_serving.gateway.served import Served

logger = logging.getLogger(__name__)

DEMAND_EVERY = 1.0
MEASUREMENTS_EVERY = 5
_SHORTEST_INTERVAL = 0.05
_MOST_KEPT_BYTES = 32 * 2**20
# With more, a report could pass the web app's limit on a body.
_MOST_STATS = 64
_WAIT_FOR_STATS = 2.0


class Reporter:
    def __init__(self, routes: Routes, web: httpx.AsyncClient, urgent: asyncio.Event) -> None:
        self._routes, self._web, self._urgent = routes, web, urgent
        self._demand_since = time.monotonic()
        self._undelivered = deque[str]()

    async def report_demand(self) -> NoReturn:
        while True:
            await asyncio.sleep(_SHORTEST_INTERVAL)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(DEMAND_EVERY - _SHORTEST_INTERVAL):
                    await self._urgent.wait()
            self._urgent.clear()
            demand = self._take_demand()
            if self._routes.endpoints:
                await self._post(DEMAND_PATH, demand.model_dump_json())

    async def report_measurements(self) -> NoReturn:
        """Periods end on the clock's multiples of their length, so that each falls in one step of a chart."""
        while True:
            start = (time.time() + _SHORTEST_INTERVAL) // MEASUREMENTS_EVERY * MEASUREMENTS_EVERY
            await asyncio.sleep(start + MEASUREMENTS_EVERY - time.time())
            await self._send_measurements(datetime.fromtimestamp(start, UTC))

    async def _send_measurements(self, start: datetime) -> None:
        endpoints = [served for served in self._routes.endpoints.values() if served.route.id]
        for report in await asyncio.gather(*(_measure(served, start) for served in endpoints)):
            if report:
                self._undelivered.append(report.model_dump_json())
        kept = sum(map(len, self._undelivered))
        while kept > _MOST_KEPT_BYTES:
            kept -= len(self._undelivered.popleft())
        while self._undelivered and await self._post(MEASUREMENTS_PATH, self._undelivered[0]):
            self._undelivered.popleft()

    def _take_demand(self) -> Demand:
        now = time.monotonic()
        seconds, self._demand_since = now - self._demand_since, now
        demand = Demand(seconds=seconds, attempts=[], endpoints=[])
        for served in self._routes.endpoints.values():
            demand.attempts += served.attempts_in_use()
            versions = [taken for number, load in served.loads.items() if (taken := load.take(number, now, seconds))]
            if versions:
                asked = EndpointDemand(endpoint_id=served.route.id, waiting=served.waiting, versions=versions)
                demand.endpoints.append(asked)
        return demand

    async def _post(self, path: str, body: str) -> bool:
        """False if it is worth sending again."""
        try:
            response = await self._web.post(path, content=body, headers={"Content-Type": "application/json"})
        except httpx.HTTPError:
            return False
        if response.is_client_error:
            logger.warning("The web app refused a report to %s with status %d.", path, response.status_code)
        return not response.is_server_error


async def _measure(served: Served, start: datetime) -> Measurements | None:
    versions: dict[int, list[VersionMeasurement]] = {}
    for (number, shadow), traffic in sorted(served.traffic.items()):
        if measurement := traffic.take(served.route.id, number, shadow):
            versions.setdefault(number, []).append(measurement)
    captures, served.captures = served.captures, []
    for number, stats in await _replica_stats(served, list(versions)):
        if number not in versions:
            trial = served.route.candidate
            is_shadow = trial is not None and trial.shadow and trial.version == number
            versions[number] = [VersionMeasurement(endpoint_id=served.route.id, version=number, shadow=is_shadow)]
        versions[number][0].replica_stats.append(stats)
    if not versions:
        return None
    measured = [measurement for group in versions.values() for measurement in group]
    return Measurements(id=uuid.uuid4().hex, at=start, versions=measured, captures=captures)


async def _replica_stats(served: Served, versions: list[int]) -> list[tuple[int, str]]:
    """A replica forgets what it has told, so the answer of one that is busy is kept for a later report."""
    asked = served.asked_for_stats
    for link in (link for number in versions for link in served.links_of(number)):
        if link not in asked and len(asked) < _MOST_STATS:
            asked[link] = asyncio.create_task(ask_for_stats(link))
    if asked:
        await asyncio.wait(asked.values(), timeout=_WAIT_FOR_STATS)
    answered = [link for link, task in asked.items() if task.done()]
    return [(link.target.version, stats) for link in answered if (stats := asked.pop(link).result())]
