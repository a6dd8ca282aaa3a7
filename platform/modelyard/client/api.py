"""Requests to a site, with every failure turned into a `ModelyardError`."""

from typing import Any
from urllib.parse import quote

import httpx

from modelyard.client.errors import ModelyardError, Unreachable

Json = dict[str, Any]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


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

    def get(self, path: str, **query: Any) -> Json:
        return self.request("GET", path, params=query)

    def post(self, path: str, **body: Any) -> Json:
        return self.request("POST", path, json=body)

    def request(self, method: str, path: str, **options: Any) -> Json:
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise Unreachable(f"{self.url} does not answer ({error}). Is `modelyard up` running there?") from error
        except UnicodeError as error:
            raise ModelyardError("An argument is not valid text in this terminal's encoding.") from error
        try:
            body = response.json()
        except ValueError:
            body = None
        if isinstance(body, dict) and response.is_success:
            return body
        failure = Unreachable if response.status_code in (502, 503, 504) else ModelyardError
        if isinstance(body, dict) and "detail" in body:
            raise failure(body["detail"])
        raise failure(f"{self.url} did not answer as a Modelyard site does (HTTP {response.status_code}).")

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
