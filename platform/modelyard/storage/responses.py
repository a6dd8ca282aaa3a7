"""Sending files to a browser or a client, without holding them in memory."""

import unicodedata
from collections.abc import AsyncIterator, Generator, Iterable
from typing import IO

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from modelyard.storage import files

Blocks = Generator[bytes, None, None]

_BLOCK = 2**20
_LONGEST_NAME = 200


def download(
    request: HttpRequest,
    blocks: Blocks,
    filename: str,
    content_type: str = "application/octet-stream",
    size: int | None = None,
) -> StreamingHttpResponse:
    """`blocks` runs after the view has returned, in any thread, and must make no query."""
    # Under ASGI, Django would gather a plain iterator whole before it sent any of it.
    content = _in_threads(blocks) if isinstance(request, ASGIRequest) else blocks
    response = StreamingHttpResponse(content, content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, safe_name(filename)) or "attachment"
    if size is not None:
        response["Content-Length"] = size
    return response


def stored_blocks(keys: Iterable[str]) -> Blocks:
    for key in keys:
        with files.reading(key) as stored:
            yield from iter(lambda: stored.read(_BLOCK), b"")


def file_blocks(file: IO[bytes]) -> Blocks:
    """Closes the file at the end."""
    with file:
        yield from iter(lambda: file.read(_BLOCK), b"")


def safe_name(name: str) -> str:
    """Without folders, control characters, or the marks that make a name read backwards."""
    kept = "".join("_" if each in '/\\:*?"<>|' or unicodedata.category(each)[0] == "C" else each for each in name)
    return kept.strip(". ")[-_LONGEST_NAME:] or "download"


async def _in_threads(blocks: Blocks) -> AsyncIterator[bytes]:
    def following() -> bytes | None:
        return next(blocks, None)

    # If the client leaves, the generator is closed when the last reference to it goes.
    while (block := await sync_to_async(following, thread_sensitive=False)()) is not None:
        yield block
