import gc
import json
import warnings
from collections.abc import Mapping
from typing import Any, cast

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.urls import get_resolver
from django.utils.module_loading import import_string

from modelyard.asgi_server import Application, Receive, Scope, Send, header, send_json
from modelyard.site.environment import setup_django
from modelyard.site.sqlite3.base import keep_spares

# WhiteNoise reads files synchronously, which Django remarks on for each one; they are small.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

setup_django()
keep_spares(4)
_django = cast(Application, ASGIHandler())
get_resolver().check()  # Imports every view now, so that a healthy site is also a quick one.
import_string("modelyard.datasets.upkeep.start")()
gc.freeze()  # Or each full collection would stall some request while it searched every module.


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    """Django stores a whole body before it looks at a request, so the limit on its size has to come first."""
    declared = header(scope, b"content-length")
    size, received = int(declared) if declared.isdecimal() else 0, 0

    async def receive_within_limit() -> Mapping[str, Any]:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        return message if received <= settings.MAX_BODY_BYTES else {"type": "http.disconnect"}

    if size <= settings.MAX_BODY_BYTES:
        await _django(scope, receive_within_limit, send)
    if max(size, received) > settings.MAX_BODY_BYTES:
        limit = f"{settings.MAX_BODY_BYTES / 2**20:g} MB"
        detail = f"The upload is over this site's limit of {limit}. Its admin can raise MODELYARD_MAX_UPLOAD_MB."
        await send_json(send, 413, json.dumps({"detail": detail}).encode())
