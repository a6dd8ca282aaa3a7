"""Ingesting and profiling a large CSV file, against Polars alone converting it to Parquet.

Each run is a process of its own, so that its peak memory is its own. Exits with status 1 unless the stored table is
right, the time is within 3× Polars', the memory is under 1.5 GB, and the time per byte stays level from a tenth of
the size.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

TIME_LIMIT = 3.0
MEMORY_LIMIT = 1.5e9
GROWTH_LIMIT = 1.25
TYPES = {
    "order_id": "id",
    "customer": "id",
    "placed_at": "datetime",
    "ship_date": "date",
    "country": "category",
    "city": "category",
    "zip": "category",
    "channel": "category",
    "quantity": "integer",
    "unit_price": "number",
    "discount": "number",
    "weight_kg": "number",
    "returned": "boolean",
    "comment": "text",
}
_BATCH_ROWS = 50_000
_CITIES = ["Boston", "New York", "São Paulo", "Zürich", "Köln", "北京", "Washington, D.C.", "Paris", "Lagos", "Osaka"]
_WORDS = ["fast", "late", "delivery", "box", "was", "damaged,", "great", "value", "would", "order", "again", "too"]


def _orders(first: int, random: np.random.Generator) -> pl.DataFrame:
    rows = _BATCH_ROWS

    def pick(values: list[str]) -> pl.Series:
        return pl.Series(values).gather(random.integers(len(values), size=rows))

    def with_gaps(values: pl.Series, share: float) -> pl.Series:
        return values.set(pl.Series(random.random(rows) < share), None)

    seconds = 1_600_000_000 + random.integers(10**8, size=rows)
    placed = pl.Series(seconds * 1000).cast(pl.Datetime("ms"))
    comments = pick(_WORDS)
    for _ in range(6):
        comments += " " + pick(_WORDS)
    return pl.DataFrame(
        {
            "order_id": np.arange(first, first + rows),
            "customer": "C" + pl.Series(random.integers(10**9, 10**10, size=rows)).cast(pl.String),
            "placed_at": placed.dt.to_string("%Y-%m-%d %H:%M:%S"),
            "ship_date": with_gaps(pl.Series(seconds // 86400 + random.integers(9, size=rows)).cast(pl.Date), 0.02),
            "country": pick(["US", "BR", "CH", "DE", "CN", "FR", "NG", "JP"]),
            "city": pick(_CITIES),
            "zip": pick([f"{code:05}" for code in range(1001, 99_999, 37)]),
            "channel": with_gaps(pick(["web", "shop", "phone", "partner"]), 0.05).fill_null("NA"),
            "quantity": random.geometric(0.3, rows),
            "unit_price": random.lognormal(3, 1, rows).round(2),
            "discount": with_gaps(pl.Series(random.integers(50, size=rows) / 100), 0.3),
            "weight_kg": random.gamma(2, 1.5, rows).round(4),
            "returned": random.random(rows) < 0.08,
            "comment": with_gaps(comments + " #" + pl.Series(random.integers(10**5, size=rows)).cast(pl.String), 0.4),
        }
    )


def write_csv(path: Path, size: int, seed: int = 0) -> int:
    """At least `size` bytes of orders, with ids, dates, codes, gaps, accents and quoted text. Returns the rows."""
    random, rows = np.random.default_rng(seed), 0
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(_orders(rows + 1, random).write_csv(include_header=not rows).encode())
            rows += _BATCH_ROWS
    return rows


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def _work(who: str, source: Path, parquet: Path) -> None:
    from modelyard import tables

    start, cpu_start = time.perf_counter(), time.process_time()
    if who == "polars":
        pl.scan_csv(source).sink_parquet(parquet)
    else:
        result = tables.ingest(source, parquet, tables.ReadOptions(), tables.Limits())
        types = {column.name: column.type for column in result.columns}
        if types != TYPES or result.warnings or result.profile.duplicate_rows:
            sys.exit(f"The file was misread: {types}, {result.warnings}")
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    # Unlike ru_maxrss, this does not inherit the parent's peak.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps([seconds, cpu_seconds, int(status["VmHWM"].split()[0]) * 1024]))


def measure(who: str, source: Path, parquet: Path) -> Run:
    command = [sys.executable, __file__, "--work", who, str(source), str(parquet)]
    return Run(*json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def _totals(parquet: Path) -> tuple[object, ...]:
    """What both readers must agree on. Polars alone drops the zips' zeros and leaves the dates as text."""
    sums = [pl.col("order_id", "quantity").sum(), (pl.col("unit_price") * 100).round().sum(), pl.col("returned").sum()]
    gaps = pl.col("ship_date", "discount", "comment").null_count()
    return pl.scan_parquet(parquet).select(pl.len(), *sums, gaps).collect().row(0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run of each counts")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        _work(arguments.work[0], *map(Path, arguments.work[1:]))
        return 0

    print(f"{'MB':>6} {'rows':>11} {'Polars s':>9} {'ingest s':>9} {'ratio':>6} {'CPU ratio':>10} {'peak MB':>8}")
    pace, met = [], True
    for megabytes in (arguments.megabytes // 10, arguments.megabytes):
        with tempfile.TemporaryDirectory() as name:
            source, outputs = Path(name, "orders.csv"), {who: Path(name, who) for who in ("polars", "modelyard")}
            rows = write_csv(source, megabytes * 10**6)
            pairs = [[measure(who, source, path) for who, path in outputs.items()] for _ in range(arguments.repeats)]
            peer, ours = (min(runs, key=lambda run: run.seconds) for runs in zip(*pairs, strict=True))
            peak = max(run.peak_bytes for _, run in pairs)
            met = met and _totals(outputs["polars"]) == _totals(outputs["modelyard"])
            pace.append(ours.seconds / source.stat().st_size)
        ratio = ours.seconds / peer.seconds
        times = f"{peer.seconds:9.2f} {ours.seconds:9.2f} {ratio:6.2f} {ours.cpu_seconds / peer.cpu_seconds:10.2f}"
        print(f"{megabytes:6,} {rows:11,} {times} {peak / 1e6:8.0f}", flush=True)
    growth = pace[1] / pace[0]
    print(f"the tables agree: {'yes' if met else 'NO'}")
    print(f"time {ratio:.2f}× Polars'   (limit {TIME_LIMIT:g}×)")
    print(f"peak memory {peak / 1e9:.2f} GB   (limit {MEMORY_LIMIT / 1e9:g} GB)")
    print(f"time per byte {growth:.2f}× that of the smaller file   (limit {GROWTH_LIMIT:g}×)")
    return 0 if met and ratio <= TIME_LIMIT and peak < MEMORY_LIMIT and growth <= GROWTH_LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
