"""The routes behind the tracking pages."""

import base64
import csv
import io
import json
from urllib.parse import urlencode

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from modelyard.storage.models import StoredFile
from modelyard_training.tracking import instants
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import logging


class Board:
    def __init__(self, caller, project_id):
        self.caller, self.home = caller, f"/projects/{project_id}"
        self.runs = f"{self.home}/tracked-runs"

    def start(self, name="run", experiment="tuning", metrics=None, **batch):
        id = self.caller.post(self.runs, name=name, experiment=experiment)["id"]
        points = {key: {"steps": list(range(len(each))), "values": each} for key, each in (metrics or {}).items()}
        self.send("POST", f"/tracked-runs/{id}/log", metrics=points, **batch)
        return id

    def send(self, method, path, /, **body):
        response = self.caller.call(method, path, body or None)
        assert response.status_code < 300, response.content

    def fetch(self, path, /, **query):
        return self.caller.call("GET", f"{path}?{urlencode(query, doseq=True)}")

    def get(self, path, /, **query):
        response = self.fetch(path, **query)
        assert response.status_code == 200, response.content
        return json.loads(response.content, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    def names(self, **query):
        return [run["name"] for run in self.get(self.runs, **query)["items"]]

    def curve(self, run, name="loss", **query):
        [curve] = self.get(f"{self.runs}/curves", runs=run, names=name, **query)["curves"]
        return curve

    def sheet(self, **query):
        content = b"".join(self.fetch(f"{self.runs}/export", **query).streaming_content)
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))

    def store(self, run, path, content):
        assert self.caller.call("PUT", f"/tracked-runs/{run}/artifact?{urlencode({'path': path})}", content).json()


@pytest.fixture
def board(owner, project):
    return Board(owner, project.pk)


@pytest.fixture
def tuned(board):
    return {
        "slow": board.start("slow", params={"lr": "1e-3", "seed": "0"}, metrics={"val loss": [0.9, 0.5]}),
        "good": board.start("good", params={"lr": "0.02", "seed": "0"}, metrics={"val loss": [0.1, 0.6]}),
        "blown": board.start("blown", params={"lr": "10", "seed": "0"}, metrics={"val loss": [3, "Infinity", "NaN"]}),
        "other": board.start("other", "elsewhere", tags={"note": "x"}),
    }


def png(shade):
    Image.new("L", (2, 2), shade).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_the_table_is_filtered_sorted_and_paged(board, tuned):
    assert board.names(order="params.lr DESC") == ["blown", "good", "slow", "other"]
    assert board.names(order="metrics.`val loss`", limit=2) == ["slow", "good"]
    assert board.names(order="min.`val loss`", limit=2, offset=1) == ["slow", "blown"]
    assert board.names(filter="params.lr < 1 and metrics.`val loss` > 0.55") == ["good"]
    assert board.names(search="OW", order="name") == ["blown", "slow"]
    assert board.names(ids=[tuned["other"], tuned["slow"]], order="experiment") == ["other", "slow"]
    assert board.names(status="failed") == []
    [blown] = board.get(board.runs, name="blown")["items"]
    assert blown["metrics"] == {"val loss": {"last": "NaN", "min": 3, "max": 3, "step": 2, "count": 3}}
    keys = board.get(f"{board.runs}/keys", experiment_id=blown["experiment"]["id"])
    assert keys == {"metrics": ["val loss"], "params": ["lr", "seed"], "varying": ["lr"], "tags": []}
    refusal = board.fetch(board.runs, filter="params.lr <")
    assert refusal.status_code == 422
    assert "needs a number" in refusal.json()["detail"]


def test_lists_make_as_many_queries_for_many_runs_as_for_one(board):
    def queries():
        with CaptureQueriesContext(connection) as made:
            board.get(board.runs), board.get(f"{board.home}/experiments"), board.sheet()
        return len(made)

    board.start(params={"a": "1"}, tags={"b": "2"}, metrics={"c": [3]})
    few = queries()
    for number in range(5):
        board.start(experiment=f"e{number}", params={"a": "1"}, tags={"b": "2"}, metrics={"c": [3]})
    assert queries() == few


