"""What the platform stages for a replica, and the frames in which the gateway talks to it.

One connection carries many requests at once: a reply has the id of its request. The body is the caller's own, unparsed,
so the gateway does no work for each row.
"""

import asyncio
import struct
from enum import IntEnum
from typing import NamedTuple, Self

from pydantic import BaseModel

BUNDLE_FILE = "model.bundle"
IDENTITY_FILE = "identity.json"
MAX_BODY_BYTES = 32 * 2**20

_HEADER = struct.Struct("!QHI")


class Identity(BaseModel):
    model: str
    version: int


class Prediction(BaseModel):
    """A class comes with `probabilities`, a cluster with `distance`, and "normal" or "anomaly" with `score`."""

    prediction: str | float
    probabilities: dict[str, float] | None = None
    distance: float | None = None
    score: float | None = None


class PredictionsOut(Identity):
    """The body of a successful reply."""

    predictions: list[Prediction]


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


class Encoding(IntEnum):
    JSON = 0
    # A file of any format that `modelyard.tables` reads.
    CSV = 1

    @classmethod
    def of(cls, content_type: str) -> "Encoding":
        """`curl -d` calls every body a form, so whatever is not declared as a file is taken for JSON."""
        return cls.CSV if content_type.lower().startswith(_FILE_TYPES) else cls.JSON


class Frame(NamedTuple):
    id: int
    code: int  # An `Encoding` in a request, and an HTTP status in a reply.
    body: bytes

    def to_bytes(self) -> bytes:
        return _HEADER.pack(self.id, self.code, len(self.body)) + self.body

    @classmethod
    async def read(cls, reader: asyncio.StreamReader) -> Self:
        id, code, length = _HEADER.unpack(await reader.readexactly(_HEADER.size))
        return cls(id, code, await reader.readexactly(length))
