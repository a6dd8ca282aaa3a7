"""Requests to the site. They go through urllib, since a job's environment need not have httpx."""

import http.client
import json
import os
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from modelyard.client import login
from modelyard.client.errors import ModelyardError, Unreachable

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PASSING = (408, 429, 502, 503, 504)
_TIMEOUT = 60.0


def in_workload() -> bool:
    return "MODELYARD_WORKLOAD" in os.environ


def in_notebook() -> bool:
    """A managed notebook is a workload, but it sees many experiments come and go, so it has no run of its own."""
    return "MODELYARD_NOTEBOOK" in os.environ


class Site:
    def __init__(self, url: str | None = None, token: str | None = None, project: str | None = None) -> None:
        self._login = login.current(url, token)
        self.url = self._login.url
        self.is_workloads = in_workload() and not (url or token or project)
        """Whether it is asked as the workload that this process belongs to."""
        self.project_id = os.environ["MODELYARD_PROJECT"] if self.is_workloads else self._find(project)
        # A proxy cannot reach this machine's loopback.
        direct = urllib.parse.urlsplit(self.url).hostname in _LOOPBACK
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if direct else None))

    def _find(self, project: str | None) -> str:
        from modelyard.client import Client

        with Client(self.url, self._login.token, project) as client:
            return client.project.id

    def request(self, method: str, path: str, body: bytes | Path, content_type: str = "application/json") -> Any:
        """Raises `Unreachable` if the same request may work later."""
        with ExitStack() as stack:
            size, data = (
                (body.stat().st_size, stack.enter_context(body.open("rb")))
                if isinstance(body, Path)
                else (len(body), body)
            )
            headers = {"Content-Type": content_type, "Content-Length": str(size)}
            request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
            request.add_unredirected_header("Authorization", f"Bearer {self._login.token}")
            try:
                with self._opener.open(request, timeout=_TIMEOUT) as response:
                    return _parsed(response.read())
            except urllib.error.HTTPError as error:
                raise self._failure(error) from None
            except (OSError, http.client.HTTPException) as error:
                raise Unreachable(f"{self.url} does not answer ({error}).") from error

    def _failure(self, error: urllib.error.HTTPError) -> ModelyardError:
        with error:
            try:
                detail = str(_parsed(error.read())["detail"])
            except (OSError, http.client.HTTPException, KeyError, TypeError):
                detail = f"{self.url} did not answer as a Modelyard site does (HTTP {error.code})."
        return (Unreachable if error.code in _PASSING else ModelyardError)(detail, error.code)


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return None
