"""From a file's bytes to valid UTF-8, in blocks of whole lines."""

import codecs
import re
from collections.abc import Generator
from contextlib import closing
from itertools import islice

import numpy as np
import polars as pl

from modelyard.tables.formats.content import Content
from modelyard.tables.formats.encoding import NAMES, guess_encoding, marked_encoding
from modelyard.tables.formats.source import Request
from modelyard.tables.schema import TableError
from modelyard.tables.wording import size

BLOCK_BYTES = 8 * 2**20
HEAD_BYTES = 2**20

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")
_BINARY = "The file holds binary data, not text. Save the table as CSV and try again."


class Text:
    def __init__(self, content: Content, request: Request) -> None:
        self._content, self._request = content, request
        start = content.start()
        marked = marked_encoding(start)
        # None for as long as every byte has been ASCII.
        self.encoding = request.options.encoding or marked
        if self.encoding == "utf-8-sig":
            self.encoding = "utf-8"
        elif self.encoding == "utf-16" and marked in ("utf-16-le", "utf-16-be"):
            self.encoding = marked
        self._guessed = False
        self._line = 1
        self.share = 0.0
        self.complete = not request.truncated
        self.start = start.decode(self.encoding or "latin-1", "replace").lstrip("\ufeff")
        if len(_CONTROL.findall(self.start)) > max(1, len(self.start) // 50):
            chosen = request.options.encoding
            raise TableError(f"The file is not text in {chosen}. Choose another encoding." if chosen else _BINARY)

    @property
    def warnings(self) -> list[str]:
        if not self._guessed or self.encoding == "utf-8":
            return []
        name = f"{NAMES[self.encoding]} ({self.encoding})" if self.encoding in NAMES else self.encoding
        return [f"The file is not UTF-8 and was read as {name}. If letters look wrong, choose its encoding."]

    def chunks(self) -> Generator[bytes, None, None]:
        """UTF-8 without NULs or byte-order marks, cut between any two characters."""
        decoder, line = None, 1
        with closing(self._content.chunks(HEAD_BYTES if self._request.head else BLOCK_BYTES)) as chunks:
            for chunk, self.share in chunks:
                if self.encoding is None and not chunk.isascii():
                    self._guess()
                if self.encoding:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    chunk = self._decode(decoder, chunk, line)
                if (at := chunk.find(0)) >= 0:
                    row = line + _line_ends(chunk[:at])
                    raise TableError(f"Row {row:,} holds a NUL character, so the file is binary or damaged.")
                self._line = line = line + _line_ends(chunk)
                yield chunk
        if decoder and not self._request.truncated:
            self._decode(decoder, b"", line)

    def _guess(self) -> None:
        with closing(self._content.chunks(HEAD_BYTES)) as chunks:
            sample = islice(chunks, 16 if self._request.head else None)
            self.encoding, self._guessed = guess_encoding(chunk for chunk, _ in sample), True

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, line: int) -> bytes:
        if self.encoding == "utf-8" and chunk and (valid := _valid_utf8(decoder.getstate()[0] + chunk)):
            decoder.setstate((valid[1], 0))
            return valid[0].replace(codecs.BOM_UTF8, b"") if b"\xef" in valid[0] else valid[0]
        try:
            # Joining files leaves byte-order marks inside.
            return decoder.decode(chunk, final=not chunk).replace("\ufeff", "").encode()
        except UnicodeError as error:
            encoding = self.encoding or "utf-8"
            if isinstance(error, UnicodeDecodeError):
                line += _line_ends(error.object[: error.start].decode(error.encoding, "replace").encode())
            name = NAMES.get(encoding, encoding.upper())
            if self._request.options.encoding:
                raise TableError(f"Row {line:,} is not {name}. Choose another encoding.") from error
            raise TableError(f"Row {line:,} is not {name}, unlike the rest of the file. Save it as UTF-8.") from error

    def blocks(self) -> Generator[tuple[bytes, bool], None, None]:
        """Each block with whether it ends the file. The line breaks at the very end are left off."""
        limits = self._request.limits
        longest = 32 * limits.cell_length + 2**20
        ready, rest, line = b"", b"", 1
        enough = 30 + (self._request.options.header_row or 0)
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                if ready:
                    yield ready, False
                    if self._request.head and line > enough:
                        self.complete = False
                        return
                (ready, rest), line = _whole_lines(rest + chunk), self._line
                if len(rest) > longest:
                    raise TableError(
                        f"Row {line - _line_ends(rest):,} is longer than {size(longest)}. "
                        f"The limit on a cell is {limits.cell_length:,} characters."
                    )
        if self._request.truncated and not rest.endswith((b"\n", b"\r")):
            rest = b""
        # DOS ends a text file with Ctrl-Z.
        if last := (ready + rest).rstrip(b"\r\n\x1a"):
            yield last, not self._request.truncated


def _valid_utf8(data: bytes) -> tuple[bytes, bytes] | None:
    """The data cut before its last character, which may be incomplete. Polars checks quicker than Python decodes."""
    end = len(data)
    while end > max(len(data) - 4, 0) and data[end - 1] >= 0x80:
        end -= 1
        if data[end] >= 0xC0:
            break
    try:
        last = codecs.utf_8_decode(data[end:], "strict", False)[1]
        whole = data[: end + last]
        if not whole.isascii():
            pl.Series([whole]).cast(pl.String)
    except (UnicodeDecodeError, pl.exceptions.PolarsError):
        return None
    return whole, data[end + last :]


def _whole_lines(data: bytes) -> tuple[bytes, bytes]:
    """Cut before the last line that is not empty. So no cut parts CR from LF, or empty lines from the file's end."""
    end = max(len(data) - 4096, 0)
    end = end + len(tail) if (tail := data[end:].rstrip(b"\r\n")) else len(data.rstrip(b"\r\n"))
    feed = data.rfind(b"\n", 0, end)
    cut = max(feed, data.rfind(b"\r", feed + 1, end)) + 1
    return data[:cut], data[cut:]


def _line_ends(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    return int(np.count_nonzero(codes == 10) or np.count_nonzero(codes == 13))
