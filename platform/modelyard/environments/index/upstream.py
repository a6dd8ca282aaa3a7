"""The node's side of an index: its pages and files, fetched with the admin's credentials."""

import contextlib
import hashlib
import os
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from modelyard.environments.index import pages
from modelyard.environments.index.pages import Link
from modelyard.environments.index.sources import Index

_PATIENCE = httpx.Timeout(180, connect=20, pool=None)
_CHUNK = 2**20
_LARGEST_PAGE = 64 * 2**20
# A notebook keeps its gate for days. An installer asks for a file soon after the page that lists it.
_MOST_LINKS = 200_000
_HTML = "application/vnd.pypi.simple.v1+html, text/html;q=0.9"
_PASSED = ("content-length", "content-range", "accept-ranges")


class Trouble(Exception):
    """Its text is for the user, and so holds no address. `status` is what the installer is answered."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Iterator[bytes] = field(default_factory=lambda: iter(()))


class Upstream:
    """Gives only pages of packages and the files that those link to. Whole files are kept in `downloads` by their
    checked digests. No sandbox can write there, so no package's build script can leave anything for a later build."""

    def __init__(self, indexes: Sequence[Index], downloads: Path) -> None:
        self._indexes, self._downloads = indexes, downloads
        self._links: OrderedDict[str, tuple[Index, Link]] = OrderedDict()
        self._lock = threading.Lock()
        self._client = httpx.Client(timeout=_PATIENCE, follow_redirects=True)

    def close(self) -> None:
        self._client.close()

    @contextlib.contextmanager
    def page(self, number: int, package: str) -> Iterator[Reply]:
        index = self._indexes[number]
        with self._ask(index, "GET", f"{index.base}{package}/", {"Accept": _HTML}) as response:
            # A bucket that serves as an open index answers 403 for what it lacks.
            if response.status_code in (404, 410) or (response.status_code == 403 and not index.credentials):
                yield Reply(404)
                return
            _require_success(index, response)
            page = bytearray()
            for chunk in response.iter_bytes():
                page += chunk
                if len(page) > _LARGEST_PAGE:
                    raise Trouble(502, f"The page for {package} on {index.name} is over {_LARGEST_PAGE >> 20} MB.")
        links = pages.read(page.decode(response.encoding or "utf-8", errors="replace"), str(response.url))
        self._remember(index, links)
        body = pages.write(links).encode()
        yield Reply(200, {"content-type": "text/html; charset=utf-8", "content-length": str(len(body))}, iter([body]))

    @contextlib.contextmanager
    def file(self, key: str, method: str, *, metadata: bool, part: str | None) -> Iterator[Reply]:
        """`part` is a Range header, with which uv reads a wheel's metadata where the index has none beside it."""
        if not (known := self._links.get(key)):
            yield Reply(404)
            return
        index, link = known
        digest = None if metadata or part or method != "GET" else link.sha256
        if digest and (kept := self._downloads / digest).is_file():
            with kept.open("rb") as file:
                yield Reply(200, {"content-length": str(kept.stat().st_size)}, iter(lambda: file.read(_CHUNK), b""))
            return
        address, mark, query = link.url.partition("?")
        url = f"{address}.metadata{mark}{query}" if metadata else link.url
        with self._ask(
            index, method, url, {"Accept-Encoding": "identity"} | ({"Range": part} if part else {})
        ) as reply:
            if reply.is_client_error and (metadata or part or method != "GET"):
                # uv has other ways to the metadata.
                yield Reply(reply.status_code)
                return
            _require_success(index, reply)
            plain = "content-encoding" not in reply.headers
            headers = {name: reply.headers[name] for name in _PASSED if plain and name in reply.headers}
            body = reply.iter_bytes(_CHUNK)
            yield Reply(reply.status_code, headers, self._keeping(index, link, digest, body) if digest else body)

    def _remember(self, index: Index, links: Sequence[Link]) -> None:
        with self._lock:
            for link in links:
                self._links[key := link.key] = (index, link)
                self._links.move_to_end(key)
            while len(self._links) > _MOST_LINKS:
                self._links.popitem(last=False)

    def _keeping(self, index: Index, link: Link, digest: str, body: Iterator[bytes]) -> Iterator[bytes]:
        """The last piece is held back until the whole has been checked, so a damaged file never arrives."""
        seen, held = hashlib.sha256(), b""
        with tempfile.NamedTemporaryFile(dir=self._downloads, prefix="partial-") as file:
            for chunk in body:
                yield held
                seen.update(held := chunk)
                file.write(chunk)
            if seen.hexdigest() != digest:
                raise Trouble(502, f"{link.filename} does not have the digest that {index.name} lists for it.")
            file.flush()
            os.fsync(file.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(file.name, self._downloads / digest)
        yield held

    @contextlib.contextmanager
    def _ask(self, index: Index, method: str, url: str, headers: Mapping[str, str]) -> Iterator[httpx.Response]:
        try:
            # A page may link to any host. httpx drops the credentials by itself if a redirect leads to another.
            auth = index.credentials if _origin(url) == _origin(index.base) else None
            with self._client.stream(method, url, headers=headers, auth=auth) as response:
                yield response
        except httpx.ConnectError as error:
            raise Trouble(502, f"The node could not connect to {index.name}: {error}") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Trouble(502, f"The node got no whole answer from {index.name} ({type(error).__name__}).") from error


def _origin(url: str) -> tuple[str, str, int | None]:
    parsed = httpx.URL(url)
    return parsed.scheme, parsed.host, parsed.port


def _require_success(index: Index, response: httpx.Response) -> None:
    status = response.status_code
    if status in (401, 403):
        remedy = "An admin must correct the credentials in MODELYARD_PACKAGE_INDEX."
        raise Trouble(403, f"The node was refused by {index.name} (HTTP {status}). {remedy}")
    if not response.is_success:
        raise Trouble(status, f"The node got HTTP {status} from {index.name}.")
