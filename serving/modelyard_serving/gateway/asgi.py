"""The gateway as Granian loads it: HTTP and gRPC around one dispatcher, on one event loop."""

import asyncio
from functools import cache

from modelyard.asgi_server import Receive, Scope, Send
from modelyard_serving.gateway import grpc_health, http
from modelyard_serving.gateway.config import GatewayConfig
from modelyard_serving.gateway.dispatch import Dispatcher
from modelyard_serving.gateway.routes import Routes

_config = GatewayConfig.from_environment()


@cache
def _dispatcher() -> Dispatcher:
    return Dispatcher(Routes(_config), _config.secret)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await http.handle(_dispatcher(), scope, receive, send)
    elif scope["type"] == "lifespan":
        await _live(receive, send)


async def _live(receive: Receive, send: Send) -> None:
    await receive()
    try:
        grpc_server = await grpc_health.start(_dispatcher(), _config.host, _config.grpc_port)
    except RuntimeError as error:
        await send({"type": "lifespan.startup.failed", "message": str(error)})
        return
    following = asyncio.create_task(_dispatcher().routes.follow())
    await send({"type": "lifespan.startup.complete"})
    await receive()
    following.cancel()
    await grpc_server.stop(None)
    await send({"type": "lifespan.shutdown.complete"})
