"""Keeps a browser from using one notebook's files for the next notebook that has the same port.

Every answer must be revalidated, and its validators travel inside an ETag that names the notebook. What another
notebook left in the cache therefore never earns a 304.
"""

import re

from modelyard_notebooks.proxy.wire import Fields, field

_VALIDATORS = (b"etag", b"last-modified")
_OF_ANSWERS = (*_VALIDATORS, b"cache-control", b"expires")
_OF_REQUESTS = (b"if-none-match", b"if-modified-since", b"if-range")
_HEX = "((?:[0-9a-f]{2})*)"
_PRINTABLE = re.compile(rb"[!-~]+(?: [!-~]+)*")


def marked(fields: Fields, notebook: str) -> Fields:
    kept = [(name, value) for name, value in fields if name not in _OF_ANSWERS]
    etag, modified = (field(fields, name).encode("latin-1").hex() for name in _VALIDATORS)
    if "no-store" in field(fields, b"cache-control").lower() or not (etag or modified):
        return [*kept, (b"cache-control", b"no-store")]
    return [*kept, (b"cache-control", b"private, no-cache"), (b"etag", f'"{notebook}.{etag}.{modified}"'.encode())]


def unmarked(fields: Fields, notebook: str) -> Fields:
    kept = [(name, value) for name, value in fields if name not in _OF_REQUESTS]
    etag, modified = _validators(field(fields, b"if-none-match"), notebook)
    conditions = {b"if-none-match": etag, b"if-modified-since": modified}
    if resumed := field(fields, b"if-range"):
        conditions[b"if-range"] = next(filter(None, _validators(resumed, notebook)), b"")
        if not conditions[b"if-range"]:
            kept = [(name, value) for name, value in kept if name != b"range"]
    return kept + [(name, value) for name, value in conditions.items() if value]


def _validators(mark: str, notebook: str) -> tuple[bytes, bytes]:
    # A proxy that compresses makes an ETag weak.
    parts = re.fullmatch(rf'(?:W/)?"{re.escape(notebook)}\.{_HEX}\.{_HEX}"', mark)
    etag, modified = map(bytes.fromhex, parts.groups()) if parts else (b"", b"")
    return etag if _PRINTABLE.fullmatch(etag) else b"", modified if _PRINTABLE.fullmatch(modified) else b""
