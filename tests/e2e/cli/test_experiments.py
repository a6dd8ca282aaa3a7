"""What the tracker logs, read back through the SDK and the commands."""

import csv
import json
import math

import pytest
from typer.testing import CliRunner

import modelyard
from modelyard import tracker
from modelyard.client.cli import app


def test_tracked_runs_are_read_back_and_tidied(site, tmp_path, monkeypatch):
    monkeypatch.setenv("MODELYARD_URL", site.url)
    monkeypatch.setenv("MODELYARD_TOKEN", site.admin_token)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("went well")
    for name, lr, losses in (("calm", 0.01, [0.9, 0.4]), ("wild", 3, [0.2, math.inf, math.nan])):
        with tracker.start_run(name, experiment="read back", params={"lr": lr}) as run:
            for step, loss in enumerate(losses):
                run.log({"loss": loss}, step)
            for path in ("docs/notes.txt", "docs-old.txt"):
                run.log_artifact("notes.txt", path)

    experiments = modelyard.Client().experiments
    wild, calm = experiments.runs("read back", order="min.loss")
    assert (wild.name, wild.params, wild.metrics["loss"].min, calm.metrics["loss"].last) == (
        "wild",
        {"lr": "3"},
        0.2,
        0.4,
    )
    assert experiments.history(wild.id, "loss").values == pytest.approx([0.2, math.inf, math.nan], nan_ok=True)
    with pytest.raises(modelyard.ModelyardError, match=r"There are: .*read back"):
        experiments.runs("red back")

    def command(*arguments):
        return CliRunner().invoke(app, ["experiment", *arguments], catch_exceptions=False).stdout

    def as_json(*arguments):
        return json.loads(command(*arguments, "--json"), parse_constant=pytest.fail)

    assert {each["name"]: each["runs"] for each in as_json("list")["experiments"]}["read back"] == 2
    assert [line.split()[1:] for line in command("runs", "read back", "--filter", "params.lr > 0").splitlines()] == [
        ["name", "status", "params.lr", "metrics.loss"],
        ["wild", "succeeded", "3", "nan"],
        ["calm", "succeeded", "0.01", "0.4"],
    ]
    assert as_json("show", wild.id)["metrics"]["loss"]["last"] == "NaN"
    history = csv.DictReader(command("history", wild.id, "loss").splitlines())
    assert [row["value"] for row in history] == ["0.2", "Infinity", "NaN"]
    command("export", "read back", "--column", "max.loss", "--order", "name")
    exported = csv.DictReader((tmp_path / "runs.csv").read_text("utf-8-sig").splitlines())
    assert [row["max.loss"] for row in exported] == ["0.9", "0.2"]

    assert [each["path"] for each in sorted(as_json("artifacts", calm.id)["artifacts"], key=str)] == [
        "docs-old.txt",
        "docs/notes.txt",
    ]
    assert as_json("download", calm.id, "docs", "--to", "got") == {"files": ["got/docs/notes.txt"]}
    assert (tmp_path / "got/docs/notes.txt").read_text() == "went well"

    assert ["tags.why", "a=b"] in map(str.split, command("edit", calm.id, "--tag", "why=a=b", "--keep").splitlines())
    assert experiments.run(calm.id).kept
    command("delete-runs", wild.id)
    assert [each["name"] for each in as_json("runs", "read back", "--trash")["runs"]] == ["wild"]
    command("restore-runs", wild.id)
    assert experiments.get("read back").runs == 2
