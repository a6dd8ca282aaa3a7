"""The gateway as Granian loads it: HTTP and gRPC on one event loop."""

import asyncio
import gc
import signal
import sys
from collections.abc import Awaitable, Callable
from types import FrameType

from granian.rsgi import HTTPProtocol, Scope

from modelyard_serving.gateway import grpc_server, http
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.core import Gateway


class _Application:
    def __rsgi_init__(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.run_until_complete(self._start(GatewayConfig.from_environment()))
        _also_on_sigterm(loop, self._stop)
        # What was imported lives for good, and a collection that walked it would hold up every request.
        gc.freeze()
        gc.set_threshold(20_000)

    def __rsgi_del__(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.run_until_complete(self._grpc.stop(self._stop_seconds))
        loop.run_until_complete(self._gateway.close())

    def __rsgi__(self, scope: Scope, protocol: HTTPProtocol) -> Awaitable[None]:
        return http.handle(self._gateway, scope, protocol)

    async def _start(self, config: GatewayConfig) -> None:
        self._gateway, self._stop_seconds = Gateway(config), config.stop_seconds
        try:
            self._grpc = await grpc_server.start(self._gateway, config.host, config.grpc_port)
        except RuntimeError as error:
            sys.exit(str(error))

    def _stop(self) -> None:
        """Both ports take no more calls, and finish those that a replica can answer."""
        self._gateway.stop_waiting()
        self._grpc_stopped = asyncio.ensure_future(self._grpc.stop(self._stop_seconds))


def _also_on_sigterm(loop: asyncio.AbstractEventLoop, callback: Callable[[], None]) -> None:
    """Granian has the loop's one handler, and tells an application only once its requests are over."""

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        if callable(granians):
            granians(number, frame)

    granians = signal.signal(signal.SIGTERM, handle)


application = _Application()
