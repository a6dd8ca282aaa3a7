import math
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from modelyard.cluster.models import Outcome, Workload
from modelyard.projects import services as projects
from modelyard_training.sweeps.control import loop
from modelyard_training.sweeps.models import Trial
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import runs
from tests.support.attempts import at_once

GRID = [{"name": "depth", "low": 1, "high": 3, "integer": True}, {"name": "act", "values": ["relu", "gelu"]}]


def test_a_grid_runs_each_combination_once_and_no_more_at_a_time_than_it_may(start, owner):
    job = {"script": "pass", "arguments": ["data.csv", "--depth", "9"], "memory_gb": 0, "gpus": 1}
    sweep = start(job=job, space=GRID, sampler="grid", parallel=4, objective={"metric": "acc", "goal": "maximize"})
    assert len(sweep.tick()) == len(sweep.tick()) == 4

    def play(trial):
        sweep.succeed(trial, 99, trial["params"]["depth"] + (trial["params"]["act"] == "gelu") / 2, metric="acc")

    ended = sweep.run_all(play)
    jobs = [owner.get(f"/jobs/{trial['workload_id']}") for trial in sweep.trials()]
    assert sorted(job["arguments"] for job in jobs) == [
        ["data.csv", "--depth", depth, "--act", act] for depth in "123" for act in ("gelu", "relu")
    ]
    assert {job["hardware"]["gpus"] for job in jobs} == {1}
    assert (ended["state"], ended["trials"], ended["untried"]) == ("succeeded", 6, 0)
    assert (ended["best"]["params"], ended["best"]["value"]) == ({"depth": 3, "act": "gelu"}, 3.5)
    ranked = owner.get(f"{sweep.path}/trials?order=best")["items"]
    assert [trial["value"] for trial in ranked] == [3.5, 3, 2.5, 2, 1.5, 1]
    assert [each["name"] for each in owner.get(f"{sweep.path}/importances")] == ["depth", "act"]
    assert "already covers every combination" in owner.refusal("POST", f"{sweep.path}/trials", {"trials": 1})[1]
    tracked = TrackedRun.objects.get(pk=ended["best"]["tracked_run_id"])
    assert dict(tracked.params.values_list("name", "value")) == {"depth": "3", "act": "gelu"}
    assert (tracked.experiment.name, tracked.parent.status) == ("script.py sweep", "succeeded")


def test_a_trial_behind_the_median_is_pruned_whatever_steps_it_logs_at(start, owner):
    sweep = start(trials=6, parallel=3)
    for trial, level in zip(sweep.tick(), (1, 2, 3), strict=True):
        sweep.succeed(trial, *(level + 10 / epoch for epoch in range(1, 6)))
    behind, ahead, finishing = sweep.tick()
    sweep.log(behind, [50, 40], steps=[0, 0])
    sweep.log(ahead, [50, 40, 1], steps=[700, 1400, 2100])
    assert [trial["reason"] for trial in sweep.tick()] == ["", "", ""], "two values are within the warm-up"

    sweep.log(behind, [30], steps=[0])
    sweep.log(finishing, [9] * 8)  # Longer than any that has finished.
    sweep.tick()
    told = [owner.get(f"/workloads/{trial['workload_id']}") for trial in (behind, ahead, finishing)]
    assert [job["cancel_requested"] for job in told] == [True, False, True]
    assert told[0]["reason"] == 'Pruned: after 3 values, "loss" was 30, behind the median of the trials that finished.'

    sweep.end(behind, Outcome.CANCELLED)
    sweep.succeed(finishing, 0.5)  # It ends by itself before the word reaches it.
    sweep.succeed(ahead, 0.7)
    sweep.tick()
    assert sweep.states()[3:] == ["pruned", "succeeded", "succeeded"]
    assert (sweep.now()["state"], sweep.now()["best"]["value"]) == ("succeeded", 0.5)


