"""The gateway's HTTP routes. Every error is `{"error": message}`."""

import json
import re

from modelyard.asgi_server import Receive, Scope, Send, header, send_json
from modelyard_serving.gateway.dispatch import Dispatcher, Rejection
from modelyard_serving.gateway.table import predict_path
from modelyard_serving.replica.protocol import MAX_BODY_BYTES, Encoding

_PREDICT = re.compile(predict_path("(?P<endpoint>[^/]+)"))
_HEADERS = {401: {b"www-authenticate": b"Bearer"}, 405: {b"allow": b"POST"}, 503: {b"retry-after": b"1"}}


async def handle(dispatcher: Dispatcher, scope: Scope, receive: Receive, send: Send) -> None:
    try:
        status, body = await _answer(dispatcher, scope, receive)
    except Rejection as rejection:
        status, body = rejection.status, json.dumps({"error": str(rejection)}).encode()
    except ConnectionAbortedError:
        return
    await send_json(send, status, body, _HEADERS.get(status))


async def _answer(dispatcher: Dispatcher, scope: Scope, receive: Receive) -> tuple[int, bytes]:
    if scope["path"] == "/healthz":
        return 200, b'{"status": "ok"}'
    match = _PREDICT.fullmatch(scope["path"])
    if match is None:
        raise Rejection(404, f"There is no such route. Predictions are at POST {predict_path('<name>')}.")
    if scope["method"] != "POST":
        raise Rejection(405, "Predictions are asked for with POST.")
    await dispatcher.authorise(match["endpoint"], header(scope, b"authorization"))
    encoding = Encoding.of(header(scope, b"content-type"))
    reply = await dispatcher.predict(match["endpoint"], encoding, await _body(receive))
    return reply.code, reply.body


async def _body(receive: Receive) -> bytes:
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionAbortedError
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise Rejection(413, f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MB. Send fewer rows.")
        if not message.get("more_body"):
            return bytes(body)