def test_an_export_holds_no_formula(board, tuned):
    board.start("=1+1", "@sum", params={"lr": "-0.5", "=x": "+cmd|' /C calc'!A0"}, tags={"note": "一,\n二"})
    newest, *_, oldest = board.sheet()
    expected = {"name": "'=1+1", "experiment": "'@sum", "params.=x": "'+cmd|' /C calc'!A0", "params.lr": "-0.5"}
    assert newest.items() >= (expected | {"tags.note": "一,\n二", "metrics.val loss": ""}).items()
    assert oldest["metrics.val loss"] == "0.5"
    rows = board.sheet(columns=["min.val loss", "metrics.val loss"], filter="params.seed = 0", order="params.lr DESC")
    assert [list(row.values())[-2:] for row in rows] == [["3.0", "NaN"], ["0.1", "0.6"], ["0.5", "0.5"]]
    assert '"=lr"' in board.fetch(f"{board.runs}/export", columns="=lr").json()["detail"]


def test_a_long_curve_keeps_its_spike_and_a_zoom_gives_every_point(board):
    run = TrackedRun.objects.get(pk=board.start())
    steps = np.arange(100_000)
    values = np.random.default_rng(0).normal(size=steps.size)
    values[[31_337, 60_000, 70_000]] = 500, np.nan, -np.inf
    logging.log(run, points={"loss": (steps, values, instants.ms(run.started_at) + 2000 + 10 * steps)})

    whole = board.curve(run.pk, buckets=100)
    assert len(whole["x"]) <= 402
    assert whole["values"][whole["x"].index(31_337)] == 500
    assert {whole["x"][each["index"]]: each["value"] for each in whole["non_finite"]} == {
        60_000: "NaN",
        70_000: "-Infinity",
    }
    assert whole["finite"] == 99_998
    assert max(map(abs, whole["means"])) < 1

    near = board.curve(run.pk, start=31_330, end=31_340)
    assert (near["x"], near["values"], near["means"]) == ([*range(31_330, 31_341)], [*values[31_330:31_341]], None)
    assert board.curve(run.pk, axis="time", start=1.995, end=2.025)["x"] == [2, 2.01, 2.02]
    assert board.curve(run.pk, start=-(2**63), end=-1)["x"] == []
    assert board.curve(run.pk, axis="time", start=2**63)["x"] == []
    assert board.fetch(f"{board.runs}/curves", runs=run.pk, names="loss", start="nan").status_code == 422

    page = board.get(f"/tracked-runs/{run.pk}/history", name="loss", offset=59_999, limit=2)
    assert (page["steps"], page["values"], page["count"]) == ([59_999, 60_000], [values[59_999], "NaN"], 100_000)
    assert "It has: loss." in board.fetch(f"/tracked-runs/{run.pk}/history", name="los").json()["detail"]


def test_points_without_steps_are_drawn_in_the_order_of_logging(board):
    run = board.start()
    board.send("POST", f"/tracked-runs/{run}/log", metrics={"loss": {"steps": [0] * 40, "values": [*range(40, 0, -1)]}})
    near = board.curve(run, start=1, end=2)
    assert (near["x"], near["values"], near["numbered"]) == ([1, 2], [39, 38], True)
    assert board.curve(run, buckets=2)["x"] == [0, 19, 20, 39]


def test_naming_another_projects_run_gives_and_changes_nothing(board, outsider):
    image = {"name": "i", "content": base64.b64encode(png(0)).decode()}
    run = board.start(metrics={"loss": [1]}, params={"lr": "1"}, images=[image])
    experiment = board.get(f"/tracked-runs/{run}")["experiment"]["id"]
    theirs = Board(outsider, outsider.get("/me/project")["id"])
    assert theirs.get(f"{theirs.runs}/curves", runs=run, names="loss") == {"curves": []}
    assert theirs.get(f"{theirs.runs}/images", runs=run)["items"] == []
    assert theirs.get(f"{theirs.runs}/keys", experiment_id=experiment)["params"] == []
    assert theirs.names(ids=run) == theirs.sheet(experiment_id=experiment) == []
    assert outsider.refusal("POST", f"{theirs.runs}/delete", {"ids": [run], "for_good": True})[0] == 404
    assert board.names() == ["run"]


def test_images_are_found_by_step(board):
    logged = [(0, png(1)), (5, png(2)), (5, png(3))]
    images = [{"name": "a/b", "step": step, "content": base64.b64encode(each).decode()} for step, each in logged]
    first, second = board.start(images=images), board.start(images=images[:1])
    listed = board.get(f"{board.runs}/images", runs=[first, second])
    assert listed == {"items": [{"name": "a/b", "steps": {first: [0, 5, 5], second: [0]}}], "count": 1}
    answers = [board.fetch(f"/tracked-runs/{first}/image", name="a/b", step=5, index=index) for index in range(3)]
    assert {b"".join(answer.streaming_content) for answer in answers[:2]} == {png(2), png(3)}
    assert (answers[0]["Content-Type"], answers[2].status_code) == ("image/png", 404)


