"""The frames in which the gateway talks to a replica.

One connection carries many requests at once: a reply has the id of its request. The body is the caller's own, unparsed,
so the gateway does no work for each row.
"""

import struct
from enum import IntEnum

_HEADER = struct.Struct("!QHII")

# A status by which a replica that is stopping declines a request, which the gateway then sends elsewhere.
CLOSING = 599
# Of a request that nobody waited for.
WITHDRAWN = 499


class Call(IntEnum):
    """What a request's body is. A reply has an HTTP status in its place, and a failure's body is its message."""

    ROWS = 0
    FILE = 1  # A table in any format that `modelyard.tables` reads.
    IMAGE = 2
    OPENAPI = 3
    V2_INFER = 4
    V2_METADATA = 5
    V2_CONFIG = 6
    GRPC_INFER = 7
    GRPC_METADATA = 8
    GRPC_CONFIG = 9
    TF_PREDICT = 10
    TF_METADATA = 11
    STATS = 12  # What the replica has counted since it was last asked.
    WITHDRAW = 13  # Nobody waits any longer for the request with this id. That still gets its one reply.


# The id, the call or the status, the length of the JSON in front of binary tensors (else 0), and the body.
Frame = tuple[int, int, int, bytes]


def pack(id: int, code: int, json_length: int, body: bytes) -> bytes:
    return _HEADER.pack(id, code, json_length, len(body)) + body


class FrameTooLarge(ValueError):
    pass


class Unpacker:
    """Finds whole frames in the bytes of a connection, however they were cut."""

    def __init__(self, most_bytes: int = 2**32) -> None:
        self._most_bytes = most_bytes
        self._pieces: list[bytes] = []
        self._missing = 0

    def feed(self, data: bytes) -> list[Frame]:
        if self._pieces:
            self._pieces.append(data)
            self._missing -= len(data)
            if self._missing > 0:
                return []
            data = b"".join(self._pieces)
            self._pieces = []
        frames: list[Frame] = []
        start, size = 0, len(data)
        while start < size:
            end = body = start + _HEADER.size
            if body <= size:
                id, code, json_length, length = _HEADER.unpack_from(data, start)
                if length > self._most_bytes:
                    raise FrameTooLarge(f"a frame of {length:,} bytes")
                end += length
            if end > size:
                self._pieces, self._missing = [data[start:]], end - size
                break
            frames.append((id, code, json_length, data[body:end]))
            start = end
        return frames
