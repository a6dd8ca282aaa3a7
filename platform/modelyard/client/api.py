"""Requests to a site, with every failure turned into a `ModelyardError`."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from modelyard.client.errors import ModelyardError, Unreachable

Json = dict[str, Any]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PAGE = 200


def segment(text: str) -> str:
    """A user's text as one part of a path."""
    return quote(text, safe="", errors="replace").replace(".", "%2E") or "%20"


class Api:
    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url
        if token is not None and not (token.isascii() and token.isprintable()):
            raise ModelyardError("The API token holds characters that no token has. Copy it again.")
        try:
            self._http = httpx.Client(
                base_url=f"{url}/api/v1",
                headers={"Authorization": f"Bearer {token}"} if token else {},
                timeout=httpx.Timeout(600, connect=10),
                # A proxy cannot reach this machine's loopback.
                trust_env=httpx.URL(url).host not in _LOOPBACK,
            )
        except httpx.InvalidURL as error:
            raise ModelyardError(f'"{url}" is not the address of a site: {error}.') from error

    def get(self, path: str, /, **query: Any) -> Json:
        return self.request("GET", path, params=_given(query))

    def post(self, path: str, /, **body: Any) -> Json:
        return self.request("POST", path, json=body)

    def put(self, path: str, /, **body: Any) -> Json:
        return self.request("PUT", path, json=body)

    def patch(self, path: str, /, **body: Any) -> Json:
        return self.request("PATCH", path, json=body)

    def delete(self, path: str) -> None:
        self.request("DELETE", path)

    def request(self, method: str, path: str, **options: Any) -> Json:
        """The object that a route answers with, which is empty for a 204. `options` are httpx's."""
        return dict(self._answer(dict, method, path, **options))

    def get_list(self, path: str, /, **query: Any) -> list[Any]:
        """For a route that answers with a bare list."""
        return list(self._answer(list, "GET", path, params=_given(query)))

    def get_text(self, path: str, /, **query: Any) -> str:
        with self.stream(path, **query) as response:
            return response.read().decode()

    def items(self, path: str, /, *, limit: int | None = None, **query: Any) -> Iterator[Json]:
        """The items of a paged list: all of them, or the first `limit`."""
        offset = 0
        while limit is None or offset < limit:
            size = _PAGE if limit is None else min(_PAGE, limit - offset)
            page = self.get(path, limit=size, offset=offset, **query)
            yield from page["items"]
            offset += len(page["items"])
            if not page["items"] or offset >= page["count"]:
                return

    @contextmanager
    def stream(self, path: str, /, *, body: Json | None = None, **query: Any) -> Iterator[httpx.Response]:
        """A successful response whose body is not yet read: see its `iter_bytes`. With a `body`, it is a POST."""
        method = "GET" if body is None else "POST"
        with self._translating(), self._http.stream(method, path, params=_given(query), json=body) as response:
            if not response.is_success:
                response.read()
                raise self._failure(response)
            yield response

    def download(self, path: str, destination: Path, /, **query: Any) -> Path:
        """Streams a file to `destination`, which is replaced only once the whole file has arrived."""
        partial = destination.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with self.stream(path, **query) as response, partial.open("xb") as file:
                file.writelines(response.iter_bytes())
            return partial.replace(destination)
        except OSError as error:
            raise ModelyardError(f"{destination} cannot be written: {error.strerror}.") from error
        finally:
            with suppress(OSError):
                partial.unlink()

    def close(self) -> None:
        self._http.close()

    def find(self, collection: str, noun: str, name_or_id: str) -> Json:
        """The item of a list that has this name or, failing that, this id."""
        named = self.get(collection, name=name_or_id)["items"]
        if len(named) > 1:
            ids = ", ".join(item["id"] for item in named)
            raise ModelyardError(f'Several {noun}s are called "{name_or_id}". Give one of their ids: {ids}.')
        if found := named or self.get(collection, id=name_or_id)["items"]:
            return dict(found[0])
        others = ", ".join(item["name"] for item in self.get(collection, limit=10)["items"])
        raise ModelyardError(f'There is no {noun} "{name_or_id}".' + (f" There are: {others}." if others else ""))

    def project(self, name_or_id: str | None) -> Json:
        return self.find("/projects", "project", name_or_id) if name_or_id else self.get("/me/project")

    def _answer(self, shape: type, method: str, path: str, **options: Any) -> Any:
        with self._translating():
            response = self._http.request(method, path, **options)
        if response.status_code == 204:
            return shape()
        if response.is_success and isinstance(body := _json(response), shape):
            return body
        raise self._failure(response)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except httpx.TransportError as error:
            raise Unreachable(f"{self.url} does not answer ({error}). Is `modelyard up` running there?") from error
        except UnicodeError as error:
            raise ModelyardError("An argument is not valid text in this terminal's encoding.") from error

    def _failure(self, response: httpx.Response) -> ModelyardError:
        status, body = response.status_code, _json(response)
        failure = Unreachable if status in (502, 503, 504) else ModelyardError
        if isinstance(body, dict) and "detail" in body:
            wait = response.headers.get("Retry-After", "")
            return failure(body["detail"], status, float(wait) if wait.isdecimal() else None)
        return failure(f"{self.url} did not answer as a Modelyard site does (HTTP {status}).", status)


def _given(query: Json) -> Json:
    return {name: value for name, value in query.items() if value is not None}


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None
