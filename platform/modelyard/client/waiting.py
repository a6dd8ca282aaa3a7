"""Watching work until it ends. The work survives a restart of the site, and so does the watch."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from modelyard.client.api import Api, Json, segment
from modelyard.client.errors import Unreachable
from modelyard.client.status_line import StatusLine

_INTERVAL = 0.25
_OUTAGE_PATIENCE = 120.0


def poll(api: Api, path: str, until: Callable[[Json], bool], **query: Any) -> Iterator[Json]:
    """Each reading of `path`, up to and including the first for which `until` holds."""
    while True:
        yield (reading := _get_patiently(api, path, **query))
        if until(reading):
            return
        time.sleep(_INTERVAL)


def wait(api: Api, path: str, until: Callable[[Json], bool], timeout: float | None) -> Json:
    started = time.monotonic()
    with StatusLine() as line:
        for reading in poll(api, path, until):
            if until(reading):
                break
            if timeout is not None and time.monotonic() - started >= timeout:
                raise TimeoutError(
                    f"{reading['name']} is {reading['state']} after {timeout:g} s. {reading['reason']}".strip()
                )
            line.state_of(reading)
    return reading


def read_log(
    api: Api, workload_id: str, *, follow: bool, tail: int | None = None, rank: int | None = None
) -> Iterator[str]:
    """The log so far, or with `follow` up to the workload's end. A quiet spell gives empty pieces."""
    path = f"/workloads/{segment(workload_id)}/logs"
    piece = api.get(path, tail=tail, rank=rank)
    while True:
        yield piece["text"]
        if not piece["more"]:
            if piece["finished"] or not follow:
                return
            time.sleep(_INTERVAL)
        piece = _get_patiently(api, path, after=piece["cursor"], rank=rank)


def read_workload(api: Api, workload_id: str) -> Json:
    return _get_patiently(api, f"/workloads/{segment(workload_id)}")


def _get_patiently(api: Api, path: str, **query: Any) -> Json:
    deadline = time.monotonic() + _OUTAGE_PATIENCE
    while True:
        try:
            return api.get(path, **query)
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
