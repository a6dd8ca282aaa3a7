"""A pipeline whose text stays the same, while what it names moves on."""

import polars as pl
import psycopg
import pytest

from modelyard_training.graph.builder import Builder
from tests.support.servers import Postgres

pytestmark = pytest.mark.once

ROWS = range(40)


@pytest.fixture(autouse=True)
def cache(yard, tmp_path):
    yard.cache_folder = tmp_path / "cache"


def upload(yard, slope, name="line"):
    content = pl.DataFrame({"x": [x / 2 for x in ROWS], "y": [slope * x / 2 + 0.25 for x in ROWS]}).write_csv()
    return yard.owner.upload(yard.project, content.encode(), f"{name}.csv").json()["id"]


def saved(yard, p):
    """Gives a function that runs it. That gives why each node ran, and the first row that `node` gave."""
    pipeline = yard.ask("pipelines", p, name="flow")["id"]

    def run(node):
        ended = yard.attempt(yard.owner.post(f"/pipelines/{pipeline}/runs")["id"])
        assert ended["state"] == "succeeded", ended["reason"]
        (output,) = yard.owner.get(f"/runs/{ended['id']}/nodes/{node}/preview")["outputs"]
        reasons = {id: state["reason"] for id, state in ended["nodes"].items() if not state["cached"]}
        return reasons, float(output["table"]["rows"][0][-1])

    return run


def total(p, table):
    p.aggregate(table, measures=[{"function": "sum", "column": "y", "name": "total"}])


def test_latest_is_followed(yard):
    p = Builder()
    total(p, p.dataset(dataset=upload(yard, 1)))
    run = saved(yard, p)
    assert run("aggregate")[1] == 400
    assert run("aggregate") == ({}, 400)
    upload(yard, 2)
    reasons = {"dataset": "The data changed.", "aggregate": 'Its input from "Dataset" changed.'}
    assert run("aggregate") == (reasons, 790)
    upload(yard, 1)
    assert run("aggregate") == ({}, 400)


@pytest.mark.slow
def test_an_alias_and_a_models_latest_version_are_followed(yard):
    def register(slope, **how):
        p = Builder()
        features = p.prepare(p.dataset(dataset=upload(yard, slope)), target="y", task="regression")
        p.register(p.linear(features), name="m", **how)
        assert yard.run(p)["state"] == "succeeded"

    def scoring(**which):
        p = Builder()
        ten = yard.owner.upload(yard.project, b"x\n10.0\n0.5\n", "ten.csv").json()["id"]
        p.predict(p.load_model(model="m", **which), p.dataset(dataset=ten))
        run = saved(yard, p)
        return lambda: round(run("predict")[1] / 10), run

    register(1, alias="production")
    (live, explained), (latest, _) = scoring(alias="production"), scoring()
    assert (live(), latest()) == (1, 1)
    register(2)
    assert (explained("predict")[0], live(), latest()) == ({}, 1, 2)
    register(3, alias="production")
    assert explained("predict")[0] == {
        "load_model": "The data changed.",
        "predict": 'Its input from "Load model" changed.',
    }
    assert live() == 3

    (model,) = yard.owner.get(f"/projects/{yard.project.pk}/models")["items"]
    assert yard.owner.call("PUT", f"/models/{model['id']}/aliases/production", {"version": 2}).status_code == 200
    assert (live(), latest()) == (2, 3)


def test_a_connections_table_is_read_on_every_run(yard, settings):
    with Postgres() as server, psycopg.connect(server.url, autocommit=True) as database:
        settings.CONNECTION_HOSTS = [f"127.0.0.1:{server.port}"]
        target = {"kind": "postgresql", "host": "127.0.0.1", "port": server.port, "username": "modelyard"}
        yard.connect(target | {"database": "postgres"}, server.password)
        database.execute("CREATE TABLE sales AS SELECT y FROM generate_series(1, 4) AS y")
        p = Builder()
        total(p, p.read_connection(connection="shop", path="sales"))
        run, always = saved(yard, p), {"read_connection": "It reaches outside the pipeline, so it runs every time."}
        assert run("aggregate")[1] == 10
        assert run("aggregate") == (always, 10)
        database.execute("UPDATE sales SET y = 7 WHERE y = 4")
        reasons, answer = run("aggregate")
        assert (set(reasons), answer) == ({"read_connection", "aggregate"}, 13)
