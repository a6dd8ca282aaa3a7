"""From real calls through a real gateway to the charts, the captured requests and a warning of drift."""

import json

import httpx
import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from modelyard.client import Client
from modelyard.client.cli import app
from modelyard_training.graph.builder import Builder
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

WEIGHT = "<b>weight</b>"
MARKUP = '<img src="x" onerror="alert(1)">'


def parcels(seed, count, heavier=0):
    """Only the distance decides whether one is late."""
    rng = np.random.default_rng(seed)
    distance = rng.gamma(3, 100, count).round()
    columns = {
        "distance": distance,
        WEIGHT: rng.normal(10 + heavier, 2, count).round(2),
        "carrier": rng.choice(["road", "rail", "air"], count, p=[0.6, 0.3, 0.1]),
        "late": np.where(distance + rng.normal(0, 40, count) > 380, "late", "on time"),
    }
    return pl.DataFrame(columns)


def deploy(api, project, client):
    file = ("parcels.csv", parcels(0, 1000).write_csv().encode())
    p = Builder()
    train, test = p.split(p.dataset(dataset=api.post(f"{project.path}/datasets", files={"file": file}).json()["id"]))
    model = p.linear(p.prepare(train, target="late"))
    p.register(model, p.evaluate(model, test), name="parcels")
    body = {"name": "Parcels", "graph": p.graph().model_dump(mode="json")}
    run = api.post(f"/pipelines/{api.post(f'{project.path}/pipelines', json=body).json()['id']}/runs").json()
    client.jobs.wait(run["id"], timeout=200)
    deployment = client.endpoints.deploy("parcels")
    client.endpoints.wait(deployment.endpoint.id, timeout=120)
    return deployment


@pytest.fixture
def watched(api, site, project):
    """A deployed model, with the SDK, the command line and an application's client."""
    token = api.headers["Authorization"].split()[1]
    variables = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": token, "MODELYARD_PROJECT": project.id}
    with Client(site.url, token, project.id) as client, httpx.Client(trust_env=False, timeout=60) as http:
        deployment = deploy(api, project, client)
        endpoint = deployment.endpoint
        http.headers["Authorization"] = f"Bearer {deployment.key}"
        yield (
            endpoint,
            client.monitoring,
            lambda command, *rest: CliRunner().invoke(app, ["monitor", command, endpoint.name, *rest], env=variables),
            lambda rows: http.post(endpoint.predict_url, json={"rows": rows}).status_code,
        )
        client.endpoints.delete(endpoint.id)


def test_traffic_is_charted_and_captured_and_only_a_shifted_column_warns(watched, tab, api, project, tmp_path):
    endpoint, monitoring, monitor, call = watched
    home = f"{project.path}/endpoints/{endpoint.id}"
    tab.page.goto(f"{home}/monitoring")
    expect(tab.section("Traffic")).to_contain_text("No requests in this time")

    usual = parcels(1, 400).drop("late").to_dicts()
    assert {call(usual[start : start + 20]) for start in range(0, 400, 20)} == {200}
    assert call([usual[0] | {"distance": "far"}]) == 422

    def total():
        return next((version.total for version in monitoring.traffic(endpoint.name).versions), None)

    eventually(lambda: (found := total()) and (found.requests, found.rows) == (21, 400), what="the measurements")
    assert (total().refused, total().failed, total().batch_size) == (1, 0, 20)
    assert 0 < total().p50_ms <= total().p99_ms
    assert monitor("traffic").stdout.splitlines()[1].split()[:2] == ["1", "21"]
    assert 'modelyard_endpoint_batch_rows_sum{endpoint="parcels"' in api.get(f"{tab.url}/metrics").text
    expect(tab.section("Traffic")).to_contain_text("422 × 1")
    for chart in ("Rate", "Latency", "Errors", "Batch size"):
        expect(tab.section(chart).locator("canvas").first).to_be_visible()
    tab.photograph("endpoint-monitoring")

    steady = monitoring.drift(endpoint.name)
    assert (steady.state, steady.rows, len(steady.columns)) == ("steady", 400, 5)
    assert monitor("drift", "--check").exit_code == 0

    assert call(parcels(2, 400, heavier=5).drop("late").to_dicts()) == 200
    warning = tab.page.get_by_role("alert").filter(has_text="has drifted in")
    expect(warning).to_contain_text(f"The traffic of version 1 has drifted in “{WEIGHT}”.")
    assert [column.key for column in monitoring.drift(endpoint.name).warnings] == [f"input:{WEIGHT}"]
    checked = monitor("drift", "--check")
    assert (checked.exit_code, checked.stderr) == (1, f"Error: These have drifted: input:{WEIGHT}.\n")
    (notice,) = (notice for notice in api.get("/notices").json()["items"] if endpoint.id in notice["link"])
    api.post("/notices/read", json={"ids": [notice["id"]]})
    tab.go("Endpoints")
    expect(tab.link("Drifted")).to_have_attribute("href", notice["link"])
    tab.link("Drifted").click()
    weight, distance = (tab.page.get_by_role("group", name=f"Input {name}") for name in (WEIGHT, "distance"))
    expect(weight).to_contain_text("Drifted")
    expect(distance).to_contain_text("Steady")
    tab.photograph("endpoint-drift")
    tab.photograph("endpoint-drift-dark", "dark")
    tab.button("Mute its warnings", weight).click()
    expect(weight).to_contain_text("muted")
    expect(warning).to_have_count(0)
    assert monitor("unmute", f"input:{WEIGHT}").exit_code == 0
    tab.button("Take a baseline").click()
    tab.button("Begin", tab.dialog).click()
    expect(tab.section("Drift of version 1")).to_contain_text("Taking a baseline: 0 of 1,000 rows.")
    assert json.loads(monitor("baseline", "--drop", "--json").stdout)["gathering"] is None

    assert monitoring.captures(endpoint.name) == []
    tab.page.get_by_role("tab", name="Requests").click()
    tab.choose("Share of requests to capture", "Capture 100%")
    row = usual[0] | {"carrier": MARKUP}
    eventually(lambda: call([row]) and monitoring.captures(endpoint.name), what="a captured request")
    tab.section("Captured requests").get_by_role("cell").get_by_role("button").last.click()
    expect(tab.dialog.get_by_role("group", name="Request")).to_contain_text(json.dumps(MARKUP))
    expect(tab.dialog.get_by_role("group", name="Reply")).to_contain_text('"predictions"')
    tab.photograph("endpoint-requests", "dark")
    assert monitor("requests", "--output", str(tmp_path / "saved.jsonl")).exit_code == 0
    saved = json.loads((tmp_path / "saved.jsonl").read_text().splitlines()[0])
    assert json.loads(saved["request"]["content"]) == {"rows": [row]}
    assert saved["request"]["content"] in monitor("request", saved["id"]).stdout
    tab.page.goto("about:blank")
