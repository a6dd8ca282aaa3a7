import json
import math
import statistics

import pytest

from modelyard_training.sweeps import study
from modelyard_training.sweeps.plan import Observation, Plan

PLANE = [{"name": "x", "low": -5, "high": 5}, {"name": "rate", "low": 1e-6, "high": 1, "log": True}]


def plan_of(space, sampler="tpe", goal="minimize", seed=0, **pruning):
    objective = {"metric": "m", "goal": goal}
    return Plan(space=space, objective=objective, sampler=sampler, seed=seed, pruning={"goal": goal, **pruning})


def search(plan, trials, score):
    """A score of None fails. Points pass through JSON, as they do through the database."""
    seen = []
    while len(seen) < trials and (point := study.propose(plan, seen, len(seen) + 1)) is not None:
        value = score(point := json.loads(json.dumps(point)))
        seen.append(Observation(len(seen) + 1, "failed" if value is None else "succeeded", point, value))
    return seen


def height(point):
    return -((point["x"] - 2) ** 2) - (math.log10(point["rate"]) + 4) ** 2


def test_tpe_learns_from_a_study_that_is_rebuilt_for_every_trial():
    def later_heights(sampler):
        return [trial.value for trial in search(plan_of(PLANE, sampler, "maximize"), 40, height)[20:]]

    assert statistics.median(later_heights("tpe")) > statistics.median(later_heights("random")) / 2


def test_tpe_keeps_away_from_values_that_fail():
    trials = search(plan_of(PLANE[:1]), 40, lambda point: None if point["x"] > 0 else -point["x"])
    assert sum(trial.state == "failed" and trial.point["x"] > 2 for trial in trials[20:]) <= 2


@pytest.mark.parametrize("sampler", ["grid", "random", "tpe"])
def test_a_small_space_is_covered_once_with_its_values_as_they_were_given(sampler):
    space = [
        {"name": "any", "values": [True, 1, None, ["a", "b"]]},
        {"name": "step", "low": -0.1, "high": 0.25, "step": 0.1},
    ]
    points = [trial.point for trial in search(plan_of(space, sampler), 99, lambda point: point["step"])]
    assert sorted(f"{point['any']} {point['step']}" for point in points) == sorted(
        f"{any} {step}" for any in (True, 1, None, ["a", "b"]) for step in (-0.1, 0.0, 0.1, 0.2)
    )


def test_drawn_numbers_are_short_and_within_their_range():
    space = [*PLANE, {"name": "beta", "low": 0.99, "high": 0.9999}]
    space.append({"name": "units", "low": 8, "high": 512, "log": True, "integer": True})
    points = [trial.point for trial in search(plan_of(space, "random"), 60, lambda point: 0)]
    assert all(0.99 <= point["beta"] <= 0.9999 and type(point["units"]) is int for point in points)
    assert max(len(str(value)) for point in points for value in point.values()) <= 9
    assert len({point["beta"] for point in points}) > 55
    assert 20 < sum(point["rate"] < 1e-3 for point in points) < 40


def test_halving_keeps_the_best_third_at_each_rung_though_it_is_rebuilt_for_every_verdict():
    plan, seen, lengths = plan_of(PLANE[:1], method="halving", warmup=1), [], []
    for number, level in enumerate([5, 7, 3, 4, 9, 1], 1):
        seen.append(trial := Observation(number, "running", {"x": 0.0}))
        for count in range(1, 11):
            trial.notes = json.loads(json.dumps(trial.notes))
            if study.Judge(plan, seen).should_prune(trial, [(count, level)]):
                break
        trial.state, trial.value = "succeeded" if count == 10 else "pruned", level
        lengths.append(count)
    assert lengths == [10, 1, 10, 1, 1, 10]


def test_importances_find_the_parameter_that_matters_despite_a_wild_value():
    space = [*PLANE, {"name": "act", "values": ["a", "b", "c"]}, {"name": "fixed", "values": [1]}]
    plan = plan_of(space, "random")
    trials = search(plan, 30, lambda point: math.log10(point["rate"]) + point["x"] / 50)
    trials[0].value = 1e30
    shares = study.importances(plan, trials)
    assert (next(iter(shares)), "fixed" in shares) == ("rate", False)
    assert shares["rate"] > 0.7
    assert sum(shares.values()) == pytest.approx(1)
    assert study.importances(plan, trials[:3]) == {}
