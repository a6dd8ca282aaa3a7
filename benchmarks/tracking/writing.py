"""The ways to log. Each prepares a batch, and gives the call that sends it, which alone is timed."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import orjson
from mlflow.entities import Metric

from benchmarks.tracking.servers import Server

_JSON = {"Content-Type": "application/json"}
_START_MS = 1_700_000_000_000


class Batch(NamedTuple):
    """The same steps of several metrics."""

    names: list[str]
    steps: list[int]
    values: list[float]

    @property
    def times(self) -> list[int]:
        return [_START_MS + 10 * step for step in self.steps]

    def points(self) -> list[tuple[str, float, int, int]]:
        return [
            (name, *point) for point in zip(self.values, self.times, self.steps, strict=True) for name in self.names
        ]


Way = Callable[[Server, str, Batch], Callable[[], object]]


def stock_client(server: Server, run: str, batch: Batch) -> Callable[[], object]:
    points = batch.points()
    if len(points) == 1:
        return partial(server.client.log_metric, run, *points[0])
    return partial(server.client.log_batch, run, [Metric(*point) for point in points])


def bare_protocol(server: Server, run: str, batch: Batch) -> Callable[[], object]:
    """What the stock client sends, without the time that it takes to check and encode it."""
    metrics = [dict(zip(("key", "value", "timestamp", "step"), point, strict=True)) for point in batch.points()]
    return _post(server, f"{server.url}/api/2.0/mlflow/runs/log-batch", {"run_id": run, "metrics": metrics})


def native_route(server: Server, run: str, batch: Batch) -> Callable[[], object]:
    columns = {"steps": batch.steps, "values": batch.values, "times": batch.times}
    body = {"batch_id": str(batch.steps[0]), "metrics": dict.fromkeys(batch.names, columns)}
    return _post(server, f"/tracked-runs/{run}/log", body)


def _post(server: Server, address: str, body: object) -> Callable[[], object]:
    content = orjson.dumps(body)
    return lambda: server.http.post(address, content=content, headers=_JSON).raise_for_status()


def rate(server: Server, way: Way, metrics: int, steps: int, batches: int) -> float:
    """Points a second, into a new run. What was logged is then read back."""
    run, names = server.new_run(), [f"metric {number}" for number in range(metrics)]
    values = np.random.default_rng(0).normal(size=batches * steps).tolist()
    parts = [slice(start, start + steps) for start in range(0, len(values), steps)]
    calls = [way(server, run, Batch(names, list(range(part.start, part.stop)), values[part])) for part in parts]
    started = time.perf_counter()
    for call in calls:
        call()
    seconds = time.perf_counter() - started
    history = sorted(server.client.get_metric_history(run, names[-1]), key=lambda point: point.step)
    np.testing.assert_array_equal([point.value for point in history], values)
    return metrics * len(values) / seconds
