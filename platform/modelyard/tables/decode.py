"""From a file's bytes to its text."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

from modelyard.tables.schema import TableError

MAX_UNPACKED_BYTES = 512 * 2**20

_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    rb"PAR1[\x00-\x1f]": "a Parquet file",
    rb"ARROW1\x00": "an Arrow file",
    rb"\x89PNG": "a PNG image",
    rb"\xff\xd8\xff": "a JPEG image",
    rb"GIF8[79]a": "a GIF image",
    rb"RIFF....WEBP": "a WebP image",
    rb"II\*\x00|MM\x00\*": "a TIFF image",
    rb"%PDF-": "a PDF document",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"\x93NUMPY": "a NumPy array",
    rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]|\x1f\x8b": "an archive",
}
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_LEGACY_ENCODINGS = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1250", "cp1252"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_MARKUP = re.compile(r"<(\?xml|!doctype|html|table)\b", re.IGNORECASE)
_JSON = re.compile(r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[')
_BINARY = "The file holds binary data, not text. Save the table as CSV and try again."


def read_text(source: Path | bytes, warnings: list[str], max_unpacked_bytes: int) -> str:
    """Unpack and decode a file. The result is not blank and holds no NUL."""
    data = source if isinstance(source, bytes) else _read_file(source)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, max_unpacked_bytes)
    if kind := _binary_kind(data):
        raise TableError(f"The file is {kind}, not a CSV file. Save the table as CSV and try again.")

    # DOS ends a text file with Ctrl-Z, and joining files leaves byte-order marks inside.
    text = _decode(data, warnings).rstrip("\x1a").replace("\ufeff", "")
    if not text or text.isspace():
        raise TableError("The file is empty.")
    head = text[:8192]
    if len(_CONTROL.findall(head)) > max(1, len(head) // 50):
        raise TableError(_BINARY)
    if (at := text.find("\0")) >= 0:
        row = text.count("\n", 0, at) + 1
        raise TableError(f"Row {row:,} holds a NUL character, so the file is binary or damaged. Save it as CSV again.")
    for pattern, kind in ((_MARKUP, "HTML or XML"), (_JSON, "JSON")):
        if pattern.match(head.lstrip()):
            raise TableError(f"The file is {kind}, not CSV. Save the table as CSV and try again.")
    return text


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TableError(f"Cannot read {path.name!r}: {error.strerror}.") from error


def _gunzip(data: bytes, limit: int) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while block := stream.read(2**20):
                unpacked.write(block)
                if unpacked.tell() > limit:
                    raise TableError(f"The gzip file unpacks to more than {limit / 2**20:g} MB.")
    except (OSError, EOFError, zlib.error) as error:
        raise TableError("The gzip file is damaged or incomplete.") from error
    return unpacked.getvalue()


def _binary_kind(data: bytes) -> str | None:
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "an Excel workbook (.xlsx)" if b"xl/workbook" in data else "a zip archive"
    return next((kind for pattern, kind in _SIGNATURES.items() if re.match(pattern, data, re.DOTALL)), None)


def _decode(data: bytes, warnings: list[str]) -> str:
    declared = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)
    encoding = declared or _unmarked_utf16(data) or "utf-8"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if not encoding.startswith("utf-8"):
            raise TableError(_BINARY) from error
        # Text that is mostly UTF-8 is damaged, and any other encoding would garble the part that is intact.
        lenient = data[: error.start + 2**20].decode("utf-8", "replace")
        invalid = lenient.count("\ufffd")
        if declared or len(lenient) - len(lenient.encode("ascii", "ignore")) > 5 * invalid:
            row = data.count(b"\n", 0, error.start) + 1
            raise TableError(f"Row {row:,} is not UTF-8, unlike the rest of the file. Save it as UTF-8.") from error

    encoding = _guess_legacy(data)
    warnings.append(f"The file is not UTF-8 and was read as {encoding}. If letters look wrong, save it as UTF-8.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise TableError("The file is binary, or text in an unknown encoding. Save it as CSV in UTF-8.") from error


def _unmarked_utf16(data: bytes) -> str | None:
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(2, len(head) // 8) or min(even, odd) * 10 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _guess_legacy(data: bytes) -> str:
    from charset_normalizer import from_bytes

    lines = [line for line in data.splitlines() if not line.isascii()]
    sample = b"\n".join(list(dict.fromkeys(lines))[:500])
    # Western text has accents here and there among ASCII letters; other scripts have whole words of high bytes.
    # Detectors often mistake the first kind for a neighbouring code page, so it is not put to them.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(length == 1 for length in runs) >= 0.7 * len(runs):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=_LEGACY_ENCODINGS).best()
    return best.encoding if best else "cp1252"
