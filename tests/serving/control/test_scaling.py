from dataclasses import replace
from datetime import timedelta

import pytest

from tests.serving.control.simulation import Simulation


@pytest.fixture
def elastic():
    return Simulation(min_replicas=0, max_replicas=3, target_concurrency=4, scale_down_seconds=30, idle_seconds=120)


def test_load_scales_one_to_three_to_zero_and_a_request_wakes_it(elastic):
    elastic.run(5, v1=(12, 500, 0))
    elastic.load_all()
    assert elastic.fleet == ["1 running"] * 3
    elastic.run(29)
    assert elastic.fleet == ["1 running"] * 3
    elastic.run(2)
    assert elastic.fleet == ["1 draining", "1 draining", "1 running"]
    elastic.run(88)
    assert elastic.standing.wanted == 1
    elastic.run(1)
    elastic.finish_draining()
    assert elastic.fleet == []
    elastic.run(1, waiting=1, v1=(0, 0, 0))
    assert elastic.fleet == ["1 queued"]
    assert elastic.said("scaled")[-3:] == [
        "Scaled from 3 to 1 replica: it held at most 0 requests at once in 30 s.",
        "Scaled from 1 to 0 replicas: no request came for 120 s.",
        "Scaled from 0 to 1 replica: it was needed again.",
    ]


@pytest.mark.parametrize(("held", "replicas"), [(0.1, 1), (4, 1), (4.3, 1), (5, 2), (8, 2), (9, 3), (900, 3)])
def test_a_steady_load_gets_a_replica_for_each_target_up_to_the_maximum(elastic, held, replicas):
    elastic.run(20, v1=(held, 100, 0))
    assert len(elastic.fleet) == replicas


def test_a_load_that_comes_and_goes_does_not_make_it_flap(elastic):
    for _ in range(5):
        elastic.run(8, v1=(12, 100, 0))
        elastic.run(20, v1=(1, 10, 0))
    assert [text[:18] for text in elastic.said("scaled")] == ["Scaled from 1 to 2", "Scaled from 2 to 3"]


def test_the_reports_of_two_gateways_add_up(elastic):
    for _ in range(20):
        elastic.report(v1=(4, 100, 0))
        elastic.run(1, v1=(4, 100, 0))
    assert elastic.standing.wanted == 2


def test_requests_that_wait_for_the_first_replica_start_only_one(elastic):
    elastic.run(120)
    elastic.finish_draining()
    elastic.run(5, waiting=200, v1=(200, 0, 0))
    assert elastic.fleet == ["1 queued"]


def test_a_rush_before_it_slept_does_not_count_when_it_wakes():
    endpoint = Simulation(min_replicas=0, max_replicas=3, scale_down_seconds=600, idle_seconds=5)
    endpoint.run(5, v1=(90, 500, 0))
    endpoint.run(5)
    endpoint.run(1, waiting=1, v1=(0, 0, 0))
    assert endpoint.standing.wanted == 1


def test_a_shadows_copies_are_not_load(elastic):
    elastic.try_out(2, "shadow", 100)
    elastic.load()
    elastic.run(10, v1=(1, 10, 0), v2=(60, 10, 0))
    assert elastic.standing.wanted == 1


def test_nothing_shrinks_while_no_gateway_is_heard_from(elastic):
    elastic.run(5, v1=(12, 500, 0))
    elastic.now += timedelta(days=1)
    elastic.settle()
    assert elastic.standing.wanted == 3


def test_a_request_puts_back_a_replica_that_is_still_draining(elastic):
    elastic.run(120)
    assert elastic.fleet == ["1 draining"]
    elastic.run(1, waiting=1, v1=(0, 0, 0))
    assert elastic.fleet == ["1 running"]


def test_new_bounds_apply_at_once_and_replicas_that_wait_go_first(elastic):
    elastic.policy = replace(elastic.policy, min_replicas=3)
    elastic.settle()
    elastic.load(elastic.waiting()[-1])
    elastic.policy = replace(elastic.policy, min_replicas=0, max_replicas=2)
    elastic.settle()
    assert elastic.fleet == ["1 running"] * 2
    assert elastic.said("scaled")[-1] == "Scaled from 3 to 2 replicas: its bounds are 0 to 2."


def test_a_replica_that_cannot_start_is_tried_again_ever_more_seldom():
    endpoint = Simulation(min_replicas=2, max_replicas=2)
    endpoint.fail(endpoint.view.replicas[0], "The disk is full.")
    for wait in (5, 10, 20):
        endpoint.run(wait - 1)
        assert endpoint.fleet == ["1 running"]
        endpoint.run(1)
        endpoint.fail(reason="The disk is full.")
    assert endpoint.said("failed") == ["A replica could not start. The disk is full."]
    endpoint.run(40)
    endpoint.load()
    endpoint.run(5)
    assert (endpoint.fleet, endpoint.standing.trouble) == (["1 running"] * 2, "")


def test_the_memory_of_a_long_decline_stays_small(elastic):
    for second in range(1500):
        elastic.now += timedelta(seconds=1)
        elastic.report(v1=(1000 * 0.995**second, 1, 0))
    assert len(elastic.standing.traffic.peaks) < 350
