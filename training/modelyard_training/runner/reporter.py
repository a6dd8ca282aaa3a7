"""Sends a run's progress to the API in the background, so that training never waits for the web app."""

import socket
import threading
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from types import TracebackType
from typing import Self

from modelyard_training.runner.protocol import (
    MAX_HISTOGRAMS_PER_REPORT,
    MAX_POINTS_PER_REPORT,
    PROGRESS_ROUTE,
    Binned,
    CurvePoint,
    NodeUpdate,
    Progress,
)

_INTERVAL = 0.25
_PATIENCE_AT_EXIT = 60.0
_TIMEOUT = 30.0


class Reporter:
    """Keeps what it could not deliver, so a restart of the web app leaves no gap in a curve."""

    def __init__(self, api_socket: Path, token: str) -> None:
        self._api_socket, self._token = api_socket, token
        self._lock = threading.Lock()
        self._nodes: dict[str, NodeUpdate] = {}
        self._points: list[CurvePoint] = []
        self._histograms: list[Binned] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._send_until_closed, name="reporter", daemon=True)

    def node(self, node: str, update: NodeUpdate) -> None:
        with self._lock:
            self._nodes[node] = update

    def point(self, point: CurvePoint) -> None:
        with self._lock:
            self._points.append(point)

    def histogram(self, histogram: Binned) -> None:
        with self._lock:
            self._histograms.append(histogram)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._closing.set()
        self._thread.join()
        deadline = time.monotonic() + _PATIENCE_AT_EXIT
        while not self._flush():
            if time.monotonic() > deadline:
                print("The web app could not be reached, so the end of this run's curves is missing.")
                return
            time.sleep(_INTERVAL)

    def _send_until_closed(self) -> None:
        while not self._closing.wait(_INTERVAL):
            self._flush()

    def _flush(self) -> bool:
        """Whether nothing is left to send."""
        while True:
            with self._lock:
                batch = Progress(
                    nodes=dict(self._nodes),
                    points=self._points[:MAX_POINTS_PER_REPORT],
                    histograms=self._histograms[:MAX_HISTOGRAMS_PER_REPORT],
                )
            if not (batch.nodes or batch.points or batch.histograms):
                return True
            try:
                status, answer = self._post(batch)
            except (OSError, HTTPException):
                return False
            if status >= 500:
                return False
            if status >= 400:
                print(f"A progress report was refused: {answer}")
            with self._lock:
                del self._points[: len(batch.points)]
                del self._histograms[: len(batch.histograms)]
                self._nodes = {id: new for id, new in self._nodes.items() if batch.nodes.get(id) is not new}

    def _post(self, batch: Progress) -> tuple[int, str]:
        """With the standard library, since importing httpx would take a tenth of a fully cached run."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        with closing(HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(_TIMEOUT)
            connection.sock.connect(str(self._api_socket))
            connection.request("POST", PROGRESS_ROUTE, batch.model_dump_json().encode(), headers)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")
