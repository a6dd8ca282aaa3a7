"""Stored files as a zip that is sent while it is made."""

import io
import zipfile
from collections.abc import Iterable
from typing import NamedTuple

from modelyard.storage import files
from modelyard.storage.responses import Blocks

_BLOCK = 2**20


class Member(NamedTuple):
    name: str
    content: str | bytes
    """A stored file's key, or the bytes themselves."""
    executable: bool = False


class Spool(io.RawIOBase):
    """What has been written and the client has not yet been sent."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting += data
        return len(data)

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken


def blocks(members: Iterable[Member]) -> Blocks:
    spool = Spool()
    with zipfile.ZipFile(spool, "w") as archive:
        for name, content, executable in members:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if executable else 0o100644) << 16
            with io.BytesIO(content) if isinstance(content, bytes) else files.reading(content) as source:
                entry.file_size = source.seek(0, io.SEEK_END)
                source.seek(0)
                with archive.open(entry, "w") as packed:
                    while block := source.read(_BLOCK):
                        packed.write(block)
                        if len(spool.waiting) >= _BLOCK:
                            yield spool.take()
    yield spool.take()
