"""The gateway's gRPC port: the Open Inference Protocol, and gRPC's standard health check.

Tensors pass through as the bytes they came in. Every method takes its request as a stream, which is the same on the
wire, so that a key is checked before a message is read.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.metadata import version as package_version
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health_pb2

from modelyard_serving.gateway.admission import Hold
from modelyard_serving.gateway.core import EXTENSIONS, Gateway
from modelyard_serving.gateway.dispatch import Reply, Request
from modelyard_serving.gateway.rejection import Rejection
from modelyard_serving.gateway.table import MAX_BODY_BYTES
from modelyard_serving.protocols import grpc_messages as messages
from modelyard_serving.replica.frames import Call

_CODES = {
    401: grpc.StatusCode.UNAUTHENTICATED,
    404: grpc.StatusCode.NOT_FOUND,
    408: grpc.StatusCode.DEADLINE_EXCEEDED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    502: grpc.StatusCode.UNAVAILABLE,
    503: grpc.StatusCode.UNAVAILABLE,
    504: grpc.StatusCode.DEADLINE_EXCEEDED,
}
_MOST_CALLS = 8192
# A message's size is known only once it is in memory, so each key has few arriving at a time.
_MOST_ARRIVING = 8
_SEND_WITHIN = 60.0
# A client drops a status whose message, escaped, is over 8 KB.
_MOST_MESSAGE_BYTES = 2000
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_BODY_BYTES),
    # With the probe, every call may send megabytes before it is read. Without, the window opens when it is.
    ("grpc.http2.bdp_probe", 0),
]
_Health = health_pb2.HealthCheckResponse

Context = grpc.aio.ServicerContext[bytes, bytes]
Method = Callable[[Context], Awaitable[bytes]]


class _Service:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._arriving: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_MOST_ARRIVING))

    async def check(self, context: Context) -> bytes:
        """Of the gateway for the empty name, and of an endpoint for holders of its key."""
        name, ready = _parse(health_pb2.HealthCheckRequest, await self._read(context, "")).service, True
        if name:
            ready = (await self._gateway.keys.open(name, self._caller(context))).is_ready()
        return _Health(status=_Health.SERVING if ready else _Health.NOT_SERVING).SerializeToString()

    async def model_ready(self, context: Context) -> bytes:
        caller, address, _ = await self._about_a_model(context)
        served = await self._gateway.keys.open(address.name, caller)
        return _wire(messages.ModelReadyResponse(ready=served.is_ready(served.version_named(address.version))))

    def describing(self, call: Call) -> Method:
        async def describe(context: Context) -> bytes:
            caller, address, _ = await self._about_a_model(context)
            return (await self._gateway.describe(address.name, address.version, caller, Request(call))).body

        return describe

    async def infer(self, context: Context) -> bytes:
        return (await self._predict(*await self._about_a_model(context))).body

    async def stream_infer(self, requests: AsyncIterator[bytes], context: Context) -> AsyncIterator[bytes]:
        """Answers in order. A request that fails does not end the stream."""
        try:
            caller = await self._known_caller(context)
        except Rejection as rejection:
            await _abort(context, rejection)
        async for body in requests:
            answers = [await self._streamed(caller, body)]
            # An idle stream keeps neither its last request nor its last answer.
            del body
            yield answers.pop()

    async def _streamed(self, caller: str, body: bytes) -> bytes:
        answer = messages.ModelStreamInferResponse()
        try:
            reply = await self._predict(caller, _parse(messages.ModelAddress, body), body)
            answer.infer_response.ParseFromString(reply.body)
        except Rejection as rejection:
            answer.error_message = str(rejection)
        return _wire(answer)

    async def _predict(self, caller: str, address: Any, body: bytes) -> Reply:
        async def read(hold: Hold) -> Request:
            hold.fit(len(body))
            return Request(Call.GRPC_INFER, body)

        return await self._gateway.predict(address.name, address.version, caller, read)

    async def _about_a_model(self, context: Context) -> tuple[str, Any, bytes]:
        caller = await self._known_caller(context)
        body = await self._read(context, caller)
        return caller, _parse(messages.ModelAddress, body), body

    def _caller(self, context: Context) -> str:
        metadata: Any = context.invocation_metadata() or ()
        return self._gateway.keys.caller(dict(metadata).get("authorization", ""))

    async def _known_caller(self, context: Context) -> str:
        caller = self._caller(context)
        await self._gateway.keys.all_opened(caller)
        return caller

    async def _read(self, context: Context, caller: str) -> bytes:
        try:
            async with asyncio.timeout(_SEND_WITHIN), self._arriving[caller]:
                body = await context.read()
        except TimeoutError:
            raise Rejection(408, "The request took too long to arrive.") from None
        if not isinstance(body, bytes):
            raise Rejection(400, "The call has no request.")
        return body


def _parse(kind: Any, body: bytes) -> Any:
    try:
        return kind.FromString(body)
    except DecodeError:
        raise Rejection(400, "The request is not a message of this method.") from None


def _wire(message: Any) -> bytes:
    return bytes(message.SerializeToString())


def _saying(message: Any) -> Method:
    async def say(_: Context) -> bytes:
        return _wire(message)

    return say


async def _abort(context: Context, rejection: Rejection) -> None:
    other = grpc.StatusCode.INVALID_ARGUMENT if rejection.status < 500 else grpc.StatusCode.INTERNAL
    message = str(rejection).encode()[:_MOST_MESSAGE_BYTES].decode(errors="ignore")
    trailers = (("retry-after", str(rejection.retry_after)),) if rejection.status in (429, 503) else ()
    # gRPC keeps its own exception in a cycle. That leads to this one, whose frames hold the request's body.
    rejection.__traceback__ = rejection.__context__ = None
    await context.abort(_CODES.get(rejection.status, other), message, trailers)


def _handler(method: Method) -> Any:
    async def answer(_: AsyncIterator[bytes], context: Context) -> bytes | None:
        try:
            return await method(context)
        except Rejection as rejection:
            await _abort(context, rejection)
            return None

    return grpc.stream_unary_rpc_method_handler(answer)


async def start(gateway: Gateway, host: str, port: int) -> grpc.aio.Server:
    """Raises RuntimeError if the port cannot be bound."""
    server, service = grpc.aio.server(options=_OPTIONS, maximum_concurrent_rpcs=_MOST_CALLS), _Service(gateway)
    about = messages.ServerMetadataResponse(
        name="modelyard", version=package_version("modelyard"), extensions=EXTENSIONS
    )
    methods = {
        "ServerLive": _saying(messages.ServerLiveResponse(live=True)),
        "ServerReady": _saying(messages.ServerReadyResponse(ready=True)),
        "ServerMetadata": _saying(about),
        "ModelReady": service.model_ready,
        "ModelMetadata": service.describing(Call.GRPC_METADATA),
        "ModelConfig": service.describing(Call.GRPC_CONFIG),
        "ModelInfer": service.infer,
    }
    inference = {name: _handler(method) for name, method in methods.items()}
    inference["ModelStreamInfer"] = grpc.stream_stream_rpc_method_handler(service.stream_infer)
    server.add_generic_rpc_handlers(
        [
            grpc.method_handlers_generic_handler(messages.SERVICE, inference),
            grpc.method_handlers_generic_handler("grpc.health.v1.Health", {"Check": _handler(service.check)}),
        ]
    )
    server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    await server.start()
    return server
