"""UTF-8 that can be stored, and where it can be cut."""

from collections.abc import Iterator


def storable(text: str) -> str:
    """A file's name need not be Unicode, and PostgreSQL cannot store a NUL."""
    return text.encode(errors="replace").decode().replace("\0", "")


def boundary(data: bytes | bytearray, at: int) -> int:
    """The start of the character that lies at this place."""
    while 0 < at < len(data) and data[at] & 0xC0 == 0x80:
        at -= 1
    return min(at, len(data))


def pieces(data: bytes, size: int) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        end = boundary(data, start + size)
        yield data[start:end]
        start = end
