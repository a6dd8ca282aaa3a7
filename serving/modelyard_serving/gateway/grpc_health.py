"""gRPC's standard health check: of the gateway for the empty name, and of an endpoint for holders of its key."""

from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from modelyard_serving.gateway.dispatch import Dispatcher, Rejection

_CODES = {401: grpc.StatusCode.UNAUTHENTICATED, 404: grpc.StatusCode.NOT_FOUND}
_Response = health_pb2.HealthCheckResponse


class _Health(health_pb2_grpc.HealthServicer):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    async def Check(self, request: health_pb2.HealthCheckRequest, context: Any) -> _Response:
        if not request.service:
            return _Response(status=_Response.SERVING)
        authorization = dict(context.invocation_metadata()).get("authorization", "")
        try:
            route = await self._dispatcher.authorise(request.service, authorization)
        except Rejection as rejection:
            await context.abort(_CODES[rejection.status], str(rejection))
        return _Response(status=_Response.SERVING if route.targets else _Response.NOT_SERVING)


async def start(dispatcher: Dispatcher, host: str, port: int) -> grpc.aio.Server:
    """Raises RuntimeError if the port cannot be bound."""
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    health_pb2_grpc.add_HealthServicer_to_server(_Health(dispatcher), server)
    server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    await server.start()
    return server
