"""Training on a million rows by 50 columns, against LightGBM alone on the same file.

Each learner runs dataset → split → prepare → learner → evaluate in a process of its own, with the result cache on, as
a site's run does. Exits with status 1 unless each one's peak memory is within 2 GB and it beats the baseline.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

MEMORY_LIMIT = 2e9
LEARNERS = ("linear", "boosted_trees", "random_forest", "network", "auto")
PEER = "lightgbm"
_NUMBERS, _CATEGORIES = 44, 5
_TABLE, _COLUMNS = "table.parquet", "columns.json"


def _write(folder: Path, rows: int) -> None:
    """Stored as an upload is. Every fourth number has gaps."""
    from modelyard.tables import read_table

    random = np.random.default_rng(0)
    x, codes = random.normal(size=(_NUMBERS, rows)), random.integers(0, 30, (_CATEGORIES, rows))
    signal = x[0] - x[1] + x[2] * x[3] + codes[0] % 2 + random.normal(size=rows)
    x[::4][random.random(x[::4].shape) < 0.05] = np.nan
    kinds = pl.Series([f"kind {number}" for number in range(30)])
    columns = {f"x{number}": pl.Series(values).fill_nan(None) for number, values in enumerate(x)}
    columns |= {f"c{number}": kinds.gather(values) for number, values in enumerate(codes)}
    columns["label"] = pl.Series(["low", "high"]).gather((signal > 0.5).astype(int))
    pl.DataFrame(columns).write_parquet(folder / _TABLE)
    table = read_table((folder / _TABLE).read_bytes(), filename=_TABLE)
    table.frame.write_parquet(folder / _TABLE)
    (folder / _COLUMNS).write_text(json.dumps([column.model_dump(mode="json") for column in table.columns]))


@dataclass(frozen=True)
class _Context:
    """Reads the table as a run's process does, and reports nothing."""

    outputs: Path
    path: Path
    info: Any

    def describe_dataset(self, *_: object) -> Any:
        return self.info

    def dataset_digest(self, *_: object) -> str:
        return "table"

    def load_dataset(self, *_: object) -> Any:
        from modelyard.tables import Table

        return Table(pl.read_parquet(self.path), self.info.columns, [])

    def log(self, *_: object) -> None:
        pass

    metric = progress = node_state = node_started = node_ended = log


def _pipeline(learner: str, folder: Path, rows: int, trees: int, budget: float) -> float:
    from modelyard_training.graph import DatasetInfo, execute
    from modelyard_training.graph.builder import Builder
    from modelyard_training.graph.cache.results import Cache

    p = Builder()
    train, test = p.split(p.dataset(dataset="table"))
    if learner == "auto":
        model = p.auto(train, target="label", budget_seconds=budget)
    elif learner == "network":
        model = p.train(p.network(p.prepare(train, target="label")), epochs=1, batch_size=512)
    else:
        model = p.add(learner, p.prepare(train, target="label"), **({} if learner == "linear" else {"trees": trees}))
    p.evaluate(model, test)
    columns = json.loads((folder / _COLUMNS).read_text())
    info = DatasetInfo(id="table", name="table", version=1, rows=rows, columns=columns)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        context = cast(Any, _Context(Path(scratch, "outputs"), folder / _TABLE, info))
        return execute(p.graph(), context, Cache(Path(scratch, "cache"))).reports[0].metrics["auc"]


def _peer(folder: Path, rows: int, trees: int) -> float:
    from sklearn.metrics import roc_auc_score

    from modelyard.bundle.openmp import import_lightgbm

    lightgbm, frame, cut = import_lightgbm(), pl.read_parquet(folder / _TABLE), rows * 4 // 5
    y = (frame["label"] == "high").to_numpy()
    codes = pl.col(pl.String).cast(pl.Categorical).to_physical()
    x = frame.drop("label").with_columns(codes).cast(pl.Float32).to_numpy(order="c")
    data = lightgbm.Dataset(x[:cut], y[:cut], categorical_feature=list(range(_NUMBERS, _NUMBERS + _CATEGORIES)))
    booster = lightgbm.train({"objective": "binary", "learning_rate": 0.05, "verbosity": -1}, data, trees)
    return float(roc_auc_score(y[cut:], booster.predict(x[cut:])))


def _work(who: str, folder: Path, rows: int, trees: int, budget: float) -> None:
    started = time.perf_counter()
    auc = _peer(folder, rows, trees) if who == PEER else _pipeline(who, folder, rows, trees, budget)
    # Unlike ru_maxrss, this does not inherit the parent's peak.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps([time.perf_counter() - started, int(status["VmHWM"].split()[0]) * 1024, auc]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument("--trees", type=int, default=100, help="for boosting, the forest and the peer")
    parser.add_argument("--budget", type=float, default=60, help="Auto's seconds")
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        _work(arguments.work[0], Path(arguments.work[1]), arguments.rows, arguments.trees, arguments.budget)
        return 0

    met, peer_peak = True, 0
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder), arguments.rows)
        print(f"{'':<14} {'seconds':>8} {'AUC':>6} {'peak MB':>8} {'× peer':>7}", flush=True)
        for who in (PEER, *arguments.learners):
            command = [sys.executable, "-m", "benchmarks.large_table", *sys.argv[1:], "--work", who, folder]
            seconds, peak, auc = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
            peer_peak = peer_peak or peak
            print(f"{who:<14} {seconds:8.1f} {auc:6.3f} {peak / 1e6:8,.0f} {peak / peer_peak:7.2f}", flush=True)
            met = met and (who == PEER or (peak <= MEMORY_LIMIT and auc > 0.5))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
