"""A package's page on an index (PEP 503), read into links and written again with other addresses."""

import hashlib
import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import quote, unquote, urljoin, urlsplit

_KEPT = ("data-requires-python", "data-yanked", "data-core-metadata", "data-dist-info-metadata")
_SHA256 = re.compile(r"sha256=([0-9a-f]{64})")


@dataclass(frozen=True)
class Link:
    url: str
    filename: str
    sha256: str | None
    attributes: tuple[tuple[str, str], ...]

    @property
    def key(self) -> str:
        """Stands for the address, which may be signed."""
        return hashlib.sha256(self.url.encode()).hexdigest()[:20]


class _Reader(HTMLParser):
    def __init__(self, base: str) -> None:
        super().__init__()
        self._base = base
        self.links: list[Link] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in ("a", "base") or not (href := dict(attrs).get("href")):
            return
        try:
            url = urlsplit(urljoin(self._base, href))
        except ValueError:
            return
        if tag == "base":
            self._base = url.geturl()
        elif url.scheme in ("http", "https") and (filename := unquote(url.path.rpartition("/")[2])):
            digest = _SHA256.fullmatch(url.fragment)
            kept = tuple((name, value or "") for name, value in attrs if name in _KEPT)
            self.links.append(Link(url._replace(fragment="").geturl(), filename, digest and digest[1], kept))


def read(text: str, url: str) -> list[Link]:
    reader = _Reader(url)
    reader.feed(text)
    return reader.links


def write(links: Iterable[Link]) -> str:
    rows = []
    for link in links:
        href = f"/files/{link.key}/{quote(link.filename)}" + (f"#sha256={link.sha256}" if link.sha256 else "")
        attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in link.attributes)
        rows.append(f'<a href="{href}"{attributes}>{html.escape(link.filename)}</a><br>\n')
    return f"<!DOCTYPE html>\n<html><body>\n{''.join(rows)}</body></html>\n"
