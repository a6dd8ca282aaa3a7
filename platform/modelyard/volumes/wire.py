"""How the web app asks a node for a folder's files, once the node's relay has welcomed it.

Everything is a frame: four bytes of length, and that many bytes. The node sends a challenge. The caller sends a
`Question`, and then its signature over both, so what is overheard cannot be used again. The node sends an answer in
JSON, then any content, then an empty frame. Without that last one, the content is incomplete.
"""

import json
import socket
from typing import Any, Literal

from django.conf import settings
from pydantic import BaseModel

from modelyard.cluster.auth import relay_ticket
from modelyard.core.credentials import derive

SERVICE = "folders"

_LONGEST_FRAME = 8 * 2**20


class Question(BaseModel):
    action: Literal["list", "read", "zip"]
    volume_id: str
    on_site_volume: bool
    path: str
    search: str = ""
    hidden: bool = False
    offset: int = 0
    limit: int = 0
    left_out: list[str] = []
    """The paths that a zip does without."""


def ticket(node_id: str) -> str:
    return relay_ticket(f"{SERVICE} {node_id}")


def signature(challenge: bytes, question: bytes) -> str:
    return derive(settings.SECRET_KEY, f"{SERVICE} {challenge.hex()} {question.hex()}")


def send(peer: socket.socket, frame: bytes) -> None:
    peer.sendall(len(frame).to_bytes(4) + frame)


def send_json(peer: socket.socket, value: dict[str, Any]) -> None:
    send(peer, json.dumps(value).encode())


def receive(peer: socket.socket) -> bytes:
    if (length := int.from_bytes(exactly(peer, 4))) > _LONGEST_FRAME:
        raise ConnectionAbortedError("a frame is too long")
    return exactly(peer, length)


def exactly(peer: socket.socket, length: int) -> bytes:
    received = bytearray()
    while len(received) < length:
        if not (more := peer.recv(length - len(received))):
            raise ConnectionResetError("the connection was closed")
        received += more
    return bytes(received)
