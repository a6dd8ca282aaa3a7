"""Loading a long curve, by the request that each server's own page makes."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.tracking import writing
from benchmarks.tracking.servers import Server

SPIKES = 20
_NAME = "loss"


class Loaded(NamedTuple):
    median_seconds: float
    slowest_seconds: float
    points: int
    spikes: int


def fill(server: Server, way: writing.Way, points: int, batch: int) -> str:
    """A falling, noisy loss, with spikes of one step. Gives the run."""
    generator, run = np.random.default_rng(0), server.new_run()
    values = np.exp(-np.linspace(0, 3, points)) + generator.uniform(0, 0.1, points)
    values[np.arange(SPIKES) * (points // SPIKES) + generator.integers(points // SPIKES // 2, size=SPIKES)] = 10
    for start in range(0, points, batch):
        part = values[start : start + batch].tolist()
        way(server, run, writing.Batch([_NAME], list(range(start, start + len(part))), part))()
    return run


def from_modelyard(server: Server, points: int, rounds: int) -> Loaded:
    run = fill(server, writing.native_route, points, 50_000)
    project = server.http.get(f"/tracked-runs/{run}").json()["project_id"]
    address, query = f"/projects/{project}/tracked-runs/curves", {"runs": run, "names": _NAME}
    return _timed(lambda: server.http.get(address, params=query).json()["curves"][0]["values"], rounds)


def from_mlflow(server: Server, points: int, rounds: int) -> Loaded:
    run = fill(server, writing.bare_protocol, points, 1000)
    address = f"{server.url}/ajax-api/2.0/mlflow/metrics/get-history-bulk-interval"
    query = {"run_ids": run, "metric_key": _NAME, "max_results": "2500"}
    return _timed(lambda: [each["value"] for each in server.http.get(address, params=query).json()["metrics"]], rounds)


def _timed(load: Callable[[], list[float]], rounds: int) -> Loaded:
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        values = load()
        seconds.append(time.perf_counter() - started)
    return Loaded(median(seconds), max(seconds), len(values), values.count(10))
