"""A real site's tracking store against MLflow's own server, both on SQLite, with one caller on loopback.

Exits with status 1 unless batches go in 3× as fast in every way, and the curve loads in 0.5 s with all its spikes.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.suite.machine import hardware
from benchmarks.tracking import curves, servers, writing

LEAST_RATIO = 3.0
MOST_SECONDS = 0.5

# Our way, MLflow's, and a batch's metrics and steps. MLflow takes up to 1,000 points in a batch.
_CASES: dict[str, tuple[writing.Way, writing.Way, int, int]] = {
    "Stock client, 1 metric × 1,000 steps": (writing.stock_client, writing.stock_client, 1, 1000),
    "Stock client, 10 metrics × 100 steps": (writing.stock_client, writing.stock_client, 10, 100),
    "Its requests alone, 10 × 100": (writing.bare_protocol, writing.bare_protocol, 10, 100),
    "Each server's own route, 10 × 100": (writing.native_route, writing.bare_protocol, 10, 100),
    "Stock client, one point a call": (writing.stock_client, writing.stock_client, 1, 1),
}


def _logging(ours: servers.Server, theirs: servers.Server, batches: int, rounds: int) -> bool:
    print(f"{'Points a second':<40}{'Modelyard':>11}{'MLflow':>11}{'ratio':>8}")
    met = True
    for name, (our_way, their_way, metrics, steps) in _CASES.items():
        sides = ((ours, our_way), (theirs, their_way))
        for side in sides:
            writing.rate(*side, metrics, steps, 3)  # To warm up.
        measured = [[writing.rate(*side, metrics, steps, batches) for side in sides] for _ in range(rounds)]
        our_rate, their_rate = map(median, zip(*measured, strict=True))
        print(f"{name:<40}{our_rate:11,.0f}{their_rate:11,.0f}{our_rate / their_rate:7.1f}×")
        met &= steps == 1 or our_rate >= LEAST_RATIO * their_rate
    return met


def _drawing(ours: servers.Server, theirs: servers.Server, points: int, rounds: int) -> bool:
    loaded = {
        f"Modelyard, {points:,} points": (judged := curves.from_modelyard(ours, points, rounds)),
        f"MLflow, {points:,} points": curves.from_mlflow(theirs, points, rounds),
        f"Modelyard, {10 * points:,} points": curves.from_modelyard(ours, 10 * points, rounds),
    }
    print(f"\n{'Loading a curve':<40}{'median, ms':>11}{'slowest':>11}{'points':>8}{'spikes':>10}")
    for name, (middle, slowest, shown, spikes) in loaded.items():
        print(f"{name:<40}{1000 * middle:11,.0f}{1000 * slowest:11,.0f}{shown:8,}{spikes:4} of {curves.SPIKES}")
    return judged.slowest_seconds < MOST_SECONDS and judged.spikes == curves.SPIKES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlflow", type=Path, default=Path(".venv/mlflow/bin/mlflow"))
    parser.add_argument("--batches", type=int, default=40, help="in each measurement")
    parser.add_argument("--points", type=int, default=1_000_000, help="of the curve")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

    with (
        tempfile.TemporaryDirectory() as folder,
        servers.mlflow(options.mlflow, Path(folder, "mlflow")) as theirs,
        servers.modelyard(Path(folder, "site")) as ours,
    ):
        print(hardware(), f"MLflow {theirs.http.get(f'{theirs.url}/version').text}", "", sep="\n")
        logs = _logging(ours, theirs, options.batches, options.rounds)
        draws = _drawing(ours, theirs, options.points, options.rounds)
    return 0 if logs and draws else 1


if __name__ == "__main__":
    sys.exit(main())
