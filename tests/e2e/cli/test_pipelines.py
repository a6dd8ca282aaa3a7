"""Every `modelyard pipeline` command, and pipelines written in Python, against a real site."""

import json
import shlex

import polars as pl
import pytest
from typer.testing import CliRunner

from modelyard.client import Client, ModelyardError
from modelyard.client.cli import app
from modelyard_training import Pipeline, PipelineError

pytestmark = [pytest.mark.once, pytest.mark.slow]

SALES = pl.DataFrame({"shop": ["north", "south"] * 3, "amount": [1, 2, 3, 4, 5, 6]})


@pytest.fixture
def client(site, request, tmp_path, monkeypatch):
    monkeypatch.setenv("MODELYARD_CACHE_DIR", str(tmp_path / "cache"))
    with Client(site.url, site.admin_token, site.post("/projects", name=request.node.name[:40])["id"]) as client:
        yield client


@pytest.fixture
def cli(site, client):
    def cli(line):
        variables = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": site.admin_token, "COLUMNS": "200"}
        arguments = ["pipeline", *shlex.split(line), "--project", client.project.id]
        result = CliRunner().invoke(app, arguments, env=variables, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in line else " ".join(result.stdout.split())

    return cli


def totals(client, function="sum"):
    p = Pipeline("totals", client=client)
    large = p.filter(p.dataset(SALES, name="sales"), condition=f"amount >= {p.parameter('least', 1)}")
    p.aggregate(large, measures=[{"function": function, "column": "amount", "name": "total"}])
    return p


def test_a_run_says_what_was_cached_and_why_the_rest_ran(client, cli):
    first = totals(client).submit(up_to="filter", wait=True)
    assert (first.state, list(first.nodes)) == ("succeeded", ["dataset", "filter"])

    printed = cli("run totals --set least=5")
    assert "dataset cached" in printed
    assert '"Condition" changed' in printed and "It has not run before." in printed

    again = cli("run totals --set least=5 --json")
    assert [node["cached"] for node in again["nodes"].values()] == [True] * 3
    assert float(client.runs.preview(again["id"], "aggregate")["table"]["table"]["rows"][0][0]) == 11
    assert 'p.run(parameters={"least": 5})' in cli(f"export --run {again['id']}")

    afresh = cli("run totals --no-cache --up-to dataset --json")
    assert afresh["nodes"]["dataset"]["reason"] == "The run did not use the cache."


def test_a_pipeline_is_listed_shown_exported_and_imported(client, cli, tmp_path):
    saved = totals(client).save()
    assert [one["id"] for one in cli("list --json")["pipelines"]] == [saved.id]
    assert "aggregate aggregate filter" in cli("show totals")
    for name in ("p.json", "p.py", "p.ipynb"):
        cli(f"export totals -o {tmp_path / name}")
    assert 'p.dataset("sales")' in (tmp_path / "p.py").read_text()
    assert json.loads((tmp_path / "p.ipynb").read_text())["nbformat"] == 4

    copy = cli(f"import {tmp_path / 'p.json'} --name copy --json")
    shown = cli("show copy --json")
    assert (copy["missing"], shown["problems"], shown["graph"]) == ([], [], saved.graph)

    for line, cause in {
        f"import {tmp_path / 'p.py'}": "is not JSON.*p.save",
        "run totals --set least": "NAME=VALUE",
        "run totals --set least=many": "least",
        "run totals --up-to filtre": 'no node "filtre".*"filter"',
        "run total": 'no pipeline.*"total"',
        "export": "either a pipeline or --run",
    }.items():
        with pytest.raises(ModelyardError, match=cause):
            cli(line)
    assert client.runs.list() == []


def test_saving_never_overwrites_another_edit_unasked(client):
    p = totals(client)
    saved = p.save()
    assert totals(client).save().revision == saved.revision
    assert client.datasets.get("sales").number == 1
    with pytest.raises(PipelineError, match="exists already"):
        totals(client, "mean").save()

    graph = client.pipelines.get("totals").graph
    graph["nodes"][1]["params"]["condition"] = "amount > 2"
    graph["nodes"][1]["position"] = {"x": 999, "y": 0}
    client.pipelines.update(saved, graph)
    with pytest.raises(PipelineError, match="was edited on the site"):
        p.save()
    assert client.pipelines.get("totals").graph == graph
    restored = p.save(replace=True).graph["nodes"][1]
    assert (restored["params"]["condition"], restored["position"]["x"]) == ("amount >= ${least}", 999)
