"""A value on its way from the first worker to the others, in the result cache's form. Nothing is pickled."""

import hashlib
from pathlib import Path
from typing import Any

import keel
from keel._parallel.hosts import broadcast_bytes, broadcast_json
from modelyard_training.graph.cache import codec
from modelyard_training.graph.cache.store import Lost


def send(value: object, outputs: Path) -> None:
    """Each column leaves as soon as it is packed, so the sender never holds a second copy of a table."""
    broadcast_json({"value": codec.pack(value, _Sender(), outputs).digest})


def receive(outputs: Path) -> Any:
    """Sleeps until a whole value has come, however long that takes. Its files are put into `outputs`."""
    arrived = _Arrived()
    with keel.config.overriding("collective_timeout", 0):
        while "value" not in (heading := broadcast_json(None)):
            arrived.blobs[heading["blob"]] = broadcast_bytes(None)
    return codec.unpack(heading["value"], arrived, outputs)[0]


class _Sender:
    def __init__(self) -> None:
        self._sent: set[str] = set()

    def put(self, content: bytes | memoryview) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if digest not in self._sent:
            self._sent.add(digest)
            broadcast_json({"blob": digest})
            broadcast_bytes(bytes(content))
        return digest

    def put_file(self, path: Path) -> str:
        return self.put(path.read_bytes())

    def touch(self, digest: str) -> bool:
        return digest in self._sent


class _Arrived:
    def __init__(self) -> None:
        self.blobs: dict[str, bytes] = {}

    def get(self, digest: str) -> bytes:
        if digest not in self.blobs:
            raise Lost(f"the first worker did not send {digest}")
        return self.blobs[digest]

    def get_file(self, digest: str, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.write_bytes(self.get(digest))
