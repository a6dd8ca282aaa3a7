"""A pipeline's run on two nodes."""

import pytest

from modelyard_training import Pipeline
from tests.support.tables import flowers_csv


def test_a_run_on_two_nodes_registers_the_model_of_one_worker_once(site, client, spread, tmp_path):
    (tmp_path / "flowers.csv").write_bytes(flowers_csv())
    p = Pipeline("flowers", client=client)
    train, test = p.split(p.dataset(tmp_path / "flowers.csv"))
    p.evaluate(p.train(p.network(p.prepare(train, target="species")), epochs=5, batch_size=128), test)
    p.save()

    shared = site.json("pipeline", "run", "flowers", *(f"--{name}={amount}" for name, amount in spread.items()))
    assert len({attempt.node for attempt in client.jobs.get(shared["id"]).attempts}) == 2
    assert "Train: helping worker 0" in "".join(client.logs.read(shared["id"], rank=1))
    assert [version.number for version in client.models.versions("model")] == [1]
    assert shared["metrics"] == pytest.approx(p.run(quiet=True).metrics, rel=1e-4)

    refused = site.cli("train", "flowers", "--target", "species", "--name", "crowd", "--workers", "256", "--gpus", "1")
    assert "Train has too many workers. This asks for 256 workers" in refused.stderr
