import random
from dataclasses import replace

import pytest

from modelyard.cluster.scheduler.views import Waiver
from modelyard_serving.endpoints.control import versions
from tests.serving.control.simulation import Simulation


@pytest.fixture
def endpoint():
    return Simulation()


@pytest.fixture
def updated(endpoint):
    """Version 2 has taken over from version 1, which is gone."""
    endpoint.deploy(2)
    endpoint.load()
    endpoint.finish_draining()
    return endpoint


def test_three_replicas_are_replaced_one_at_a_time():
    endpoint = Simulation(min_replicas=3, max_replicas=3)
    endpoint.deploy(2)
    for done in range(3):
        assert endpoint.fleet == ["1 running"] * (3 - done) + ["2 queued"] + ["2 running"] * done
        assert (endpoint.standing.serving, endpoint.waiting()[0].waiver) == (1, Waiver.ROLLOUT)
        endpoint.load()
        assert endpoint.fleet.count("1 draining") == 1
        endpoint.finish_draining()
    assert (endpoint.fleet, endpoint.standing.serving, endpoint.standing.previous) == (["2 running"] * 3, 2, 1)


def test_an_update_gains_no_replica_that_the_quota_had_refused(endpoint):
    endpoint.policy = replace(endpoint.policy, min_replicas=3, max_replicas=3)
    endpoint.deploy(2)
    (waived,) = [replica for replica in endpoint.waiting() if replica.waiver]
    endpoint.load(waived)
    assert endpoint.fleet == ["1 draining", "2 queued", "2 queued", "2 running"]
    assert not any(replica.waiver for replica in endpoint.waiting())


def test_other_hardware_replaces_the_replicas_but_must_fit_the_quota(endpoint):
    endpoint.change("0", outdated=True)
    endpoint.settle()
    assert (endpoint.fleet, endpoint.waiting()[0].waiver) == (["1 queued", "1 running"], Waiver.NONE)
    endpoint.load()
    endpoint.finish_draining()
    assert [replica.outdated for replica in endpoint.view.replicas] == [False]


def test_after_a_load_that_fails_the_old_version_stays_and_still_scales():
    endpoint = Simulation(max_replicas=2)
    endpoint.deploy(2)
    endpoint.fail()
    endpoint.run(10, v1=(16, 100, 0))
    assert endpoint.fleet == ["1 queued", "1 running"]
    assert endpoint.said("failed") == ["Version 2 did not load. Version 1 stays. Bad bundle."]


def test_an_endpoint_that_sleeps_loads_only_the_new_version():
    endpoint = Simulation(min_replicas=0, idle_seconds=5)
    endpoint.run(5)
    endpoint.finish_draining()
    endpoint.deploy(2)
    endpoint.run(10)
    assert (endpoint.fleet, endpoint.standing.serving) == (["2 queued"], 1)
    endpoint.load()
    assert (endpoint.fleet, endpoint.standing.serving) == (["2 running"], 2)


def test_a_canary_gets_its_share_of_replicas_and_keeps_them_when_promoted():
    endpoint = Simulation(min_replicas=4, max_replicas=4)
    endpoint.try_out(2, percent=50)
    assert [replica.waiver for replica in endpoint.waiting()] == [Waiver.ROLLOUT, Waiver.NONE]
    endpoint.load_all()
    endpoint.deploy(2)
    assert endpoint.fleet == ["1 draining"] * 2 + ["1 running"] * 2 + ["2 queued"] + ["2 running"] * 2


@pytest.mark.parametrize("trial", ["canary", "shadow"])
def test_a_failing_candidate_rolls_itself_back(endpoint, trial):
    endpoint.try_out(2, trial)
    endpoint.load()
    endpoint.run(4, v1=(1, 18, 0), v2=(1, 2, 1))
    assert endpoint.standing.candidate == 2
    endpoint.run(1, v1=(1, 18, 0), v2=(1, 2, 1))
    assert (endpoint.standing.candidate, endpoint.fleet) == (None, ["1 running", "2 draining"])
    assert endpoint.said("rolled_back") == [
        "Version 2 failed 50% of its recent requests, against 0% for version 1, and was rolled back. "
        "Its last error: Boom."
    ]


