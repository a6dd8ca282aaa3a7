"""Steps of the journey that several tests take."""

import httpx
import pytest
from sklearn.metrics import accuracy_score, r2_score

from tests.support.tables import flowers_csv, hold_out_every_fifth_row, parse_csv
from tests.support.waiting import eventually

TOKEN = "the-tests-admin-token"
SETOSA = {"sepal length": 5.1, "sepal width": 3.5, "petal length": 1.4, "petal width": 0.2, "bed": "north"}

# Making a client loads every certificate, which costs more than a prediction. Each call has a new connection.
_HTTP = httpx.Client(timeout=90, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))

# File, target, how to score, and the least that the score may be.
REAL_TARGETS = {
    "penguins": ("species", accuracy_score, 0.95),
    "housing": ("median_house_value", lambda *pair: r2_score(*(list(map(float, side)) for side in pair)), 0.75),
}


def deploy_flowers(site, folder, name="flowers"):
    (folder / "flowers.csv").write_bytes(flowers_csv())
    site.json("dataset", "upload", folder / "flowers.csv", "--name", name)
    run = site.json("train", name, "--target", "species", "--name", name)
    return run, site.json("deploy", name)


def call(deployment, key=None, **request):
    headers = {"Authorization": f"Bearer {key or deployment['key']}", **request.pop("headers", {})}
    return _HTTP.post(deployment["predict_url"], headers=headers, **request)


def species_of(deployment, row=SETOSA):
    response = call(deployment, json={"rows": [row]})
    assert response.status_code == 200, response.text
    return response.json()["predictions"][0]["prediction"]


def start_training(site, name, dataset="flowers", **params):
    """Runs the template with other training parameters, and gives the run's id."""
    home = f"/projects/{site.get('/me/project')['id']}"
    dataset_id = site.get(f"{home}/datasets", name=dataset)["items"][0]["id"]
    graph = site.post(f"{home}/pipelines/template", dataset_id=dataset_id, target="species", model_name=name)["graph"]
    next(node for node in graph["nodes"] if node["id"] == "train")["params"].update(params)
    return site.post(f"/pipelines/{site.post(f'{home}/pipelines', name=name, graph=graph)['id']}/runs")["id"]


def wait_until_training(site, run_id):
    eventually(lambda: site.get(f"/runs/{run_id}/curves"), what="the first loss")
    assert site.get(f"/runs/{run_id}")["nodes"]["train"]["state"] == "running"


def predict(site, endpoint, file):
    result = site.cli("predict", endpoint, file)
    assert result.returncode == 0, result.stderr
    return parse_csv(result.stdout)


def assert_serves_as_evaluated(site, run_id, endpoint, folder):
    """The rows that the run evaluated, sent to the endpoint, give the predictions that the run stored."""
    stored = folder / f"evaluated-{run_id}.csv"
    stored.write_bytes(site.api.get(f"/runs/{run_id}/nodes/evaluate/predictions.csv").content)
    evaluated, served = parse_csv(stored.read_text()), predict(site, endpoint, stored)
    assert len(served) == len(evaluated) > 20
    for column in served[0]:
        got, expected = ([row[column] for row in rows] for rows in (served, evaluated))
        if column == "prediction" and len(served[0]) > 1:
            assert got == expected
        else:
            assert list(map(float, got)) == pytest.approx(list(map(float, expected)), rel=1e-4, abs=1e-5)


def assert_meets_its_target(site, name, real_data, folder):
    target, score, least = REAL_TARGETS[name]
    learn, held_out = hold_out_every_fifth_row(real_data / f"{name}.csv", folder)
    site.json("dataset", "upload", learn, "--name", name)
    run = site.json("train", name, "--target", target, "--name", name)
    endpoint = site.json("deploy", name)["endpoint"]
    actual = [row[target] for row in parse_csv(held_out.read_text())]
    reached = score(actual, [row["prediction"] for row in predict(site, endpoint, held_out)])
    print(f"{name}: {reached:.4f} on {len(actual)} held-out rows")
    assert reached >= least
    assert_serves_as_evaluated(site, run["id"], endpoint, folder)
