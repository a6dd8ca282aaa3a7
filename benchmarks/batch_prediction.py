"""Peak memory and speed of batch prediction as a table grows, against predicting the table whole.

Each size runs in a process of its own, with one thread, as a workload with one CPU does. The peer reads the table into
memory, calls `Bundle.predict` and writes the result. Exits with status 1 if the peak on the largest table is more
than 1.25 times the peak on the smallest, or if the two ways disagree.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from modelyard.bundle import Bundle, Manifest
from modelyard.bundle.preprocessing import CategoryEncoder, NumberEncoder, Preprocessing, Scaling
from modelyard.cluster.agent.variables import thread_variables
from modelyard.tables import Column, Field
from modelyard.tables.stored import ParquetWriter, batch_rows

# From run to run, the peak on one table varies by a tenth.
LIMIT = 1.25
WAYS = ("batch", "whole")
_NUMBERS = [f"x{number}" for number in range(16)]
_KINDS = [f"kind {number}" for number in range(8)]
_BUNDLE, _TABLE, _RESULT = "bundle.zip", "table.parquet", "result.parquet"


def _rows(start: int, count: int) -> pl.DataFrame:
    random = np.random.default_rng(start)
    numbers = {name: random.normal(size=count).round(3) for name in _NUMBERS}
    kinds = pl.Series(_KINDS).gather(random.integers(0, len(_KINDS), count))
    return pl.DataFrame({"id": np.arange(start, start + count), **numbers, "kind": kinds})


def _write_table(path: Path, rows: int) -> None:
    """Stored as an upload is."""
    schema = _rows(0, 1).schema
    writer, step = ParquetWriter(path, schema), batch_rows(len(schema))
    for start in range(0, rows, step):
        writer.write(_rows(start, min(step, rows - start)))
    writer.close()


def _write_bundle(path: Path) -> None:
    import keel
    from keel import nn

    width, keys = len(_NUMBERS) + len(_KINDS), keel.random.split(keel.random.key(0), 2)
    network = nn.Sequential([nn.Dense(width, 64, key=keys[0]), nn.Activation("relu"), nn.Dense(64, 3, key=keys[1])])
    program = keel.export.export(network, keel.ShapeDtypeStruct((width,), np.float32)).serialize()
    fields = [Field(name=name, type="number") for name in _NUMBERS]
    fields.append(Field(name="kind", type="category", categories=_KINDS))
    numbers = [NumberEncoder(column=name, fill=0, scaling=Scaling(centre=0, scale=1)) for name in _NUMBERS]
    preprocessing = Preprocessing(encoders=[*numbers, CategoryEncoder(column="kind", categories=[*_KINDS])])
    manifest = Manifest(task="classification", target="y", classes=["a", "b", "c"], inputs=fields)
    Bundle.create(manifest, preprocessing, program, _rows(0, 8)).save(path)


def _work(way: str, folder: Path, rows: int) -> None:
    from modelyard_serving.batches.plan import Plan
    from modelyard_serving.batches.scoring import score

    bundle, started = Bundle.load(folder / _BUNDLE), time.perf_counter()
    if way == "batch":
        fields = [Field(name="id", type="id"), *bundle.manifest.inputs]
        keep = [Column(name=field.name, type=field.type, missing=0, distinct=0) for field in fields]
        plan = Plan(rows=rows, inputs={field.name: [field.name] for field in fields[1:]}, keep=keep, most_columns=100)
        score(bundle, folder / _TABLE, plan, folder / _RESULT, lambda share, step: None)
    else:
        table = pl.read_parquet(folder / _TABLE)
        table.hstack(bundle.predict(table)).write_parquet(folder / _RESULT, compression_level=1)
    seconds = time.perf_counter() - started
    # Unlike ru_maxrss, this does not inherit the parent's peak.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps([seconds, int(status["VmHWM"].split()[0]) * 1024]))


def _measure(way: str, folder: Path, rows: int) -> tuple[float, int, float]:
    """Seconds, peak bytes, and a sum that depends on each row's answer and place."""
    command = [sys.executable, "-m", "benchmarks.batch_prediction", "--rows", str(rows), "--work", way, str(folder)]
    done = subprocess.run(command, env=os.environ | thread_variables(1), stdout=subprocess.PIPE, check=True)
    seconds, peak = json.loads(done.stdout)
    weighted = (pl.col("probability_a") * (pl.col("id") % 7)).sum()
    return seconds, peak, pl.scan_parquet(folder / _RESULT).select(weighted).collect().item()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 4_000_000, 10_000_000])
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        _work(arguments.work[0], Path(arguments.work[1]), arguments.rows[0])
        return 0

    peaks, agree = [], True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_bundle(folder / _BUNDLE)
        print(f"{'rows':>11} {'peak MB':>8} {'whole':>7} {'× peer':>7} {'rows/s':>10} {'whole':>10} {'× peer':>7}")
        for rows in sorted(arguments.rows):
            _write_table(folder / _TABLE, rows)
            (seconds, peak, total), (their_seconds, their_peak, theirs) = (_measure(way, folder, rows) for way in WAYS)
            memory = f"{peak / 1e6:8,.0f} {their_peak / 1e6:7,.0f} {peak / their_peak:7.2f}"
            speed = f"{rows / seconds:10,.0f} {rows / their_seconds:10,.0f} {their_seconds / seconds:7.2f}"
            print(f"{rows:11,} {memory} {speed}", flush=True)
            peaks.append(peak)
            agree = agree and bool(np.isclose(total, theirs, rtol=1e-6))
    growth = peaks[-1] / peaks[0]
    print(f"growth {growth:.2f}×   (limit {LIMIT:g}×). The results {'agree' if agree else 'DISAGREE'}.")
    return 0 if growth <= LIMIT and agree else 1


if __name__ == "__main__":
    sys.exit(main())
