"""The parts that HTTP and gRPC share, and the order in which a prediction passes them."""

import asyncio
from collections.abc import Awaitable, Callable

import httpx

from modelyard_serving.gateway.admission import Hold, Room
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.dispatch import Dispatcher, Reply, Request
from modelyard_serving.gateway.hangups import Hangups
from modelyard_serving.gateway.keys import Keys
from modelyard_serving.gateway.patience import Patience
from modelyard_serving.gateway.rejection import Rejection
from modelyard_serving.gateway.reporting import Reporter
from modelyard_serving.gateway.routes import Routes

EXTENSIONS = ("binary_tensor_data", "classification", "model_configuration")


class Gateway:
    """Made on the loop that will run it."""

    def __init__(self, config: GatewayConfig) -> None:
        web = None
        if config.web_url:
            headers = {"Authorization": f"Bearer {config.secret}"}
            web = httpx.AsyncClient(base_url=config.web_url, headers=headers, timeout=3, trust_env=False)
        urgent = asyncio.Event()
        self.routes = Routes(config.routes_file, web)
        self.keys = Keys(self.routes, config.secret, required=config.keys_required)
        self.patience, self.hangups = Patience(), Hangups()
        self._dispatcher = Dispatcher(self.routes, urgent.set)
        self._room = Room()
        self._reporter = Reporter(self.routes, web, urgent) if web else None
        self._tasks: list[asyncio.Task[None]] = []
        if self._reporter:
            loops = (self.routes.follow(), self._reporter.report_demand(), self._reporter.report_measurements())
            self._tasks = [asyncio.create_task(loop) for loop in loops]

    def stop_waiting(self) -> None:
        """From now on a request that finds no replica is refused."""
        self._dispatcher.is_stopping = True

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def predict(self, name: str, version: str, caller: str, read: Callable[[Hold], Awaitable[Request]]) -> Reply:
        """The body is read only once the request has a key and a place in the queue."""
        served = await self.keys.open(name, caller)
        try:
            number = served.version_named(version)
            self.keys.spend(served, caller)
            with Hold(self._room, served) as hold:
                reply = await self._dispatcher.predict(served, number, await read(hold))
        except Rejection as rejection:
            served.traffic[served.route.version, False].count(rejection.status)
            raise
        return _successful(reply)

    async def describe(self, name: str, version: str, caller: str, request: Request) -> Reply:
        served = await self.keys.open(name, caller)
        with Hold(self._room, served):
            return _successful(await self._dispatcher.describe(served, served.version_named(version), request))


def _successful(reply: Reply) -> Reply:
    if reply.status != 200:
        raise Rejection(reply.status, reply.message)
    return reply
