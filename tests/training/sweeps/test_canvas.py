import pytest

from tests.support.sweeps import residual_graph
from tests.support.tables import flowers_csv

SCORE = {"metric": "log_loss", "goal": "minimize"}


@pytest.fixture
def residual(owner, project, dataset):
    return owner.post(f"/projects/{project.pk}/pipelines", name="Residual", graph=residual_graph(dataset["id"]))


def params_in(owner, trial):
    return {node["id"]: node["params"] for node in owner.get(f"/runs/{trial['workload_id']}")["graph"]["nodes"]}


def test_a_pipeline_offers_every_parameter_down_to_the_layers_of_its_blocks(owner, residual):
    offer = owner.get(f"/pipelines/{residual['id']}/sweep-options")
    knobs = {knob["name"]: knob for knob in offer["knobs"]}
    assert (knobs["network.unit.dense.units"]["value"], knobs["network.body.repeat"]["maximum"]) == (8, 100)
    assert knobs["train.optimizer"]["choices"] == ["adam", "sgd", "rmsprop", "adagrad"]
    assert (knobs["register.threshold"]["applies"], "write_dataset.name" in knobs) == (False, False)
    assert offer["metrics"][0] == {"name": "train/validation_loss", "goal": "minimize", "is_curve": True}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"space": [{"name": "stem.units", "low": 0, "high": 8}]}, 'With network.stem.units = 0: In Dense "stem"'),
        ({"space": [{"name": "repeat", "values": [1, 101]}]}, "With network.body.repeat = 101: "),
        ({"space": [{"name": "stem.units", "values": [8, 16]}]}, "With network.stem.units = 16: "),
        ({"space": [{"name": "units", "values": [8]}]}, 'could be "network.stem.units", "network.unit.dense.units"'),
        ({"space": [{"name": "train.lerning_rate", "values": [1]}]}, 'Did you mean "train.learning_rate"'),
        ({"space": [{"name": "epochs", "low": 0.5, "high": 3}]}, '"train.epochs" takes whole numbers'),
        ({"space": [{"name": "optimizer", "low": 0, "high": 3}]}, 'List its values, such as "adam"'),
        ({"space": [{"name": "optimizer", "values": ["adam", "lion"]}]}, "With train.optimizer = lion: "),
        ({"space": [{"name": "register.threshold", "values": [1]}]}, 'only while "register.condition" is "threshold"'),
        ({"space": [{"name": "write_dataset.name", "values": ["a"]}]}, "trials leave out the nodes that write"),
        ({"space": [{"name": "epochs", "also": ["train.epochs"], "values": [1]}]}, '"train.epochs" is swept twice'),
        ({"objective": {"metric": "train/val_loss", "goal": "minimize"}}, 'or "train/validation_loss"?'),
        ({"space": [{"name": "strategy", "values": ["data_parallel"]}]}, 'only while "train.workers" is above 1'),
    ],
)
def test_what_the_canvas_cannot_take_is_refused_before_any_trial(owner, project, residual, fields, message):
    body = {"pipeline_id": residual["id"], "space": [{"name": "epochs", "values": [1, 2]}], "objective": SCORE}
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/sweeps", body | fields)
    assert (status, message in detail) == (422, True), detail


def test_widths_that_do_not_fit_together_are_skipped_and_the_rest_run(start, owner, residual):
    space = [{"name": "stem.units", "values": [16, 32]}, {"name": "dense.units", "values": [16, 32]}]
    sweep = start(pipeline_id=residual["id"], space=space, objective=SCORE, sampler="grid", parallel=4)
    assert sweep.made["pruning"]["metric"] == "train/validation_loss"
    sweep.tick()
    outcomes = {tuple(trial["params"].values()): trial["state"] for trial in sweep.trials()}
    assert outcomes == {(16, 16): "queued", (32, 32): "queued", (16, 32): "skipped", (32, 16): "skipped"}
    ended = sweep.run_all(lambda trial: sweep.succeed(trial, 1, metric="evaluate/log_loss"))
    assert (ended["state"], ended["trials"]) == ("succeeded", 2)


def test_trials_keep_the_pipeline_and_the_data_that_the_sweep_began_with(start, owner, project, dataset):
    graph = residual_graph(dataset["id"], register=False)
    graph["parameters"] = [{"name": "tag", "default": "none"}, {"name": "fixed", "type": "integer", "default": 1}]
    pipeline = owner.post(f"/projects/{project.pk}/pipelines", name="Residual", graph=graph)
    space = [{"name": "tag", "values": ["swept"]}, {"name": "learning_rate", "low": 1, "high": 2, "integer": True}]
    objective = {"metric": "validation_loss", "goal": "minimize"}
    sweep = start(pipeline_id=pipeline["id"], space=space, objective=objective, parameters={"fixed": 7}, trials=1)
    assert sweep.made["objective"] == {"metric": "train/validation_loss", "goal": "minimize", "summary": "best"}
    assert owner.upload(project, flowers_csv() + flowers_csv().splitlines(True)[1], name="flowers").status_code == 201
    assert owner.call("DELETE", f"/pipelines/{pipeline['id']}").status_code == 204

    (trial,) = sweep.tick()
    arguments, params = owner.get(f"/runs/{trial['workload_id']}")["graph"]["arguments"], params_in(owner, trial)
    assert (arguments["tag"], arguments["fixed"], params["dataset"]["version"]) == ("swept", 7, 1)
    assert 1 < params["train"]["learning_rate"] < 2
    assert "sweep-keeps-model" in params

    saved = owner.get(f"/pipelines/{owner.post(f'{sweep.path}/pipeline', trial=1)['id']}")
    nodes = {node["id"]: node["params"] for node in saved["graph"]["nodes"]}
    assert (saved["name"], saved["graph"]["parameters"][0]["default"]) == ("Residual (trial 1)", "swept")
    assert nodes["train"]["learning_rate"] == params["train"]["learning_rate"]
    assert ("version" in nodes["dataset"], "sweep-keeps-model" in nodes) == (False, False)


def test_each_trial_has_the_workers_of_its_own_train_node(start, owner, project, residual, node):
    body = {"pipeline_id": residual["id"], "objective": SCORE, "sampler": "grid"}
    too_many = body | {"space": [{"name": "workers", "values": [1, 250]}]}
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/sweeps", too_many)
    assert (status, detail.startswith("With train.workers = 250: Train has too many workers.")) == (422, True), detail

    sweep = start(**body, space=[{"name": "workers", "values": [1, 2]}], parallel=2)
    sweep.tick()
    runs = {trial["params"]["train.workers"]: owner.get(f"/runs/{trial['workload_id']}") for trial in sweep.trials()}
    assert {asked: run["hardware"]["workers"] for asked, run in runs.items()} == {1: 1, 2: 2}
