"""Seeded random clusters and arrivals, played out against the pure scheduler.

`test_books.py` does the same through the database, with budgets and the ledger.
"""

from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest

from benchmarks.scheduling.simulation import EPOCH, Job, Simulation
from modelyard.cluster.scheduler import borrowing, order, placement, recheck, state
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.reservations import Reservations
from modelyard.cluster.scheduler.state import Cluster
from modelyard.cluster.scheduler.views import NEVER, Ask, NodeView, Size, Work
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
        # As in the loop, stops are written before starts are checked.
        leaving = {stop.workload_id: simulation.holdings[stop.workload_id] for stop in plan.all_stops}
        cluster = Cluster(snapshot, simulation.now, (before | leaving).values())
        for id, seats, _ in plan.starts:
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
        counts = (sum(job.finished is not None for job in jobs), sum(job.arrives <= simulation.now for job in jobs))
        if counts != progress[0]:
            progress[0], stops_since_progress[:] = counts, []
        stops_since_progress.extend(stop.workload_id for stop in plan.all_stops)
        assert len(stops_since_progress) == len(set(stops_since_progress)), "Preemption loops."

    simulation.run(watch)
    assert all(job.finished for job in jobs), "Admissible work never ran."
    return sum(len(job.stays) - 1 for job in jobs)


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 75), marks=pytest.mark.slow)], ids=str)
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
    assert len(large.stays) == 1


def flood(seed):
    """A job that needs all of its team's guarantee, amid more small and urgent work than the cluster can run."""
    random = Random(seed)
    nodes = [NodeView(f"n{n}", f"n{n}", 64_000, 0, ["A"] * 4, NEVER) for n in range(random.randint(1, 2))]
    gpus = 4 * len(nodes)
    ours = random.choice([share for share in (2, 3, 4, 8) if share <= gpus])
    teams = {"a": team("a", ours, priority_ceiling=9), "b": team("b", gpus - ours, priority_ceiling=9)}
    jobs = []
    for number in range(14 * gpus):
        of = random.choice("ab")
        preemptible = random.random() < 0.5 or not teams[of].quotas["A"].guaranteed
        ask = Ask(of, random.choice("uv"), Size(1000, gpus=1, gpu_quarters=random.choice([2, 4, 4])), preemptible)
        small = Work(f"small {number}", ask, random.choice([0, 9]), random.choice([None, 2 * HOUR]))
        jobs.append(Job(small, EPOCH + HOUR * number / (1.5 * gpus), HOUR * random.uniform(0.5, 1.5)))
    size = Size(1000, gpus=min(ours, 4), workers=max(1, ours // 4))
    large = Job(Work("large", Ask("a", "w", size, random.random() < 0.5), priority=-1), EPOCH + HOUR, HOUR)
    # Older work of its own sort would rightly have its turn first, however much of it there is.
    alike = [job for job in jobs if (job.work.ask.team, job.work.ask.preemptible) == ("a", large.work.ask.preemptible)]
    jobs = [job for job in jobs if job.arrives > large.arrives or job not in alike]
    Simulation(nodes, teams, [*jobs, large], patience=HOUR).run()
    # The patience, an older workload's turn, the longest small job, and its own hour. Small ones come for nine hours.
    assert large.finished - large.arrives < 5.5 * HOUR, "A large job was overtaken for as long as small ones came."


@pytest.mark.parametrize("seeds", [(0, 22, 35, 38, 41), pytest.param(range(42, 70), marks=pytest.mark.slow)], ids=str)
def test_nor_on_random_clusters(seeds):
    for seed in seeds:
        print(f"seed {seed}")
        flood(seed)


def double_the_memory(patch):
    room = state._room
    patch(state, "_room", lambda node, *rest: room(replace(node, memory_mb=2 * node.memory_mb), *rest))


def hand_out_busy_cards(patch):
    patch(placement, "_free_cards", lambda room, terms: [card for card in room.cards if card.model == terms.model])


def forget_the_limits(patch):
    patch(Cluster, "charges", lambda self, ask: [])


def preempt_every_borrower(patch):
    patch(borrowing, "beyond_the_limit", borrowing.borrowers)


def spend_every_budget(patch):
    patch(Cluster, "over_budget", lambda self, ask, model: model in self.snapshot.teams[ask.team].quotas)


def reserve_nothing(patch):
    patch(Reservations, "reserve", lambda *_, **__: None)


def never_lose_patience(patch):
    patch(order, "is_overdue", lambda cluster, work: False)


@pytest.mark.parametrize(
    ("fault", "trial", "complaint"),
    [
        (double_the_memory, play, "memory is overcommitted"),
        (hand_out_busy_cards, play, "A GPU is overcommitted"),
        (forget_the_limits, play, "A limit is passed"),
        (preempt_every_borrower, play, "Preemption loops"),
        (spend_every_budget, play, "Admissible work never ran"),
        (reserve_nothing, flood, "A large job was overtaken"),
        (never_lose_patience, flood, "A large job was overtaken"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_properties_catch_a_broken_scheduler(fault, trial, complaint, monkeypatch):
    fault(monkeypatch.setattr)
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(6 if trial is flood else 15):
            trial(seed)
