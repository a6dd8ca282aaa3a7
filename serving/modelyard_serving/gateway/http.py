"""The gateway's HTTP routes. In all three protocols an error is `{"error": message}`."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version as package_version

import orjson
from granian.rsgi import Headers, HTTPProtocol, Scope

from modelyard_serving.gateway import bodies, metrics
from modelyard_serving.gateway.admission import Hold
from modelyard_serving.gateway.core import EXTENSIONS, Gateway
from modelyard_serving.gateway.dispatch import Reply, Request
from modelyard_serving.gateway.rejection import Rejection
from modelyard_serving.replica.frames import WITHDRAWN, Call

JSON_LENGTH = "inference-header-content-length"

_JSON = ("content-type", "application/json")
_FILE_TYPES = (
    "text/csv",
    "text/tab-separated-values",
    "application/gzip",
    "application/jsonl",
    "application/vnd.apache.parquet",
    "application/vnd.ms-excel",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/x-ndjson",
    "application/zip",
)

Response = tuple[int, list[tuple[str, str]], bytes]


@dataclass(slots=True)
class _Asked:
    gateway: Gateway
    name: str
    version: str
    headers: Headers
    protocol: HTTPProtocol

    @property
    def caller(self) -> str:
        return self.gateway.keys.caller(self.headers.get("authorization", ""))


Handler = Callable[[_Asked], Awaitable[Response]]


async def handle(gateway: Gateway, scope: Scope, protocol: HTTPProtocol) -> None:
    headers = scope.headers
    try:
        method, handler, name, version = _route(scope.path)
        if scope.method != method and (scope.method, method) != ("HEAD", "GET"):
            status, fields, body = _json({"error": f"This route takes {method}."}, 405)
            fields.append(("allow", method))
        else:
            status, fields, body = await handler(_Asked(gateway, name, version, headers, protocol))
    except Rejection as rejection:
        status, fields, body = _json({"error": str(rejection)}, rejection.status)
        if status == 401:
            fields.append(("www-authenticate", "Bearer"))
        elif status in (429, 503):
            fields.append(("retry-after", str(rejection.retry_after)))
    if status != 200:
        await bodies.discard(headers, protocol)
    protocol.response_bytes(status, fields, body)


def _json(content: object, status: int = 200) -> Response:
    return status, [_JSON], orjson.dumps(content)


def _response(reply: Reply) -> Response:
    version = ("modelyard-version", str(reply.version))
    if reply.json_length:
        binary = [("content-type", "application/octet-stream"), (JSON_LENGTH, str(reply.json_length)), version]
        return 200, binary, reply.body
    return 200, [_JSON, version], reply.body


def _predicting(call_of: Callable[[Headers], Call]) -> Handler:
    async def predict(asked: _Asked) -> Response:
        async def read(hold: Hold) -> Request:
            body = await bodies.read(asked.headers, asked.protocol, hold, asked.gateway.patience)
            return Request(call_of(asked.headers), body, _json_length(asked.headers.get(JSON_LENGTH), body))

        task = asked.gateway.hangups.watch(asked.protocol)
        try:
            return _response(await asked.gateway.predict(asked.name, asked.version, asked.caller, read))
        except asyncio.CancelledError:
            return _json({"error": "The caller hung up."}, WITHDRAWN)
        finally:
            asked.gateway.hangups.forget(task)

    return predict


def _plain_call(headers: Headers) -> Call:
    """`curl -d` calls every body a form, so whatever is not declared as a file is taken for JSON."""
    content_type = headers.get("content-type", "").lower()
    if content_type.startswith("image/"):
        return Call.IMAGE
    return Call.FILE if content_type.startswith(_FILE_TYPES) else Call.ROWS


def _json_length(header: str | None, body: bytes) -> int:
    if header is None:
        return 0
    if not re.fullmatch(r"[0-9]{1,10}", header) or int(header) > len(body):
        raise Rejection(400, f"Inference-Header-Content-Length must be a number up to the body's {len(body)} bytes.")
    return int(header)


def _describing(call: Call) -> Handler:
    async def describe(asked: _Asked) -> Response:
        return _response(await asked.gateway.describe(asked.name, asked.version, asked.caller, Request(call)))

    return describe


def _saying(content: object) -> Handler:
    async def say(_: _Asked) -> Response:
        return _json(content)

    return say


async def _model_ready(asked: _Asked) -> Response:
    served = await asked.gateway.keys.open(asked.name, asked.caller)
    ready = served.is_ready(served.version_named(asked.version))
    # The protocol says "not ready" with a 4xx.
    return _json({"name": served.name, "ready": ready}, 200 if ready else 400)


async def _tensorflow_status(asked: _Asked) -> Response:
    served = await asked.gateway.keys.open(asked.name, asked.caller)
    named, states = served.version_named(asked.version), []
    for version in served.versions[::-1] if named is None else [named]:
        state, code, message = "AVAILABLE" if served.is_ready(version) else "LOADING", "OK", ""
        if state == "LOADING" and served.route.down:
            state, code, message = "END", "UNAVAILABLE", f'The endpoint "{served.name}" {served.route.down}'
        status = {"error_code": code, "error_message": message}
        states.append({"version": str(version), "state": state, "status": status})
    return _json({"model_version_status": states})


async def _metrics(asked: _Asked) -> Response:
    endpoints = await asked.gateway.keys.all_opened(asked.caller)
    return 200, [("content-type", metrics.CONTENT_TYPE)], metrics.exposition(endpoints)


_NAME = "(?P<name>[^/:]+)"
_PLAIN = f"/endpoints/{_NAME}(?:/versions/(?P<version>[^/]+))?"
_V2 = f"/v2/models/{_NAME}(?:/versions/(?P<version>[^/]+))?"
_TENSORFLOW = f"/v1/models/{_NAME}(?:/(?:versions|labels)/(?P<version>[^/:]+))?"
_SERVER = {"name": "modelyard", "version": package_version("modelyard"), "extensions": EXTENSIONS}
_ROUTES: list[tuple[str, str, Handler]] = [
    ("POST", f"{_PLAIN}/predict", _predicting(_plain_call)),
    ("GET", rf"{_PLAIN}/openapi\.json", _describing(Call.OPENAPI)),
    ("POST", f"{_V2}/infer", _predicting(lambda _: Call.V2_INFER)),
    ("GET", f"{_V2}/ready", _model_ready),
    ("GET", f"{_V2}/config", _describing(Call.V2_CONFIG)),
    ("GET", _V2, _describing(Call.V2_METADATA)),
    ("GET", "/v2/?", _saying(_SERVER)),
    ("GET", "/v2/health/live", _saying({"live": True})),
    ("GET", "/v2/health/ready", _saying({"ready": True})),
    ("POST", f"{_TENSORFLOW}:predict", _predicting(lambda _: Call.TF_PREDICT)),
    ("GET", f"{_TENSORFLOW}/metadata", _describing(Call.TF_METADATA)),
    ("GET", _TENSORFLOW, _tensorflow_status),
    ("GET", "/healthz", _saying({"status": "ok"})),
    ("GET", "/metrics", _metrics),
]


@lru_cache(maxsize=1024)
def _route(path: str) -> tuple[str, Handler, str, str]:
    """The method, the handler, and the endpoint and version that the path names."""
    for method, pattern, handler in _ROUTES if len(path) < 500 else ():
        if match := re.fullmatch(pattern, path):
            named = match.groupdict("")
            return method, handler, named.get("name", ""), named.get("version", "")
    raise Rejection(
        404,
        "There is no such route. Predictions are at POST /endpoints/<name>/predict, /v2/models/<name>/infer "
        "and /v1/models/<name>:predict.",
    )
