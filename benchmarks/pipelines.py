"""Validating a graph of 200 nodes, and a run whose every node is cached, both through a real site.

Exits with status 1 unless every validation and every cached run is within its limit.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.launch import site, wait_for
from modelyard.client import Client
from modelyard_training import Pipeline

NODES = 200
VALIDATION_LIMIT = 0.2
CACHED_LIMIT = 2.0
NUMBERS = [f"x{number}" for number in range(45)]


def customers(rows: int) -> pl.DataFrame:
    """Fifty columns."""
    generator = np.random.default_rng(0)
    numbers = {name: generator.normal(size=rows) for name in NUMBERS}
    categories = {f"kind{number}": generator.choice(list("abcdef"), rows) for number in range(4)}
    risk = numbers["x0"] * numbers["x1"] + numbers["x2"] + generator.normal(size=rows)
    return pl.DataFrame(numbers | categories | {"left": np.where(risk > 0, "yes", "no")})


def deep(p: Pipeline) -> Pipeline:
    """One chain of steps that leads to a model."""
    train, test = p.split(p.dataset("customers"))
    for number in range(NODES - 5):
        name = NUMBERS[number % len(NUMBERS)]
        if number % 3:
            train = (p.clip if number % 3 == 1 else p.scale)(train, columns=[name])
        else:
            train = p.formula(train, formulas=[{"name": name, "expression": f"{name} * 2 + x0"}])
    p.evaluate(p.linear(p.prepare(train, target="left")), test)
    return p


def wide(p: Pipeline) -> Pipeline:
    """Branches of nine nodes, each with a model of its own: linear, trees or a network."""
    train, test = p.split(p.dataset("customers"))
    for number, learner in zip(range((NODES - 2) // 9), cycle([p.linear, p.boosted_trees, None]), strict=False):
        table = p.formula(train, formulas=[{"name": "product", "expression": f"x0 * x{number + 1}"}])
        table = p.one_hot(p.scale(p.clip(p.fill(table))))
        features = p.prepare(table, target="left")
        model = learner(features) if learner else p.train(p.network(features))
        p.evaluate(model, test)
        if learner:
            p.importance(model, test)
    return p


def typical(p: Pipeline) -> Pipeline:
    """Trees against a network, with the better one registered."""
    train, test = p.split(p.dataset("customers"), method="stratified", column="left")
    features = p.prepare(p.scale(p.clip(p.fill(train))), target="left")
    models = [p.boosted_trees(features, trees=100), p.train(p.network(features), epochs=3, batch_size=256)]
    p.register(*p.compare(*(p.evaluate(model, test) for model in models)), name="churn")
    return p


def polars_schemas(frame: pl.DataFrame) -> None:
    """The peer of `deep`: the columns after each step of a like chain, as the canvas shows them for each node."""
    plan = frame.lazy()
    for number in range(NODES):
        column = pl.col(NUMBERS[number % len(NUMBERS)])
        steps = [column * 2 + pl.col("x0"), column.clip(-3, 3), (column - column.mean()) / column.std()]
        plan = plan.with_columns(steps[number % 3])
        plan.collect_schema()


def timed(action: Callable[[], object], repeats: int) -> list[float]:
    """After one call that is not timed."""
    action()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return times


def validations(p: Pipeline, repeats: int) -> list[float]:
    graph = p.save().graph
    if len(graph["nodes"]) != NODES or (problems := p.client.pipelines.analyse(graph)["problems"]):
        sys.exit(f"{p.name} should have {NODES} sound nodes. {problems if len(graph['nodes']) == NODES else ''}")
    return timed(partial(p.client.pipelines.analyse, graph), repeats)


def run_once(client: Client, pipeline: str, *, cached: bool) -> float:
    """From before the request until the site has recorded the end."""
    # A random pause, so that submissions fall anywhere between two of the scheduler's passes.
    time.sleep(random.uniform(0.5, 1))
    submitted = time.time()
    id = client.api.post(f"/pipelines/{pipeline}/runs")["id"]
    time.sleep(CACHED_LIMIT)  # Asking any sooner would take the processor from what is being timed.
    run = client.runs.wait(id)
    run.require_success()
    if others := [id for id, node in run.nodes.items() if node.cached != cached]:
        sys.exit(f"These nodes were {'not ' * cached}cached: {', '.join(others)}.")
    assert run.finished_at
    return run.finished_at.timestamp() - submitted


def show(title: str, rows: dict[str, Sequence[float]], peer: str) -> None:
    print(f"{title:<44}{'median':>8}{'slowest':>9}{'ratio':>8}")
    for name, times in rows.items():
        ratio = statistics.median(times) / statistics.median(rows[peer])
        print(f"{name:<44}{statistics.median(times):8.3f}{max(times):9.3f}{ratio:7.2f}×")
    print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    frame = customers(options.rows)
    with tempfile.TemporaryDirectory() as folder, site(Path(folder)) as api:
        wait_for("the node", lambda: api.get("/nodes").json()["items"])
        url, token = f"http://127.0.0.1:{api.base_url.port}", api.headers["Authorization"].removeprefix("Bearer ")
        client = Client(url, token, api.get("/projects").json()["items"][0]["id"])
        client.datasets.upload(frame, "customers")
        checks = {
            f"POST /analysis, {shape.__name__}": validations(
                shape(Pipeline(shape.__name__, client=client)), options.repeats
            )
            for shape in (deep, wide)
        }
        schemas = timed(partial(polars_schemas, frame), options.repeats)
        saved = typical(Pipeline("typical", client=client)).save()
        first = run_once(client, saved.id, cached=False)
        again = [run_once(client, saved.id, cached=True) for _ in range(options.repeats)]
        bare = timed(partial(subprocess.check_call, [sys.executable, "-c", "import numpy, polars"]), options.repeats)

    peer = "Polars, a chain's schemas, in this process"
    show(f"Seconds to validate {NODES} nodes (limit {VALIDATION_LIMIT:g})", checks | {peer: schemas}, peer)
    peer = "python -c 'import numpy, polars'"
    runs = {"The first run": [first], "Fully cached": again, peer: bare}
    show(f"Seconds to run {len(saved.graph['nodes'])} nodes (limit {CACHED_LIMIT:g}, cached)", runs, peer)
    return 0 if max(map(max, checks.values())) < VALIDATION_LIMIT and max(again) < CACHED_LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
