"""The entry point of an import's workload."""

import contextlib
import threading
from types import TracebackType
from typing import Self

import httpx

from modelyard.datasets.reading import readers
from modelyard.datasets.reading.contract import (
    JOB_FILE,
    PROGRESS_ROUTE,
    RESULT_FILE,
    SOURCE,
    ImportProgress,
    Job,
    Unreadable,
)
from modelyard.workspace import Workspace

_INTERVAL = 0.5


class Reporter:
    """Sends the latest word in the background. A report that is lost is not missed, so reading never waits."""

    def __init__(self, workspace: Workspace, route: str = PROGRESS_ROUTE) -> None:
        self._workspace, self._route = workspace, route
        self._latest = ImportProgress(share=None, step="")
        self._closing = threading.Event()

    def __call__(self, share: float | None, step: str) -> None:
        if step != self._latest.step:
            print(step)
        self._latest = ImportProgress(share=None if share is None else min(max(share, 0.0), 1.0), step=step[:200])

    def __enter__(self) -> Self:
        threading.Thread(target=self._send, name="reporter", daemon=True).start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._closing.set()

    def _send(self) -> None:
        transport = httpx.HTTPTransport(uds=str(self._workspace.api_socket), verify=False)
        headers, sent = {"Authorization": f"Bearer {self._workspace.token}"}, self._latest
        with httpx.Client(transport=transport, base_url="http://localhost", headers=headers) as api:
            while not self._closing.wait(_INTERVAL):
                if (latest := self._latest) != sent:
                    with contextlib.suppress(httpx.HTTPError):
                        api.post(self._route, json=latest.model_dump()).raise_for_status()
                        sent = latest


def main() -> None:
    workspace = Workspace.from_environment()
    job = Job.model_validate_json((workspace.inputs / JOB_FILE).read_bytes())
    try:
        with Reporter(workspace) as progress:
            reading = readers.read(workspace.inputs / SOURCE, workspace.outputs, job, progress)
    except Unreadable as error:
        workspace.fail(str(error))
    print(f"Read {reading.rows:,} rows.", *(f"Warning: {warning}" for warning in reading.warnings), sep="\n")
    (workspace.outputs / RESULT_FILE).write_text(reading.model_dump_json(), encoding="utf-8")
