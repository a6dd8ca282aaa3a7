"""Small components of the tests' own count their calls, so that what ran is known apart from what a run reports."""

import gc
import weakref
from itertools import count

import polars as pl
import pytest
from pydantic import Field

from modelyard.tables import Table
from modelyard_training.graph import NodeFailure, execute
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.cache import code
from modelyard_training.graph.cache.results import Cache
from modelyard_training.graph.declare import Step, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.registry import components
from modelyard_training.graph.rows import Rows
from tests.support.tables import flowers_csv
from tests.training.graph.harness import Recorder, mlp, node, table_of

calls, made, outside = [], {}, {}


class ShiftParams(Params):
    by: int = Field(1, title="Amount", description="What to add.")
    most: int = Field(100, title="Most", description="A cap.")


def unknown(draft, params, **inputs):
    return None


@component("Shift", "Data", preview=unknown)
def shift(step: Step, params: ShiftParams, table: Rows) -> Table:
    calls.append(step.node)
    if params.by < 0:
        raise Fault("It cannot go down.")
    gc.collect(0)
    step.log(f"alive: {sorted(id for id, value in made.items() if value())}")
    made[step.node] = weakref.ref(table)
    step.warn("shifted.")
    step.metric("by", 0, params.by)
    step.output_file("txt").write_text(str(params.by))
    return Table(
        table.frame.select((pl.col("x") + params.by + outside.get("drift", 0)).clip(0, params.most)), table.columns
    )


@component("Again", "Data", preview=unknown)
def again(step: Step, params: Params, start: Rows, end: Rows) -> Rows:
    calls.append(step.node)
    return step.replay("start", Rows.of(table_of({"x": [50]})), "end")


@component("Live", "Data", preview=unknown)
def live(step: Step, params: Params) -> Table:
    calls.append(step.node)
    return step.context.load_dataset("data", None)


@pytest.fixture(autouse=True)
def own_components(monkeypatch):
    for one in (shift, again, live):
        monkeypatch.setitem(components(), one.spec.name, one)
    outside.clear()


class Runs:
    """Runs on one machine, which remember the run before as the site does."""

    def __init__(self, folder):
        self.folder, self.cache, self.previous, self.numbers = folder, folder / "cache", {}, count()

    def __call__(self, graph, x=(1, 2, 3), tables=None, **options):
        calls.clear(), made.clear()
        self.last = Recorder(tables or {"data": table_of({"x": list(x)})}, self.folder / str(next(self.numbers)))
        try:
            execute(graph, self.last, Cache(self.cache, previous=self.previous, **options))
        finally:
            self.previous |= {id: ending.signature for id, ending in self.last.endings.items()}
        return {id: " ".join(map(str, one.causes)) for id, one in self.last.endings.items() if not one.cached}

    def x(self, id):
        return [row[0] for row in self.last.endings[id].outputs[0].table.rows]


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)


def forked(name="data", **params):
    """dataset → a → b → c, and dataset → side."""
    p = Builder()
    table = source = p.dataset(dataset=name)
    for id in "abc":
        table = p.shift(table, id=id, **params.get(id, {}))
    p.shift(source, id="side")
    return p.graph()


def test_a_second_run_computes_nothing_and_gives_all_that_the_first_did(run):
    assert set(run(forked()).values()) == {"It has not run before."}
    first = run.last
    assert (run(forked()), calls, run.x("c")) == ({}, [], [4, 5, 6])
    assert [line for line in run.last.lines if "from the cache" not in line] == first.lines
    assert (run.last.results, run.last.curves) == (first.results, first.curves)
    assert ((run.last.outputs / "b.txt").read_text(), run.last.endings["b"].warnings) == ("1", ["shifted."])


def test_changing_one_parameter_reruns_only_the_nodes_downstream(run):
    run(forked())
    reasons = run(forked(b={"by": 5}))
    assert reasons == {"b": '"Amount" changed from 1 to 5.', "c": 'Its input from "Shift" changed.'}
    assert (calls, run.x("c")) == (["b", "c"], [8, 9, 10])
    assert run(forked(b={"by": 1})) == {}


def test_a_change_that_leaves_an_output_as_it_was_goes_no_further(run):
    run(forked())
    assert list(run(forked(a={"most": 99}))) == ["a"]


def test_a_dataset_is_known_by_its_content_and_not_by_its_name(run):
    run(forked())
    assert run(forked("copy"), tables={"copy": table_of({"x": [1, 2, 3]})}) == {}
    assert run(forked(), x=[1, 2, 4])["dataset"] == "The data changed."
    assert run.x("c") == [4, 5, 7]


