"""Sending a user's file to whoever asks for it."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from modelyard.storage import files

_PIECE = 2**20


def headers(filename: str, size: int) -> dict[str, str]:
    """Never a type that a browser would show, since a user's page would run with the site's origin."""
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": content_disposition_header(True, filename) or "attachment",
        "Content-Length": str(size),
    }


def stored(request: HttpRequest, key: str, filename: str, size: int) -> StreamingHttpResponse:
    # Under ASGI, Django reads an ordinary iterator into memory whole before it sends anything.
    pieces = _pieces_async(key) if isinstance(request, ASGIRequest) else _pieces(key)
    return StreamingHttpResponse(pieces, headers=headers(filename, size))


def _pieces(key: str) -> Iterator[bytes]:
    with files.reading(key) as content:
        while piece := content.read(_PIECE):
            yield piece


async def _pieces_async(key: str) -> AsyncIterator[bytes]:
    pieces = _pieces(key)
    while piece := await sync_to_async(lambda: next(pieces, b""), thread_sensitive=False)():
        yield piece
