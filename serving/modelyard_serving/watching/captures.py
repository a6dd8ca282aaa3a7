"""The requests that a gateway has sampled, of which only the newest are kept."""

import base64
import codecs
import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from modelyard.storage.responses import Blocks
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.gateway.reports import MAX_CAPTURED_BYTES, CapturedCall
from modelyard_serving.watching.models import Capture

MOST_CAPTURES = 1000
MOST_BYTES = 16 * 2**20
KEPT_FOR = timedelta(days=7)


def add(endpoint: Endpoint, calls: Sequence[CapturedCall]) -> None:
    """The caller holds the endpoint's lock."""
    Capture.objects.bulk_create(_row(endpoint, call) for call in calls)
    total, surplus = 0, []
    for place, (id, size) in enumerate(endpoint.captures.values_list("pk", "stored_bytes")):
        total += size
        if place >= MOST_CAPTURES or total > MOST_BYTES:
            surplus.append(id)
    Capture.objects.filter(pk__in=surplus).delete()


def clear(endpoint: Endpoint) -> None:
    endpoint.captures.all().delete()


def prune(now: datetime) -> None:
    Capture.objects.filter(at__lt=now - KEPT_FOR).delete()


def whole(capture: Capture) -> dict[str, Any]:
    """A `CaptureDetail`."""
    plain = ("id", "version", "at", "protocol", "status", "seconds", "request_size", "reply_size")
    return {name: getattr(capture, name) for name in plain} | {
        "request": _body(bytes(capture.request), capture.request_size),
        "reply": _body(bytes(capture.reply), capture.reply_size),
    }


def json_lines(rows: QuerySet[Capture]) -> Blocks:
    """Oldest first. The query is made now, since a response's blocks may make none."""
    captures = list(rows.reverse())
    return (json.dumps(whole(one) | {"at": one.at.isoformat()}).encode() + b"\n" for one in captures)


def _row(endpoint: Endpoint, call: CapturedCall) -> Capture:
    request, reply = call.request[:MAX_CAPTURED_BYTES], call.reply[:MAX_CAPTURED_BYTES]
    facts = call.model_dump(include={"version", "at", "protocol", "status", "seconds", "request_size", "reply_size"})
    return Capture(endpoint=endpoint, request=request, reply=reply, stored_bytes=len(request) + len(reply), **facts)


def _body(content: bytes, size: int) -> dict[str, Any]:
    is_cut = len(content) < size
    try:
        # A cut may fall inside a character, which is then left out.
        text = codecs.getincrementaldecoder("utf-8")().decode(content, final=not is_cut)
    except UnicodeDecodeError:
        text = None
    if text is None or min(content.translate(None, b"\t\n\r"), default=32) < 32:
        return {"encoding": "base64", "content": base64.b64encode(content).decode(), "is_cut": is_cut}
    return {"encoding": "text", "content": text, "is_cut": is_cut}
