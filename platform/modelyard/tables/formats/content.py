"""A file's bytes, from disk, from memory or out of a compressed stream, and never more than the limits allow."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from modelyard.tables.options import Limits
from modelyard.tables.schema import TableError
from modelyard.tables.wording import size

# However well it packs, this much is harmless.
HARMLESS_BYTES = 100 * 2**20
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
_STREAMS: dict[str, Callable[[Any], Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}


def check_unpacked(noun: str, unpacked: int, packed: int, limits: Limits) -> None:
    if unpacked > limits.unpacked_bytes:
        raise TableError(f"The {noun} unpacks to more than {size(limits.unpacked_bytes)}, the limit.")
    if unpacked > max(HARMLESS_BYTES, packed * limits.expansion):
        raise TableError(f"The {noun} unpacks to more than {limits.expansion:,} times its size, the limit.")


class Content:
    """A file as it was given."""

    noun = "file"

    def __init__(self, source: Path | bytes, name: str, limits: Limits, *, truncated: bool = False) -> None:
        self.source, self.name, self.limits, self.truncated = source, name, limits, truncated
        try:
            self.size = len(source) if isinstance(source, bytes) else source.stat().st_size
            with self.open():
                pass
        except OSError as error:
            raise TableError(f"Cannot read {name!r}: {error.strerror}.") from error

    def open(self) -> AbstractContextManager[Any]:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")

    def chunks(self, length: int) -> Generator[tuple[bytes, float], None, None]:
        """Each piece, with the share of the whole that it completes."""
        with self.open() as stream:
            while chunk := stream.read(length):
                yield chunk, stream.tell() / max(self.size, 1)

    def start(self, length: int = 4096) -> bytes:
        with closing(self.chunks(length)) as chunks:
            return next(chunks, (b"", 0))[0]

    def whole(self) -> Path | bytes:
        """For a format that is not read from start to end."""
        if self.truncated:
            raise TableError("A file of this kind can be previewed only once all of it has arrived.")
        return self.source


class Packed(Content):
    """What another content unpacks to. `size` is still the size of the file that was given."""

    def __init__(self, outer: Content, noun: str, name: str) -> None:
        self.outer, self.noun, self.name = outer, noun, name
        self.limits, self.truncated, self.size = outer.limits, outer.truncated, outer.size

    def unpack(self) -> AbstractContextManager[tuple[Any, Callable[[], float]]]:
        raise NotImplementedError

    def chunks(self, length: int) -> Generator[tuple[bytes, float], None, None]:
        total, parts, held = 0, [], 0
        try:
            with self.unpack() as (stream, share):
                while part := self._read(stream, length - held):
                    parts.append(part)
                    total, held = total + len(part), held + len(part)
                    check_unpacked(self.noun, total, self.size, self.limits)
                    if held == length:
                        yield b"".join(parts), share()
                        parts, held = [], 0
        except DAMAGE as error:
            raise TableError(f"The {self.noun} is damaged or incomplete.") from error
        if parts:
            yield b"".join(parts), 1.0

    def _read(self, stream: Any, length: int) -> bytes:
        try:
            part: bytes = stream.read1(min(length, 2**20))
        except EOFError:
            if not self.truncated:
                raise
            return b""
        return part

    def whole(self) -> bytes:
        if self.truncated:
            super().whole()
        data = io.BytesIO()
        for chunk, _ in self.chunks(2**22):
            if data.write(chunk) and data.tell() > self.limits.workbook_bytes:
                limit = size(self.limits.workbook_bytes)
                raise TableError(f"The {self.noun} holds a file of more than {limit}, the limit. Upload it unpacked.")
        return data.getvalue()


class Compressed(Packed):
    def __init__(self, outer: Content, method: str) -> None:
        super().__init__(outer, f"{method} file", outer.name.rpartition(".")[0] or outer.name)
        self._method = method
        self._source = outer.whole() if isinstance(outer, Packed) else outer.source
        # A bomb is refused before any of it is parsed. Ordinary data leaves this loop at its first megabytes.
        for number, (_, share) in enumerate(self.chunks(2**22), 1):
            if number * 2**22 < share * self.size * self.limits.expansion / 10:
                break

    @contextmanager
    def unpack(self) -> Iterator[tuple[Any, Callable[[], float]]]:
        packed = Content(self._source, self.name, self.limits)
        with packed.open() as raw, _STREAMS[self._method](raw) as stream:
            yield stream, lambda: raw.tell() / max(packed.size, 1)