def test_one_curve_can_prune_for_an_objective_that_points_the_other_way(start):
    pruning = {"metric": "loss", "goal": "minimize", "after_trials": 1, "warmup": 1}
    sweep = start(objective={"metric": "acc", "goal": "maximize", "summary": "best"}, pruning=pruning, parallel=3)
    first, low, high = sweep.tick()
    sweep.log(first, [0.2, 0.9, math.nan, 0.8], metric="acc")
    sweep.succeed(first, 5)
    sweep.tick()
    sweep.log(low, [4])
    sweep.log(high, [6])
    assert [trial["reason"][:6] for trial in sweep.tick()[:2]] == ["", "Pruned"]
    assert sweep.now()["best"]["value"] == 0.9


def test_a_restarted_trial_is_judged_by_what_it_logged_last(start):
    sweep = start(trials=1, objective={"metric": "loss", "goal": "minimize", "summary": "best"})
    (trial,) = sweep.tick()
    sweep.log(trial, [5, 4, 0.1], steps=[1, 2, 3])
    sweep.end(trial, Outcome.LOST, "Its node went away.")
    assert [each["number"] for each in sweep.tick()] == [1]
    sweep.succeed(trial, 3, 2, steps=[2, 3])
    sweep.tick()
    assert sweep.now()["best"]["value"] == 2


def test_the_objective_may_be_in_a_run_that_the_script_nested(start, project, owner):
    sweep = start(trials=1)
    (trial,) = sweep.tick()
    workload = Workload.objects.get(pk=trial["workload_id"])
    nested = runs.start(project.pk, owner.user, workload=workload, parent=runs.of_workload(workload))
    sweep.succeed(trial, 0.25, run=nested)
    sweep.tick()
    assert sweep.now()["best"]["value"] == 0.25


def test_failed_and_diverged_trials_do_not_end_a_sweep(start):
    sweep = start(trials=9)

    def play(trial):
        if trial["number"] % 3 == 1:
            sweep.fail(trial, "MemoryError")
        else:
            sweep.succeed(trial, 1, math.inf if trial["number"] % 3 else trial["number"])

    ended = sweep.run_all(play)
    assert (ended["state"], ended["counts"]["failed"], ended["best"]["number"]) == ("succeeded", 6, 3)
    assert [trial["reason"] for trial in sweep.trials()[:2]] == [
        "It exited with the code 1. MemoryError",
        'Its "loss" was NaN or infinite.',
    ]


def test_it_gives_up_when_trials_fail_alike_and_can_then_go_on(start, owner):
    sweep = start(space=GRID, sampler="grid", parallel=1)
    ended = sweep.run_all(
        lambda trial: sweep.fail(trial, f"error: unrecognized arguments: --act {trial['params']['act']}")
    )
    assert (ended["state"], ended["counts"]["failed"], ended["untried"]) == ("failed", 5, 6)
    assert ended["reason"].startswith("It gave up after 5 trials in a row failed alike.")
    assert "unrecognized arguments: --act" in ended["reason"]
    assert owner.get("/notices")["items"][0]["title"] == "The sweep script.py sweep failed"

    assert owner.post(f"{sweep.path}/trials", trials=50)["trials"] == 11
    ended = sweep.run_all(lambda trial: sweep.succeed(trial, 1))
    assert (ended["state"], ended["reason"]) == ("succeeded", "")
    assert len({str(trial["params"]) for trial in sweep.trials() if trial["state"] == "succeeded"}) == 6


def test_quick_failures_wait_for_the_slow_trial_that_may_work(start):
    sweep = start()
    slow = sweep.tick()[0]
    while quick := sweep.tick()[1:]:
        sweep.fail(quick[0], "MemoryError")
    assert (sweep.now()["state"], sweep.states()) == ("running", ["queued", *["failed"] * 5])
    sweep.succeed(slow, 1)
    assert len(sweep.tick()) == 2


def test_a_misspelt_metric_ends_it_early_and_is_named(start):
    sweep = start(objective={"metric": "val_los", "goal": "minimize"})
    for trial in sweep.tick():
        sweep.succeed(trial, 1, metric="val_loss")
    assert len(sweep.tick()) == 2, "a last report may still be on its way"
    Workload.objects.update(finished_at=F("finished_at") - timedelta(minutes=1))
    assert sweep.tick() == []
    assert sweep.now()["reason"].endswith('no metric "val_los". Did you mean "val_loss"? It logged "val_loss".')