def test_a_source_with_no_fingerprint_is_read_every_time(run):
    p = Builder()
    p.shift(p.live())
    run(p.graph())
    assert run(p.graph()) == {"live": "It reaches outside the pipeline, so it runs every time."}
    run(p.graph(), x=[7])
    assert run.x("shift") == [8]


@pytest.mark.parametrize(
    ("name", "other", "reason"),
    [
        ("code_digest", lambda modules: "other", "The component's code changed."),
        ("device_kind", lambda: "NVIDIA H100", "CPU to NVIDIA H100."),
        ("library_versions", lambda now=code.library_versions: now() | {"polars": "9"}, f"{pl.__version__} to 9."),
    ],
)
def test_other_code_or_another_device_is_another_result(run, monkeypatch, name, other, reason):
    run(forked())
    monkeypatch.setattr(code, name, other)
    assert run(forked())["c"].endswith(reason)


def test_a_node_says_when_only_the_machine_or_the_runs_choice_is_the_cause(run, tmp_path):
    run(forked())
    assert set(run(forked(), reuse=False).values()) == {"The run did not use the cache."}
    run.cache = tmp_path / "another machine"
    assert set(run(forked()).values()) == {"Nothing changed, but this machine holds no result for it."}


def test_a_node_that_replays_others_depends_on_them_even_when_its_inputs_are_the_same(run):
    def graph(most):
        p = Builder()
        source = p.dataset(dataset="data")
        p.again(source, p.shift(source, most=most))
        return p.graph()

    run(graph(100))
    assert run(graph(20))["again"] == '"Shift", which lies between its inputs, changed.'
    assert run.x("again") == [20]


def test_what_ran_before_a_failure_is_kept(run):
    with pytest.raises(NodeFailure):
        run(forked(c={"by": -1}))
    assert list(run(forked())) == ["c", "side"]


def test_a_value_is_freed_after_its_last_use(run):
    run(forked())
    # Of the inputs of a and b, only the dataset is still needed when c runs.
    assert [line for line in run.last.lines if "alive" in line][2] == "Shift: alive: ['a']"


@pytest.mark.parametrize(
    "damage", [lambda file: file.write_bytes(file.read_bytes()[:-1] + b"?"), lambda file: file.unlink()]
)
def test_no_damaged_file_changes_a_result(run, damage, tmp_path):
    run(forked())
    for place in range(len(list(run.cache.iterdir()))):
        run.cache = tmp_path / f"cache {place}"
        run(forked())
        damage(sorted(run.cache.iterdir())[place])
        run(forked(c={"by": 2}))
        assert (run.x("c"), (run.last.outputs / "b.txt").read_text()) == ([5, 6, 7], "1")


def test_when_a_lost_value_comes_out_otherwise_all_that_used_it_runs_again(run):
    def graph(by):
        p = Builder()
        shared = p.shift(p.dataset(dataset="data"), id="a")
        p.shift(shared, id="early")
        p.shift(shared, id="late", by=by)
        return p.graph()

    run(graph(1))
    for blob in run.cache.glob("*.blob"):
        if blob.read_bytes().startswith(b"ARROW"):
            blob.write_bytes(b"")
    outside["drift"] = 10
    assert run(graph(2))["a"] == "Its stored result was damaged or incomplete."
    assert (run.x("a"), run.x("early"), run.x("late")) == ([12, 13, 14], [23, 24, 25], [24, 25, 26])


def test_a_cache_that_is_too_small_or_cannot_be_written_costs_only_time(run, tmp_path):
    for _ in range(2):
        run(forked(), most_bytes=3 * 4096)
        assert (run.x("c"), len(list(run.cache.iterdir())) <= 3) == ([4, 5, 6], True)
    run.cache = tmp_path / "file"
    run.cache.touch()
    run(forked())
    assert (run.x("c"), run.last.lines[-1]) == ([4, 5, 6], "Some results could not be cached: File exists.")


@pytest.mark.slow
def test_a_network_is_not_trained_again_for_a_moved_card_and_learns_alike_from_cached_features(run, tmp_path):
    tables = {"data": table_of(flowers_csv())}
    graph = mlp(tables["data"], "species", train={"epochs": 2})
    run(graph, tables=tables)
    first = run.last
    params = components()["network"].params.model_validate(node(graph, "network").params).model_dump(mode="json")
    params["architecture"]["layers"][0]["position"] = {"x": 5, "y": 500}
    node(graph, "network").params = params
    assert run(graph, tables=tables) == {}
    assert (run.last.results, run.last.predictions.equals(first.predictions)) == (first.results, True)
    node(graph, "train").params["patience"] = 31
    assert list(run(graph, tables=tables)) == ["train"]
