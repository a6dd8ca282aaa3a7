"""How a run comes to ask for several workers. `tests/distributed/test_pipelines.py` has what they then do."""

import pytest

from modelyard.cluster.models import Workload
from modelyard_training.graph.builder import Builder

CROWDED = (
    "Wide has too many workers. This asks for 5 workers, each with 1 CPU, and the cluster has room for 4. "
    "Ask for fewer or smaller workers."
)


@pytest.fixture
def drawn(owner, project, dataset, node):
    """Saves a pipeline with two Train nodes, of which the second has these parameters."""

    def drawn(**params):
        p = Builder()
        train, test = p.split(p.dataset(dataset=dataset["id"]))
        network = p.network(p.prepare(train, target="species"))
        p.train(network, id="narrow", model_name=None)
        p.evaluate(p.train(network, id="wide", label="Wide", **params), test)
        return owner.post(f"/projects/{project.pk}/pipelines", name="two", graph=p.graph().model_dump(mode="json"))

    return drawn


def sizes(run):
    nodes = {node["id"]: node["params"].get("workers", 1) for node in run["graph"]["nodes"]}
    return run["hardware"]["workers"], nodes.get("narrow"), nodes.get("wide")


def test_a_run_has_as_many_workers_as_its_widest_node_unless_it_is_given_a_number(owner, drawn):
    pipeline = drawn(workers=2)
    path = f"/pipelines/{pipeline['id']}/runs"
    assert sizes(owner.post(path)) == (2, 1, 2)
    assert sizes(owner.post(path, up_to="narrow", min_workers=2)) == (1, 1, None)
    assert sizes(owner.post(path, workers=4)) == (4, 4, 4)
    assert sizes(owner.post(path, workers=1)) == (1, 1, 1)
    assert owner.get(f"/pipelines/{pipeline['id']}")["graph"] == pipeline["graph"]


def test_too_many_workers_are_marked_on_the_node_and_refused(owner, project, drawn):
    pipeline = drawn(workers=5)

    def problems(**fields):
        found = owner.post(f"/projects/{project.pk}/analysis", graph=pipeline["graph"], **fields)["problems"]
        return [(problem["node"], problem["param"], problem["message"]) for problem in found]

    assert problems() == [("wide", "workers", CROWDED)]
    assert problems(hardware={"cpus": 0.5}) == []
    path = f"/pipelines/{pipeline['id']}/runs"
    assert owner.refusal("POST", path, {}) == (422, CROWDED)
    assert "need whole GPUs" in owner.refusal("POST", path, {"gpus": 0.5})[1]
    assert "Wide" not in owner.refusal("POST", path, {"cpus": 64})[1]
    assert not Workload.objects.exists()


@pytest.mark.parametrize("workers", [0, 257, 2.5, "many", None, [2]])
def test_a_bad_number_of_workers_is_one_problem(owner, project, drawn, workers):
    graph = drawn()["graph"]
    next(node for node in graph["nodes"] if node["id"] == "wide")["params"]["workers"] = workers
    (problem,) = owner.post(f"/projects/{project.pk}/analysis", graph=graph)["problems"]
    assert (problem["node"], problem["param"], '"Workers"' in problem["message"]) == ("wide", "workers", True)


def test_the_card_counts_the_workers_and_warns_of_idle_ones(owner, project, drawn):
    analysis = owner.post(f"/projects/{project.pk}/analysis", graph=drawn(workers=2, batch_size=1)["graph"])
    assert analysis["nodes"]["wide"]["summary"] == "model · 2 workers · 100 epochs"
    assert ("wide", "workers") in [(warning["node"], warning["param"]) for warning in analysis["warnings"]]


def test_only_a_network_takes_workers(owner, project, dataset, node):
    path, order = f"/projects/{project.pk}/pipelines/template", {"dataset_id": dataset["id"], "target": "species"}
    network = owner.post(path, **order, model_name="network", workers=2)
    assert owner.post(f"/pipelines/{network['id']}/runs")["hardware"]["workers"] == 2
    assert "job submit --workers 2" in owner.call("GET", f"/pipelines/{network['id']}/python").text

    trees = order | {"model_name": "trees", "template": "classification"}
    status, detail = owner.refusal("POST", path, trees | {"workers": 2})
    assert (status, "runs on one worker" in detail, '"mlp"' in detail) == (422, True, True)
    status, detail = owner.refusal("POST", f"/pipelines/{owner.post(path, **trees)['id']}/runs", {"workers": 2})
    assert (status, detail.startswith("Only a Train node can use 2 workers")) == (422, True)


def test_a_schedule_follows_the_node_and_says_when_it_has_too_many(owner, project, drawn):
    def scheduled(name, pipeline, **hardware):
        body = {"name": name, "pipeline_id": pipeline["id"], "cron": "0 0 * * *", "hardware": hardware}
        return owner.post(f"/projects/{project.pk}/schedules", **body)

    pipeline = drawn(workers=5)
    assert scheduled("large", pipeline)["problems"] == [CROWDED]
    for name, hardware, expected in [
        ("small", {"cpus": 0.5, "workers": 1, "min_workers": 2}, (5, 1, 5)),
        ("few", {"workers": 2}, (2, 2, 2)),
    ]:
        schedule = scheduled(name, pipeline, **hardware)
        assert schedule["problems"] == []
        fired = owner.post(f"/schedules/{schedule['id']}/firings")
        assert sizes(owner.get(f"/runs/{fired['run_id']}")) == expected
