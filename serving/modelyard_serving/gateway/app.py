"""The gateway as Granian loads it: HTTP and gRPC on one event loop."""

import asyncio
import gc
import sys
from collections.abc import Awaitable

from granian.rsgi import HTTPProtocol, Scope

from modelyard_serving.gateway import grpc_server, http
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.core import Gateway


class _Application:
    def __rsgi_init__(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.run_until_complete(self._start(GatewayConfig.from_environment()))
        # What was imported lives for good, and a collection that walked it would hold up every request.
        gc.freeze()
        gc.set_threshold(20_000)

    def __rsgi_del__(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.run_until_complete(self._grpc.stop(None))
        loop.run_until_complete(self._gateway.close())

    def __rsgi__(self, scope: Scope, protocol: HTTPProtocol) -> Awaitable[None]:
        return http.handle(self._gateway, scope, protocol)

    async def _start(self, config: GatewayConfig) -> None:
        self._gateway = Gateway(config)
        try:
            self._grpc = await grpc_server.start(self._gateway, config.host, config.grpc_port)
        except RuntimeError as error:
            sys.exit(str(error))


application = _Application()
