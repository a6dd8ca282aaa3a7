"""Seeded random clusters and arrivals, played out against the pure scheduler."""

from datetime import timedelta
from random import Random

import pytest

from benchmarks.scheduling.simulation import EPOCH, Job, Simulation
from modelyard.cluster.scheduler import recheck
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.state import Cluster
from modelyard.cluster.scheduler.views import NEVER, NodeView
from tests.platform.cluster.scheduler import rules
from tests.platform.cluster.scheduler.builders import team, work
from tests.platform.cluster.scheduler.scenarios import random_nodes, random_teams, random_work

HOUR = timedelta(hours=1)


def play(seed):
    random = Random(seed)
    nodes = random_nodes(random)
    teams = random_teams(random, nodes)
    works = [random_work(random, f"w{number}", teams) for number in range(70)]
    admissible = [work for work in works if not Feasibility(nodes, teams).obstacle(work.ask)]
    jobs = [Job(work, EPOCH + HOUR * random.uniform(0, 8), HOUR * random.uniform(0.1, 3.9)) for work in admissible]
    simulation, stops_since_progress, progress = Simulation(nodes, teams, jobs, patience=2 * HOUR), [], [None]

    def watch(snapshot, plan):
        before = {holding.work.id: holding for holding in snapshot.holdings}
        held = rules.check_nothing_is_overcommitted(nodes, teams, simulation.holdings.values())
        assert set(plan.waiting) == set(simulation.queue) and all(plan.waiting.values())
        cluster = Cluster(snapshot, simulation.now)
        for id, seats, _ in plan.starts:
            assert len(seats) == simulation.jobs[id].work.ask.size.workers
            assert recheck.admit(cluster, simulation.jobs[id].work, seats)
        for claimant, *_, victims in plan.reclaims:
            for victim in (before[stop.workload_id] for stop in victims):
                assert victim.work.ask.preemptible and victim.leaving_by is None
                (node, indices), of = victim.seats[0], victim.work.ask.team
                if indices and claimant not in victim.ahead_of and of != simulation.jobs[claimant].work.ask.team:
                    model = cluster.rooms[node].node.gpus[indices[0]]
                    asks = [simulation.jobs[id].work.ask for id in plan.promised]
                    promised = sum(ask.size.cards for ask in asks if ask.team == of)
                    assert held[of, model] + promised > rules.quota(nodes, teams, of, model)[0]
        # A loop would preempt the same work again though nothing has arrived or finished.
        state = (sum(job.finished is not None for job in jobs), sum(job.arrives <= simulation.now for job in jobs))
        if state != progress[0]:
            progress[0], stops_since_progress[:] = state, []
        stops_since_progress.extend(stop.workload_id for stop in plan.all_stops)
        assert len(stops_since_progress) == len(set(stops_since_progress))

    simulation.run(watch)
    assert all(job.finished for job in jobs)
    return sum(len(job.stays) - 1 for job in jobs)


@pytest.mark.parametrize("seeds", [range(30), pytest.param(range(30, 150), marks=pytest.mark.slow)], ids=str)
def test_limits_hold_nothing_loops_and_everything_admissible_runs(seeds):
    preemptions = 0
    for seed in seeds:
        print(f"seed {seed}")
        preemptions += play(seed)
    assert preemptions > len(seeds)


@pytest.mark.parametrize("small_is", ["", "~"], ids=["small firm", "small preemptible"])
@pytest.mark.parametrize("large_is", ["", "~"], ids=["large firm", "large preemptible"])
@pytest.mark.parametrize("rival", ["a", "b"], ids=["teammates", "another team"])
def test_a_large_job_is_not_overtaken_for_ever_by_small_ones(rival, large_is, small_is):
    """They have a higher priority and no time limits, and keep arriving as fast as the node can run them."""
    random, nodes = Random(0), [NodeView("n", "n", 64_000, 0, ["A"] * 4, NEVER)]
    shares = {"a": 4, "b": 0} if rival == "a" else {"a": 4, "b": 4}
    teams = {name: team(name, guaranteed, priority_ceiling=9) for name, guaranteed in shares.items()}
    small = [work(f"small {n}{small_is}", 1, of=rival, priority=9) for n in range(100)]
    jobs = [Job(one, EPOCH + HOUR * n / 5, HOUR * random.uniform(0.5, 1.5)) for n, one in enumerate(small)]
    large = Job(work(f"large{large_is}", 4, of="a"), EPOCH + HOUR, HOUR)
    Simulation(nodes, teams, [*jobs, large], patience=2 * HOUR).run()
    assert large.stays[0][0] - large.arrives < 4 * HOUR
    # Only its own team's firm work, which always has first call on the guarantee, may displace it afterwards.
    assert (len(large.stays) > 1) == ((rival, large_is, small_is) == ("a", "~", ""))
