"""Runs that read from the registry and write to it. Their graphs execute here, between the agent's own steps."""

import csv
import io
from itertools import count

import polars as pl
import pytest
from django.db import transaction

from modelyard.cluster.models import Workload
from modelyard.projects import services as projects
from modelyard_training.graph import execute
from modelyard_training.graph.builder import Builder
from modelyard_training.runner.protocol import PLAN_FILE, Plan
from modelyard_training.runs.kind import PipelineRun
from tests.training.components.judging.cases import customer_table, customers, trees
from tests.training.graph.harness import Recorder


class Project:
    def __init__(self, owner, project, folder):
        self.owner, self.path, self.folder, self.numbers = owner, f"/projects/{project.pk}", folder, count()
        self.dataset = owner.upload(project, pl.DataFrame(customers(200)).write_csv().encode()).json()["id"]

    def begin(self):
        p = Builder()
        return p, *p.split(p.dataset(dataset=self.dataset), test_fraction=0.5)

    def queue(self, p):
        pipeline = self.owner.post(f"{self.path}/pipelines", name="p", graph=p.graph().model_dump(mode="json"))
        return self.owner.post(f"/pipelines/{pipeline['id']}/runs")["id"]

    def work(self, run):
        """Gives the step that records the run."""
        folder, workload = self.folder / str(next(self.numbers)), Workload.objects.get(pk=run)
        folder.mkdir()
        PipelineRun().stage(workload, folder)
        plan = Plan.model_validate_json((folder / PLAN_FILE).read_bytes())
        models = {model.info.name: model.path(folder) for model in plan.models}
        execute(plan.graph, Recorder({self.dataset: customer_table(200)}, folder / "outputs", models=models))
        return transaction.atomic(PipelineRun().collect(workload, folder / "outputs"))

    def finish(self, run):
        self.work(run)()
        return self.owner.get(f"/runs/{run}")

    def challenge(self, without=("id",), target="spend", **params):
        p, train, test = self.begin()
        model = trees(p, p.select(train, mode="drop", columns=list(without)), target)
        p.register(model, p.evaluate(model, test), name="m", **params)
        return self.queue(p)

    @property
    def model(self):
        return self.owner.get(f"{self.path}/models")["items"][0]


@pytest.fixture
def home(owner, project, tmp_path):
    return Project(owner, project, tmp_path)


def outcome(run):
    (found,) = run["results"]["exhibits"]
    return found["version"], found["alias"], found["rival"]


def test_only_a_better_model_takes_the_alias(home):
    gate = {"alias": "production", "condition": "better"}
    runs = [home.finish(home.challenge(without, **gate)) for without in (["plan"], ["age"], ["id"], ["id"])]
    assert list(map(outcome, runs)) == [(1, "production", None), (None, None, 1), (2, "production", 1), (None, None, 2)]
    assert (home.model["aliases"], home.model["latest"]["metrics"]) == (
        {"production": 2},
        runs[2]["reports"][0]["metrics"],
    )


def test_a_model_that_is_overtaken_while_it_is_stored_is_kept_but_takes_no_alias(home):
    gate = {"alias": "production", "condition": "better"}
    record = home.work(slow := home.challenge(["age"], **gate))
    home.finish(home.challenge(**gate))
    record()
    assert outcome(home.owner.get(f"/runs/{slow}")) == (2, None, 1)
    assert home.model["aliases"] == {"production": 1}


def test_a_threshold_is_met_from_the_metrics_good_side(home):
    bars = [("rmse", 1), ("r2", 0.9999), ("rmse", 100), ("r2", 0.5)]
    runs = [home.finish(home.challenge(condition="threshold", metric=name, threshold=bar)) for name, bar in bars]
    assert [outcome(run)[0] for run in runs] == [None, None, 1, 2]


def test_a_run_keeps_the_version_that_held_the_alias_when_it_started(home):
    first = home.finish(home.challenge(["age"], "left", alias="production"))
    p, _, test = home.begin()
    p.evaluate(p.load_model(model="m", alias="production"), test)
    queued = home.queue(p)
    second = home.finish(home.challenge(target="left", alias="production"))
    scores = [run["reports"][0]["metrics"] for run in (first, second, home.finish(queued), home.finish(home.queue(p)))]
    assert scores[0] == scores[2] != scores[1] == scores[3]


def test_analysis_knows_a_registered_model_but_only_in_its_own_project(home, owner):
    home.finish(home.challenge(target="left"))
    p, _, test = home.begin()
    p.select(p.predict(p.load_model(model=home.model["id"]), test, keep=["id"]))
    p.load_model(model="m", alias="staging", id="staged")
    graph = p.graph().model_dump(mode="json")
    found = owner.post(f"{home.path}/analysis", graph=graph)
    assert [one["name"] for one in found["nodes"]["select"]["columns"]] == [
        "id",
        "prediction",
        "probability_No",
        "probability_Yes",
    ]
    assert [(one["node"], one["param"]) for one in found["problems"]] == [("staged", "alias")]
    elsewhere = owner.post(f"/projects/{projects.create_project(owner.user, 'Other').pk}/analysis", graph=graph)
    assert ("load_model", "model") in [(one["node"], one["param"]) for one in elsewhere["problems"]]


def downloaded(owner, run):
    text = owner.call("GET", f"/runs/{run}/nodes/evaluate/predictions.csv").getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_a_cell_of_the_matrix_pages_through_its_rows_the_worst_first(home, owner):
    run = home.finish(home.challenge(target="left"))
    wrong = [row for row in downloaded(owner, run["id"]) if (row["left"], row["prediction"]) == ("true", "No")]
    wrong.sort(key=lambda row: -float(row["probability_No"]))
    path = f"/runs/{run['id']}/nodes/evaluate/examples?actual=Yes&predicted=No"
    page = owner.get(f"{path}&limit=3&offset=2")
    assert page["count"] == len(wrong) == run["reports"][0]["confusion"]["counts"][1][0] >= 5
    shown = [(one["values"][page["columns"].index("id")], one["measure"]) for one in page["items"]]
    assert shown == [(row["id"], float(row["probability_No"])) for row in wrong[2:5]]
    assert owner.get(f"{path}&offset=900")["items"] == []
    assert owner.refusal("GET", f"/runs/{run['id']}/nodes/split/examples")[0] == 404


def test_the_largest_residuals_come_first(home, owner):
    run = home.finish(home.challenge())["id"]
    errors = [abs(float(row["spend"]) - float(row["prediction"])) for row in downloaded(owner, run)]
    items = owner.get(f"/runs/{run}/nodes/evaluate/examples?limit=5")["items"]
    assert [abs(one["actual"] - one["predicted"]) for one in items] == sorted(errors, reverse=True)[:5]
    assert errors[items[0]["row"] - 1] == max(errors)
