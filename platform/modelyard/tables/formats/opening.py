"""Telling a file's format from what it holds, never from its name."""

import re
from dataclasses import replace
from pathlib import Path

from modelyard.tables.formats.archive import Archive, Member
from modelyard.tables.formats.content import Compressed, Content
from modelyard.tables.formats.delimited import Delimited
from modelyard.tables.formats.frames import Parquet
from modelyard.tables.formats.json_rows import LOOKS_LIKE_JSON
from modelyard.tables.formats.json_tables import open_json
from modelyard.tables.formats.source import Request, Source
from modelyard.tables.formats.text import Text
from modelyard.tables.formats.workbook import Workbook, pick
from modelyard.tables.schema import TableError
from modelyard.tables.wording import quote, quote_all

_LAYERS = 2
_COMPRESSED = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bzip2", rb"\xfd7zXZ": "xz"}
_OTHER_FILES = {
    rb"ARROW1\x00": "an Arrow file",
    rb"\x89PNG": "a PNG image",
    rb"\xff\xd8\xff": "a JPEG image",
    rb"GIF8[79]a": "a GIF image",
    rb"RIFF....WEBP": "a WebP image",
    rb"II\*\x00|MM\x00\*": "a TIFF image",
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x04\x05]\x95": "a Python pickle",
    rb".{257}ustar[\x00 ]": "a tar archive",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "an archive other than zip or gzip",
}
_OTHER_ARCHIVES = {
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "META-INF/manifest.xml": "an OpenDocument file",
    "word/document.xml": "a Word document",
    "Index/Document.iwa": "a Numbers or Pages document",
}
# Before 3.11.5, Python's possessive repeat keeps what a failed pass consumed, unless the group is atomic.
_COMMENTS = re.compile(r"(?>\s*(//|/\*|#|```)[^\n]*\n)++")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table|meta|head)\b", re.IGNORECASE)


def open_table(source: Path | bytes, filename: str, request: Request) -> Source:
    name = filename or (source.name if isinstance(source, Path) else "")
    return _open(Content(source, name, request.limits, truncated=request.truncated), request, _LAYERS)


def _refusal(kind: str) -> TableError:
    return TableError(f"The file is {kind}, not a table that can be read. Save the table as CSV or xlsx and try again.")


def _open(content: Content, request: Request, layers: int) -> Source:
    start = content.start()
    archive = Archive(content) if start.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None
    if (archive and archive.is_workbook) or start.startswith(b"\xd0\xcf\x11\xe0"):
        return Workbook(content, archive, request)
    method = next((name for pattern, name in _COMPRESSED.items() if re.match(pattern, start)), None)
    if (archive or method) and not layers:
        raise TableError(f"The file is packed more than {_LAYERS} times over, the limit. Unpack it first.")
    if archive:
        return _open_member(archive, request, layers - 1)
    if method:
        return _open(Compressed(content, method), request, layers - 1)
    if re.match(rb"PAR1[\x00-\x08\x0b\x0c\x0e-\x1f]", start):
        return Parquet(content, request)
    if kind := next((kind for pattern, kind in _OTHER_FILES.items() if re.match(pattern, start, re.DOTALL)), None):
        raise _refusal(kind)

    text = Text(content, request)
    if _MARKUP.match(text.start):
        raise _refusal("HTML or XML")
    if LOOKS_LIKE_JSON.match(text.start) and not request.options.separator:
        return open_json(text, request)
    above = _COMMENTS.match(text.start)
    if above and LOOKS_LIKE_JSON.match(text.start, above.end()) and not request.options.separator:
        raise TableError("The JSON has a comment or a code fence above it, which JSON does not allow. Remove that.")
    return Delimited(text, request)


def _open_member(archive: Archive, request: Request, layers: int) -> Source:
    if kind := next((kind for name, kind in _OTHER_ARCHIVES.items() if name in archive.entries), None):
        raise _refusal(kind)
    names, chosen = archive.tables(), request.options.sheet
    if not names:
        raise TableError("The zip archive holds no table: no CSV, text, Excel, Parquet or JSON file.")
    if len(names) == 1 and chosen not in names:
        return _open(Member(archive, names[0]), request, layers)
    # In an archive of several files, a workbook's sheet follows its name: "2024.xlsx/March".
    holder = next((name for name in names if chosen and chosen.startswith(f"{name}/")), None)
    name = holder or (names[0] if chosen is None else pick(chosen, names, "table", "zip archive"))
    sheet = chosen.removeprefix(f"{holder}/") if holder and chosen else None
    inner = replace(request, options=request.options.model_copy(update={"sheet": sheet}))
    source = _open(Member(archive, name), inner, layers)
    if chosen is None:
        source.warnings.insert(0, f"Read {quote(name)}. The zip archive also holds {quote_all(names[1:])}.")
    sheets = [f"{name}/{sheet}" for sheet in source.sheets] or [name]
    source.sheets = [entry for other in names for entry in (sheets if other == name else [other])]
    source.detected.sheet = f"{name}/{source.detected.sheet}" if source.detected.sheet else name
    return source