def test_a_stopped_sweep_keeps_its_best_and_goes_on_as_whoever_adds_trials(start, owner, teammate):
    sweep = start(trials=10)
    sweep.succeed(sweep.tick()[0], 0.5)
    running = sweep.tick()[0]
    sweep.log(running, [0.1])
    assert owner.refusal("DELETE", sweep.path) == (409, '"script.py sweep" is running. Stop it first.')
    assert owner.post(f"{sweep.path}/stop")["state"] == "cancelled"
    sweep.end(running, Outcome.CANCELLED)
    assert sweep.tick() == []
    assert (sweep.states(), sweep.now()["best"]["value"]) == (["succeeded", "cancelled", "cancelled"], 0.5)

    assert teammate.post(f"{sweep.path}/trials", trials=3, parallel=3)["trials"] == 6
    assert [owner.get(f"/jobs/{trial['workload_id']}")["owner"] for trial in sweep.tick()] == ["tom"] * 3
    owner.post(f"{sweep.path}/stop")
    assert owner.call("DELETE", sweep.path).status_code == 204
    assert Workload.objects.count() == 6


def test_it_starts_nothing_for_someone_who_has_left_the_project(start, owner, teammate, project):
    sweep = start(by=teammate, parallel=1)
    (trial,) = sweep.tick()
    sweep.succeed(trial, 1)
    projects.remove_member(project, teammate.user.pk)
    sweep.caller = owner
    assert sweep.tick() == []
    assert "tom, as whom they run, may no longer run work in this project" in sweep.now()["reason"]


def test_a_deleted_secret_ends_it_with_that_reason(start, owner, project):
    secret = owner.post(f"/projects/{project.pk}/secrets", name="KEY", value="hunter2")
    sweep = start(job={"script": "pass", "secrets": {"KEY": "KEY"}, "memory_gb": 0})
    assert owner.call("DELETE", f"/secrets/{secret['id']}").status_code == 204
    assert sweep.tick() == []
    assert (sweep.now()["state"], '"KEY"' in sweep.now()["reason"]) == ("failed", True)


def test_a_members_code_stays_in_the_sandbox_when_an_admin_adds_trials(start, owner, site_admin, project):
    sweep = start(trials=1)
    projects.add_member(project, "ada")
    site_admin.post(f"{sweep.path}/trials", trials=1)
    sweep.tick()
    assert list(Workload.objects.values_list("owner__username", "needs_sandbox")) == [("ada", True)] * 2


def test_a_controller_that_dies_between_any_two_writes_changes_nothing(start):
    """Each tick is killed at its first write, the next at its second, and so on until one gets through."""

    class Killed(BaseException):
        pass

    def tick_but_die_at(fatal):
        writes = iter(range(fatal))

        def watch(execute, sql, *rest):
            if sql.startswith(("INSERT", "UPDATE")) and next(writes, None) is None:
                raise Killed
            return execute(sql, *rest)

        try:
            with connection.execute_wrapper(watch):
                return loop.tick() or True
        except Killed:
            return False

    def history(sweep):
        return [(trial["params"], trial["state"], trial["value"]) for trial in sweep.trials()]

    calm = start(trials=2, parallel=1)
    calm.run_all(lambda trial: calm.succeed(trial, trial["params"]["rate"]))
    troubled, deaths = start(trials=2, parallel=1), 0
    while troubled.now()["state"] == "running":
        deaths += next(fatal for fatal in range(100) if tick_but_die_at(fatal))
        for trial in troubled.trials():
            if trial["state"] == "queued":
                troubled.succeed(trial, trial["params"]["rate"])
    assert deaths > 10
    assert history(troubled) == history(calm)
    assert Workload.objects.count() == 4


@pytest.mark.django_db(transaction=True)
def test_several_controllers_start_each_trial_once(start):
    sweep = start(space=GRID, sampler="grid", parallel=3)
    at_once(*[loop.tick] * 4)
    assert [trial["number"] for trial in sweep.tick()] == [1, 2, 3]
    assert Workload.objects.count() == Trial.objects.count() == 3
