import pytest


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"space": [{"name": "lr", "low": 0, "high": 1, "log": True}]}, '"lr" is on a log scale, so its range must'),
        ({"space": [{"name": "lr", "low": 2, "high": 1}]}, '"lr" runs from 2 to 1, but low must be less than high'),
        ({"space": [{"name": "lr", "values": [1, 1.0]}]}, '"lr" has the value 1 twice'),
        ({"space": [{"name": "lr"}]}, '"lr" needs values, or a range'),
        ({"space": [{"name": "a", "values": [1]}, {"name": "b", "also": ["a"], "values": [2]}]}, '"a" is swept twice'),
        ({"sampler": "grid"}, 'A grid needs a list of values, or a step, for "rate".'),
        ({"sampler": "grid", "space": [{"name": "n", "low": 0, "high": 1, "step": 1e-4}]}, "10,001 combinations"),
        ({"pruning": {"metric": "other"}}, 'Pruning watches "other". Say whether'),
        ({"job": {"script": "pass", "gpus": 64}}, "no node has more than 2"),
        ({"job": None, "job_id": "nothing"}, 'This project has no job "nothing".'),
        ({"pipeline_id": "also"}, "give one of job, job_id and pipeline_id"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_with_the_cause(owner, project, node, fields, message):
    body = {
        "job": {"script": "pass"},
        "space": [{"name": "rate", "low": 0, "high": 1}],
        "objective": {"metric": "loss", "goal": "minimize"},
    }
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/sweeps", body | fields)
    assert (status, message in detail) == (422, True), detail
    assert owner.get(f"/projects/{project.pk}/sweeps")["count"] == 0


def test_a_job_offers_its_options_and_metrics_and_lends_its_hardware(start, owner, project, outsider):
    arguments = ["in.csv", "--lr=1e-3", "--epochs", "5", "--amp", "opt.name=adam", "--tag", "{tag}"]
    job = owner.post(f"/projects/{project.pk}/jobs", script="pass", arguments=arguments, gpus=1, memory_gb=0)
    sweep = start(job_id=job["id"], hardware={"priority": 7}, space=[{"name": "lr", "values": [0.5]}])
    sweep.log({"workload_id": job["id"]}, [1, 2], metric="val_acc")
    offer = owner.get(f"/jobs/{job['id']}/sweep-options")
    assert offer["metrics"] == [{"name": "val_acc", "goal": "maximize", "is_curve": True}]
    assert [(knob["name"], knob["kind"]) for knob in offer["knobs"][:2]] == [("lr", "number"), ("epochs", "integer")]
    made = owner.get(f"/jobs/{sweep.tick()[0]['workload_id']}")
    assert (made["arguments"][1], made["hardware"]["gpus"], made["hardware"]["priority"]) == ("--lr=0.5", 1, 7)

    theirs = f"/projects/{outsider.get('/me/project')['id']}/sweeps"
    body = {"job_id": job["id"], "space": sweep.made["space"], "objective": sweep.made["objective"]}
    assert outsider.refusal("POST", theirs, body) == (422, f'This project has no job "{job["id"]}".')


def test_a_longer_list_of_sweeps_takes_no_more_queries(start, owner, project, django_assert_max_num_queries):
    for _ in range(4):
        sweep = start(trials=1)
        sweep.run_all(lambda trial, sweep=sweep: sweep.succeed(trial, 1))
    with django_assert_max_num_queries(7):
        listed = owner.get(f"/projects/{project.pk}/sweeps")["items"]
    assert [(each["name"], each["best"]["value"]) for each in listed[:2]] == [
        ("script.py sweep 4", 1),
        ("script.py sweep 3", 1),
    ]
