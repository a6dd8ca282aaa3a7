"""The auto template against the defaults of LightGBM and scikit-learn, on the real tables in MODELYARD_TEST_DATA.

Every fifth row is held out, and Auto never sees it. Exits with status 1 unless its mean over the seeds is within 0.005
(or one row) of the best peer on every table, it is ahead on most, and no search overruns its budget by a tenth.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl

from modelyard.tables import read_table
from modelyard_training import templates
from modelyard_training.graph import execute
from modelyard_training.sdk.local import LocalContext, LocalRun
from modelyard_training.sdk.sources import LocalData, Site

TOLERANCE = 0.005
OVERRUN = 1.1
_LEARNERS = ("boosted_trees", "random_forest", "linear", "train")


@dataclass(frozen=True)
class Case:
    """`best` is the best of LightGBM, a linear model and an MLP, as published with the data to three places."""

    file: str
    target: str
    metric: str
    best: float
    without: tuple[str, ...] = ()


CASES = {
    "penguins": Case("penguins.csv", "species", "accuracy", 1.0),
    "adult": Case("adult-train.csv", "column_15", "auc", 0.929),
    "housing": Case("housing.csv", "median_house_value", "r2", 0.828),
    "bike": Case("bike-hour.csv", "cnt", "r2", 0.949, ("casual", "registered", "instant", "dteday")),
    "wine": Case("winequality-white.csv", "quality", "r2", 0.472),
    "digits": Case("digits.csv.gz", "column_65", "accuracy", 0.981),
    "sms": Case("SMSSpamCollection.tsv", "column_1", "auc", 0.988),
}


def _read(case: Case) -> tuple[pl.DataFrame, pl.DataFrame]:
    path = Path(os.environ["MODELYARD_TEST_DATA"], case.file)
    frame = read_table(path.read_bytes(), filename=path.name).frame.drop(case.without)
    held = pl.int_range(pl.len()) % 5 == 4
    return frame.filter(~held), frame.filter(held)


def _work(name: str, seed: int, budget: float, verbose: bool) -> None:
    """The task is not stated, and the model is scored through its bundle, on raw rows without their target."""
    case = CASES[name]
    train, test = _read(case)
    data = LocalData(name, train, {})
    graph = templates.build(
        "auto", dataset=data.source().info, target=case.target, model_name=name, budget_seconds=budget
    )
    for node in graph.nodes:
        if node.component in ("split", "auto"):
            node.params["seed"] = seed
    context = LocalContext(graph, Site(None, None), {name: data}, None, quiet=not verbose)
    run = LocalRun(execute(graph, context), context)
    predictions, actual = run.bundle.predict(test.drop(case.target)), test[case.target]

    # Only now, so that Auto pays for its own imports.
    from sklearn.metrics import r2_score, roc_auc_score

    if case.metric == "r2":
        score = r2_score(actual, predictions["prediction"].cast(pl.Float64))
    elif case.metric == "auc":
        score = roc_auc_score(actual == actual[0], predictions[f"probability_{actual[0]}"])
    else:
        score = np.mean(predictions["prediction"].cast(actual.dtype).to_numpy() == actual.to_numpy())
    made = [node.component for node in run.results.pipelines[0].graph.nodes if node.component in _LEARNERS]
    print(json.dumps([float(score), run.nodes["auto"].seconds, test.height, made]))


def _measure(name: str, seed: int) -> tuple[float, float, int]:
    """In a process of its own, as a run is."""
    command = [sys.executable, "-m", "benchmarks.auto", *sys.argv[1:], "--work", name, str(seed)]
    score, seconds, rows, made = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print(f"{name:<9} seed {seed}  {CASES[name].metric} {score:.4f}  {seconds:5.1f} s  {' + '.join(made)}", flush=True)
    return score, seconds, rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--budget", type=float, default=60, help="seconds for each search")
    parser.add_argument("--verbose", action="store_true", help="show each search's log")
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if "MODELYARD_TEST_DATA" not in os.environ:
        parser.error("set MODELYARD_TEST_DATA to the folder that holds the tables")
    if arguments.work:
        _work(arguments.work[0], int(arguments.work[1]), arguments.budget, arguments.verbose)
        return 0

    ahead, met = 0, True
    for name in arguments.sets:
        scores, seconds, rows = zip(*(_measure(name, seed) for seed in arguments.seeds), strict=True)
        case, mean = CASES[name], fmean(scores)
        tolerance = max(TOLERANCE, 1 / rows[0]) if case.metric == "accuracy" else TOLERANCE
        is_close, is_ahead = mean >= case.best - tolerance - 1e-12, round(mean, 3) > case.best
        verdict = "ahead" if is_ahead else "within tolerance" if is_close else "BEHIND"
        is_late = max(seconds) > OVERRUN * arguments.budget
        print(f"{name:<9} mean {mean:.4f}, best peer {case.best:.3f}: {verdict}{', LATE' * is_late}", flush=True)
        ahead, met = ahead + is_ahead, met and is_close and not is_late
    print(f"ahead on {ahead} of {len(arguments.sets)}")
    return 0 if met and 2 * ahead > len(arguments.sets) else 1


if __name__ == "__main__":
    sys.exit(main())