@pytest.mark.parametrize(
    ("policy", "old", "new"),
    [({}, 0, 4), ({}, 30, 33), ({"rollback_error_percent": 20}, 0, 19), ({"auto_rollback": False}, 0, 100)],
)
def test_errors_within_the_allowance_roll_nothing_back(policy, old, new):
    endpoint = Simulation(**policy)
    endpoint.try_out(2)
    endpoint.load()
    endpoint.run(30, v1=(1, 100, old), v2=(1, 100, new))
    assert endpoint.standing.candidate == 2


def test_a_long_good_record_hides_no_new_fault(endpoint):
    endpoint.try_out(2)
    endpoint.load()
    endpoint.run(1, v2=(1, 10**7, 0))
    endpoint.run(2, v2=(1, 20, 20))
    assert endpoint.standing.candidate is None


def test_a_version_that_is_tried_again_starts_with_a_clean_record(endpoint):
    endpoint.try_out(2)
    endpoint.load()
    endpoint.run(1, v2=(1, 9, 9))
    endpoint.try_out(2)
    assert (endpoint.standing.candidate, endpoint.fleet) == (2, ["1 running", "2 running"])


@pytest.mark.parametrize(("after", "version"), [(590, 1), (600, 2)])
def test_errors_roll_an_update_back_for_ten_minutes(updated, after, version):
    updated.run(after)
    updated.run(1, v2=(1, 10, 10))
    assert updated.standing.version == version


def test_a_rollback_is_not_rolled_back(updated):
    updated.run(1, v2=(1, 10, 10))
    updated.load()
    updated.run(5, v1=(1, 10, 10))
    assert (updated.standing.serving, versions.rollback_target(updated.standing)) == (1, None)


def test_a_rollback_that_cannot_load_is_not_tried_for_ever(updated):
    updated.run(1, v2=(1, 10, 10))
    updated.fail()
    updated.run(5, v2=(1, 10, 10))
    assert (updated.fleet, len(updated.said("rolled_back"))) == (["2 running"], 1)


def test_a_rollback_takes_all_the_traffic_with_its_first_replica():
    endpoint = Simulation(min_replicas=2, max_replicas=2)
    endpoint.deploy(2)
    endpoint.load_all()
    endpoint.finish_draining()
    endpoint.roll_back()
    endpoint.load()
    assert (endpoint.standing.serving, endpoint.fleet) == (1, ["1 queued", "1 running", "2 draining", "2 draining"])


def test_a_rollback_while_the_old_version_drains_starts_nothing(endpoint):
    endpoint.deploy(2)
    endpoint.load()
    endpoint.roll_back()
    assert (endpoint.standing.serving, endpoint.fleet) == (1, ["1 running", "2 draining"])


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happens_the_endpoint_keeps_a_replica_and_comes_to_rest(seed):
    chance, endpoint = random.Random(seed), Simulation(max_replicas=3, scale_down_seconds=2)

    def try_out():
        if (version := chance.randint(1, 4)) != endpoint.standing.serving:
            endpoint.try_out(version, chance.choice(["canary", "shadow"]), chance.choice([5, 50, 100]))

    def call():
        version = chance.choice([replica.version for replica in endpoint.view.replicas if replica.is_ready])
        endpoint.run(3, **{f"v{version}": (chance.choice([1, 30]), 20, chance.choice([0, 0, 20]))})

    steps = [
        lambda: endpoint.deploy(chance.randint(1, 4)),
        lambda: versions.rollback_target(endpoint.standing) and endpoint.roll_back(),
        lambda: endpoint.waiting() and endpoint.fail(chance.choice(endpoint.waiting())),
        *[lambda: endpoint.waiting() and endpoint.load(chance.choice(endpoint.waiting()))] * 4,
        *(endpoint.finish_draining, try_out, call, call),
    ]
    for _ in range(80):
        chance.choice(steps)()
        assert endpoint.view.ready(endpoint.standing.serving)
        assert sum(replica.waiver == Waiver.ROLLOUT for replica in endpoint.waiting()) <= 1
    endpoint.deploy(4)
    endpoint.run(5)
    endpoint.load_all()
    endpoint.finish_draining()
    assert (endpoint.fleet, endpoint.standing.serving) == (["4 running"], 4)
