"""What is logged, as the requests that carry it."""

import json
import math
import secrets
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

Point = tuple[str, int, float, int]
"""A metric's name, the step, the value, and the time in milliseconds."""


@dataclass
class Parcel:
    """`route` follows the run's own address. A `body` that is a path is a temporary file, which the parcel owns."""

    method: str
    route: str
    body: bytes | Path
    content_type: str = "application/json"
    failures: int = 0

    @property
    def bytes_held(self) -> int:
        return len(self.body) if isinstance(self.body, bytes) else 0

    def move_to_disk(self) -> None:
        if isinstance(self.body, bytes):
            (path := _temporary()).write_bytes(self.body)
            self.body = path

    def discard(self) -> None:
        if isinstance(self.body, Path):
            self.body.unlink(missing_ok=True)

    def parts(self) -> list["Parcel"]:
        """One for each of its entries, if it has several: the site refuses a whole batch for one bad entry."""
        if self.route != "/log":
            return []
        batch = json.loads(self.body if isinstance(self.body, bytes) else self.body.read_bytes())
        del batch["batch_id"]
        alone: list[dict[str, Any]] = []
        for field, entries in batch.items():
            if isinstance(entries, dict):
                alone += [{field: {name: entry}} for name, entry in entries.items()]
            else:
                alone += [{field: [entry]} for entry in entries]
        return [of_batch(**fields) for fields in alone] if len(alone) > 1 else []


def of_batch(**fields: Any) -> Parcel:
    """Its id lets the site ignore it if it comes again because the answer was lost."""
    return Parcel("POST", "/log", json.dumps({"batch_id": secrets.token_hex(12), **fields}).encode())


def of_points(points: Iterable[Point]) -> Parcel:
    metrics: dict[str, dict[str, list[Any]]] = {}
    for name, step, value, time in points:
        series = metrics.get(name) or metrics.setdefault(name, {"steps": [], "values": [], "times": []})
        series["steps"].append(step)
        series["values"].append(value if math.isfinite(value) else json.dumps(value))
        series["times"].append(time)
    return of_batch(metrics=metrics)


def of_file(source: Path, path: str) -> Parcel:
    """With a copy, since a training may write its next checkpoint over this one while it is being sent."""
    route, copy = f"/artifact?path={quote(path, safe='', errors='replace')}", _temporary()
    try:
        shutil.copyfile(source, copy)
    except BaseException:
        copy.unlink()
        raise
    return Parcel("PUT", route, copy, "application/octet-stream")


def of_ending(status: str) -> Parcel:
    return Parcel("POST", "/end", json.dumps({"status": status}).encode())


def _temporary() -> Path:
    with tempfile.NamedTemporaryFile(prefix="modelyard-", delete=False) as file:
        return Path(file.name)
