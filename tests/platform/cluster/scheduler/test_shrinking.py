"""A gang that has to resume takes fewer workers if it cannot have them all."""

from dataclasses import replace
from random import Random

import pytest

from modelyard.cluster.scheduler import recheck
from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.scheduler.state import Cluster
from modelyard.cluster.scheduler.views import WHOLE, Holding, Snapshot
from tests.platform.cluster.scheduler import rules
from tests.platform.cluster.scheduler.builders import NOW, at, held, node, plan, started, stopped, team, work
from tests.platform.cluster.scheduler.scenarios import random_nodes, random_teams, random_work

BOTH = [node("m", 2), node("n", 2)]
ONE_GONE = [node("m", 2), node("n", 2, online=False)]
ONE_DRAINED = [node("m", 2), node("n", 2, cordoned=True, draining=True)]


def gang(id="gang", fewest=1, after=-1, **asked):
    return work(id, 1, workers=4, of="a", shrink_to=fewest, shrink_at=at(after), **asked)


@pytest.mark.parametrize(
    ("nodes", "ours", "holdings", "seats", "why"),
    [
        (BOTH, team("a", 4), [], "m:0 m:1 n:0 n:1", None),
        (ONE_GONE, team("a", 4), [], "m:0 m:1", "the nodes that are in service have room for no more"),
        (ONE_DRAINED, team("a", 4), [], "m:0 m:1", "the nodes that are in service have room for no more"),
        (BOTH[:1], team("a", 4), [], "m:0 m:1", "the nodes that are in service have room for no more"),
        (BOTH, team("a", 3), [], "m:0 m:1 n:0", "its team's quota allows no more"),
        (BOTH, team("a", 4, millicpus=2000), [], "m:0 m:1", "its team's quota allows no more"),
        (BOTH, team("a", 4), [held("x", [0], on="m", of="a")], "n:0 n:1 m:1", "other work holds the rest"),
        (ONE_GONE, team("a", 4), [held("x", [0], on="m", of="a")], "m:1", "other work holds the rest"),
    ],
)
def test_it_starts_with_as_many_as_fit_and_says_why(nodes, ours, holdings, seats, why):
    made = plan(nodes, [ours], holdings, [gang()])
    assert started(made) == {"gang": seats}
    if why:
        assert made.shrunk["gang"].startswith(f"Resumed with {len(seats.split())} of its 4 workers: {why}")
    else:
        assert not made.shrunk


@pytest.mark.parametrize(
    ("nodes", "waiting", "reason"),
    [
        (ONE_GONE, gang(after=1), "offline or cordoned. If that lasts, it resumes with as few as 1 worker."),
        (ONE_GONE, gang(fewest=3), "offline or cordoned. If that lasts, it resumes with as few as 3 workers."),
        (ONE_GONE, gang(fewest=None), "offline or cordoned."),
        (BOTH[:1], gang(after=1), "no longer allows. If that lasts, it resumes with as few as 1 worker."),
    ],
)
def test_it_waits_out_its_patience_and_never_goes_below_its_minimum(nodes, waiting, reason):
    made = plan(nodes, [team("a", 4)], [], [waiting])
    assert (made.starts, made.stranded) == ([], set())
    assert made.waiting["gang"].endswith(reason)


def test_it_is_stranded_if_not_even_its_minimum_could_ever_fit():
    made = plan(BOTH, [team("a", 2)], [], [gang(fewest=3)])
    assert made.stranded == {"gang"} and "If that lasts" not in made.waiting["gang"]


def test_it_takes_its_guarantee_back_rather_than_shrink_further():
    made = plan(ONE_GONE, [team("a", 4), team("b", 0)], [held("x~", [0], on="m", of="b")], [gang()])
    assert (made.starts, stopped(made), list(made.promised)) == ([], ["x~"], ["gang"])


def test_it_takes_nothing_that_is_reserved_for_work_ahead_of_it():
    holdings, ahead = [held("x", [0], on="m", of="a", minutes=10)], work("ahead", 2, of="a", priority=1)
    assert not plan(ONE_GONE, [team("a", 4)], holdings, [ahead, gang()]).starts


def test_the_refusal_of_a_gang_that_cannot_shrink_is_not_its_answer():
    made = plan(BOTH, [team("a", 4)], [held("x", [0], on="m", of="a")], [gang("rigid~", None), gang("elastic~")])
    assert list(started(made)) == ["elastic~"]


def test_on_random_clusters_sizes_and_limits_hold_and_no_larger_size_would_have_fitted():
    shrunk = 0
    for seed in range(60):
        random = Random(seed)
        nodes = [replace(one, cordoned=random.random() < 0.2) for one in random_nodes(random)]
        teams, asked = random_teams(random, nodes), {}
        for number in range(10):
            if (one := random_work(random, f"w{number}", teams)).ask.size.gpu_quarters == WHOLE:
                one = one.with_workers(workers := random.randint(2, 8))
                asked[one.id] = one._replace(shrink_to=random.randint(1, workers - 1), shrink_at=NOW)
        snapshot = Snapshot(nodes, teams, [], list(asked.values()))
        made, cluster, holdings = decide(snapshot, NOW), Cluster(snapshot, NOW), []
        for id, seats, _ in made.starts:
            assert asked[id].shrink_to <= len(seats) <= asked[id].ask.size.workers
            assert (id in made.shrunk) == (len(seats) < asked[id].ask.size.workers)
            assert recheck.admit(cluster, asked[id], seats)
            places = [seat.node for seat in seats]
            assert places == sorted(places, key=places.index), "The ranks on a node are not consecutive."
            holdings.append(Holding(asked[id].with_workers(len(seats)), seats, NOW))
        rules.check_nothing_is_overcommitted(nodes, teams, holdings)
        assert made.waiting.keys() | started(made).keys() == asked.keys()
        for id, one in asked.items():
            alone = decide(replace(snapshot, queue=[one]), NOW).starts
            one_more = len(alone[0].seats) + 1 if alone else one.shrink_to
            rigid = one.with_workers(one_more)._replace(shrink_to=None)
            assert one_more > one.ask.size.workers or not decide(replace(snapshot, queue=[rigid]), NOW).starts, id
        shrunk += len(made.shrunk)
    assert shrunk > 30
