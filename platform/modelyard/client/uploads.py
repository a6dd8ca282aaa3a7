"""Sending a payload in chunks. It rides out a restart of the site, and a later call goes on where this one stopped."""

import time
import zlib
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from modelyard.client.api import Api, Json
from modelyard.client.errors import Unreachable
from modelyard.client.payloads import Payload

_AT_ONCE = 3
_OUTAGE_PATIENCE = 120.0


def send(api: Api, home: str, payload: Payload, on_sent: Callable[[int], None]) -> Json:
    """Gives the upload once all of it has arrived. `on_sent` gets the bytes that have so far."""
    upload = api.post(f"{home}/uploads", filename=payload.filename, size=payload.size, fingerprint=payload.fingerprint)
    arrived = {chunk["index"]: chunk["crc32"] for chunk in upload["chunks"]}
    leaving = Event()

    def put(index: int, data: bytes) -> int:
        # What the site has is compared, not trusted: a file can change and keep its size and its time.
        if arrived.get(index) != (crc32 := zlib.crc32(data)):
            path = f"/uploads/{upload['id']}/chunks/{index}"
            patiently(lambda: api.request("PUT", path, params={"crc32": crc32}, content=data), leaving)
        return len(data)

    under_way: deque[Future[int]] = deque()
    sent = 0
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            for index, data in enumerate(payload.chunks(upload["chunk_size"])):
                under_way.append(pool.submit(put, index, data))
                if len(under_way) >= _AT_ONCE:
                    on_sent(sent := sent + under_way.popleft().result())
            while under_way:
                on_sent(sent := sent + under_way.popleft().result())
        finally:
            leaving.set()
    return upload


def patiently(request: Callable[[], Json], leaving: Event | None = None) -> Json:
    """Repeats a request, which must be harmless to repeat, while the site is away."""
    deadline, leaving = time.monotonic() + _OUTAGE_PATIENCE, leaving or Event()
    while True:
        try:
            return request()
        except Unreachable:
            if time.monotonic() > deadline or leaving.wait(1):
                raise
