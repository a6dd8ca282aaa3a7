"""An endpoint's traffic, its drift, and the requests that it has captured."""

import base64
from datetime import datetime
from pathlib import Path

from modelyard.client.api import segment
from modelyard.client.resource import Resource, Result


class Figures(Result):
    """`rate` is in requests a second. `refused` counts 4xx answers, and `failed` 5xx."""

    requests: int
    rate: float
    refused: int
    failed: int
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    rows: int
    batch_size: float | None


class StatusCount(Result):
    status: int
    requests: int


class BatchSizeCount(Result):
    up_to_rows: int
    batches: int


class VersionTraffic(Result):
    version: int
    shadow: bool
    total: Figures
    points: list[Figures]
    statuses: list[StatusCount]
    batches: list[BatchSizeCount]


class Traffic(Result):
    step_seconds: int
    times: list[datetime]
    versions: list[VersionTraffic]


class Bin(Result):
    """`expected` and `seen` are shares of the rows."""

    kind: str
    label: str | None
    low: float | None
    high: float | None
    expected: float
    seen: float


class DriftColumn(Result):
    key: str
    role: str
    name: str
    measure: str
    score: float | None
    drifted_since: datetime | None
    warns: bool
    bins: list[Bin]


class Gathering(Result):
    rows: int
    wanted: int


class Drift(Result):
    version: int
    state: str
    """`unprofiled`, `waiting`, `steady` or `drifted`."""
    has_profile: bool
    baseline_at: datetime | None
    gathering: Gathering | None
    rows: int
    fewest_rows: int
    since: datetime | None
    threshold: float
    columns: list[DriftColumn]

    @property
    def warnings(self) -> list[DriftColumn]:
        return [column for column in self.columns if column.drifted_since and column.warns]


class CaptureSummary(Result):
    id: str
    version: int
    at: datetime
    protocol: str
    status: int
    seconds: float
    request_size: int
    reply_size: int


class Body(Result):
    encoding: str
    content: str
    is_cut: bool

    @property
    def data(self) -> bytes:
        return base64.b64decode(self.content) if self.encoding == "base64" else self.content.encode()


class Capture(CaptureSummary):
    request: Body
    reply: Body


class Monitoring(Resource):
    """`endpoint` is a name or an id. A `version` that is left out is the one that answers."""

    def traffic(self, endpoint: str, *, span: str = "1h") -> Traffic:
        """Over the last 15m, 1h, 6h, 24h, 7d or 30d."""
        return Traffic.model_validate(self._api.get(f"{self._path(endpoint)}/traffic", span=span))

    def drift(self, endpoint: str, *, version: int | None = None) -> Drift:
        return Drift.model_validate(self._api.get(f"{self._path(endpoint)}/drift", version=version))

    def set_warning(self, endpoint: str, key: str, *, warns: bool) -> None:
        """Whether the drift of a column, such as `input:age`, raises a warning."""
        self._api.put(f"{self._path(endpoint)}/drift/warnings", key=key, warns=warns)

    def take_baseline(self, endpoint: str, *, version: int | None = None, rows: int = 1000) -> Drift:
        """From now on, traffic is compared with the next `rows` sampled rows. It returns before they have come."""
        answer = self._api.post(f"{self._path(endpoint)}/drift/baseline", version=version, rows=rows)
        return Drift.model_validate(answer)

    def drop_baseline(self, endpoint: str, *, version: int | None = None) -> Drift:
        """Stops taking a baseline or, if none is being taken, goes back to the training profile."""
        query = {} if version is None else {"version": version}
        return Drift.model_validate(self._api.request("DELETE", f"{self._path(endpoint)}/drift/baseline", params=query))

    def captures(
        self, endpoint: str, *, version: int | None = None, errors: bool = False, limit: int | None = None
    ) -> list[CaptureSummary]:
        """Newest first, and of every version unless one is given."""
        items = self._api.items(f"{self._path(endpoint)}/captures", limit=limit, version=version, errors=errors)
        return [CaptureSummary.model_validate(item) for item in items]

    def capture(self, endpoint: str, id: str) -> Capture:
        return Capture.model_validate(self._api.get(f"{self._path(endpoint)}/captures/{segment(id)}"))

    def download_captures(
        self, endpoint: str, path: str | Path, *, version: int | None = None, errors: bool = False
    ) -> Path:
        """A line of JSON for each, with its bodies, oldest first."""
        return self._api.download(f"{self._path(endpoint)}/captures.jsonl", Path(path), version=version, errors=errors)

    def delete_captures(self, endpoint: str) -> None:
        self._api.delete(f"{self._path(endpoint)}/captures")

    def _path(self, endpoint: str) -> str:
        return f"/endpoints/{self._api.find(f'{self._home}/endpoints', 'endpoint', endpoint)['id']}"