def test_a_layers_histograms_come_together_and_are_spread_over_the_run(board):
    names = ["gradients/a", "gradients/b", "weights/a", "weights/b"]
    bins = [{"name": name, "step": step, "edges": [0, 1], "counts": [step + 1]} for name in names for step in range(9)]
    run = f"/tracked-runs/{board.start(histograms=bins)}"
    listed = [each["name"] for each in board.get(f"{run}/histograms")["items"]]
    assert listed == ["weights/a", "gradients/a", "weights/b", "gradients/b"]
    spread = board.get(f"{run}/histogram", name="weights/b", limit=3)["items"]
    assert [(each["step"], each["counts"]) for each in spread] == [(0, [1]), (4, [5]), (8, [9])]


def test_a_preview_goes_by_content_and_a_download_is_never_shown(board):
    run, page = board.start(), b"<svg onload='alert(1)'/>"
    cases = {
        "plots/loss.png": (page, "text", page.decode()),
        "plot.txt": (png(0), "image", ""),
        "model.pkl": (b"\x80\x04\x95\0\0", "other", ""),
        "long.log": ("字".encode() * 40_000, "text", "字" * 33_333),
    }
    for path, (content, kind, text) in cases.items():
        board.store(run, path, content)
        shown = board.get(f"/tracked-runs/{run}/artifact/preview", path=path)
        assert shown == {"kind": kind, "text": text, "size": len(content), "cut": path == "long.log"}
    download = board.fetch(f"/tracked-runs/{run}/artifact", path="plots/loss.png")
    assert b"".join(download.streaming_content) == page
    assert download["Content-Type"] == "application/octet-stream"
    assert download["Content-Disposition"] == 'attachment; filename="loss.png"'
    assert board.get(f"/tracked-runs/{run}/artifacts", search="PLOT")["count"] == 2


def test_a_change_to_a_run_is_made_whole_or_not_at_all(board):
    run = f"/tracked-runs/{board.start(tags={'old': '1', 'stays': '2'})}"
    board.send("PATCH", run, name="best", kept=True, tags={"old": None, "new": "3"})
    assert board.caller.refusal("PATCH", run, {"name": "a\nb", "tags": {"stays": None}})[0] == 422
    assert board.get(run).items() >= {"name": "best", "kept": True, "tags": {"new": "3", "stays": "2"}}.items()


def test_what_is_deleted_can_be_restored_until_it_is_deleted_for_good(board, tuned, django_capture_on_commit_callbacks):
    def counts(**query):
        return {each["name"]: each["runs"] for each in board.get(f"{board.home}/experiments", **query)["items"]}

    board.store(tuned["good"], "weights", b"123")
    experiment = "/experiments/" + board.get(board.runs, name="good")["items"][0]["experiment"]["id"]
    assert board.caller.refusal("POST", f"{board.runs}/delete", {"ids": [tuned["good"], "none"]})[0] == 404
    board.send("POST", f"{board.runs}/delete", ids=[tuned["blown"]])
    assert (board.names(trash=True), counts()) == (["blown"], {"tuning": 2, "elsewhere": 1})

    board.send("DELETE", experiment)
    assert (board.names(), counts(trash=True)) == (["other"], {"tuning": 2})
    assert board.caller.refusal("POST", f"{board.runs}/restore", {"ids": [tuned["blown"]]})[0] == 409
    board.send("POST", f"{experiment}/restore")
    board.send("POST", f"{board.runs}/restore", ids=[tuned["blown"]])
    assert board.caller.refusal("PATCH", experiment, {"name": "elsewhere"})[0] == 409
    board.send("PATCH", experiment, retention_days=7)
    board.send("PATCH", experiment, name="tuned")
    assert board.get(experiment).items() >= {"name": "tuned", "runs": 3, "running": 3, "retention_days": 7}.items()

    with django_capture_on_commit_callbacks(execute=True):
        board.send("DELETE", f"{experiment}?for_good=true")
    assert (board.names(trash=True), counts(trash=True), StoredFile.objects.count()) == ([], {}, 0)
