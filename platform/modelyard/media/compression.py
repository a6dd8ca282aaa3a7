"""Reading through gzip, bzip2 and xz."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

# gzip and bzip2 report damage as an OSError without a number.
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, OSError)
CHUNK = 2**20


def opened(path: Path) -> io.BufferedIOBase:
    """The file's content, decompressed if it starts as a compressed file does."""
    with path.open("rb") as file:
        start = file.read(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(path)
    if start.startswith(b"BZh") and start[4:] == b"1AY&SY":
        return bz2.BZ2File(path)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(path)
    return path.open("rb")


def start_of(path: Path, size: int = 512) -> bytes:
    try:
        with opened(path) as file:
            return file.read(size)
    except DAMAGE:
        return b""


def is_the_machines(error: BaseException) -> bool:
    """A full disk, say, which must not be blamed on the file."""
    return isinstance(error, OSError) and error.errno not in (None, 22)


def chunks(file: IO[bytes] | io.BufferedIOBase, size: int, step: int = CHUNK) -> Iterator[bytes]:
    """Exactly `size` bytes."""
    while size:
        chunk = file.read(min(step, size))
        if not chunk:
            raise EOFError(f"it ends {size:,} bytes early")
        size -= len(chunk)
        yield chunk
