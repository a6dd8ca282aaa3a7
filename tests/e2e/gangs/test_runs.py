"""A pipeline's run on two nodes."""

import re

import pytest

from modelyard_training import Pipeline
from tests.support.gangs import LEFTOVERS, named
from tests.support.tables import flowers_csv
from tests.support.waiting import eventually


@pytest.fixture
def drawn(client, tmp_path):
    def drawn(name, **training):
        (tmp_path / "flowers.csv").write_bytes(flowers_csv())
        p = Pipeline(name, client=client)
        train, test = p.split(p.dataset(tmp_path / "flowers.csv"))
        p.evaluate(p.train(p.network(p.prepare(train, target="species")), batch_size=128, **training), test)
        return p

    return drawn


def test_a_run_on_two_nodes_registers_the_model_of_one_worker_once(site, client, spread, drawn):
    (p := drawn("flowers", epochs=5)).save()
    shared = site.json("pipeline", "run", "flowers", *(f"--{name}={amount}" for name, amount in spread.items()))
    assert len({attempt.node for attempt in client.jobs.get(shared["id"]).attempts}) == 2
    assert "Train: helping worker 0" in "".join(client.logs.read(shared["id"], rank=1))
    assert [version.number for version in client.models.versions("model")] == [1]
    assert shared["metrics"] == pytest.approx(p.run(quiet=True).metrics, rel=1e-4)

    refused = site.cli("train", "flowers", "--target", "species", "--name", "crowd", "--workers", "256", "--gpus", "1")
    assert "Train has too many workers. This asks for 256 workers" in refused.stderr


def test_a_run_outlives_a_killed_worker_and_resumes_alone_when_a_node_is_drained(site, client, spread, drawn):
    run, nodes = drawn("endless", epochs=100_000, patience=100_000).submit(**spread), (site.process, site.worker)

    def until_logged(pattern):
        def logged():
            job, log = client.jobs.get(run.id), "".join(client.logs.read(run.id))
            assert not job.ended, log
            return re.search(pattern, log, re.DOTALL) and job

        return eventually(logged, timeout=200)

    until_logged("Train: epoch")
    runners = [each for each in named("python", *nodes) if "runner.start" in str(each.cmdline())]
    (helper,) = (each for each in runners if each.environ().get("RANK") == "1" and not each.children())
    helper.kill()
    job = until_logged(r"\[attempt 1\] Worker 1: The process was killed.*Train: epoch")
    (node,) = [each for each in client.api.items("/nodes") if each["name"] == job.attempts[-1].node]
    client.api.post(f"/nodes/{node['id']}/drain")
    try:
        job = until_logged(r"Saved step ([\d,]+), since.*Resumed with 1 of its 2 workers.*resumed from step \1,")
    finally:
        client.api.post(f"/nodes/{node['id']}/uncordon")
    assert [each.outcome for each in job.attempts[1:]] == ["crashed", "preempted", "preempted", None]
    client.jobs.cancel(run.id)
    assert client.jobs.wait(run.id, timeout=200).state == "cancelled"
    eventually(lambda: not named(LEFTOVERS, *nodes), what="the run's sandboxes to end")
