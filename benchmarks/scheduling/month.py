"""A seeded month of bursty demand on 64 GPUs, under this scheduler and under fixed shares with first in, first out."""

import copy
import heapq
import random
import statistics
from collections.abc import Sequence
from datetime import datetime, timedelta

from benchmarks.scheduling.simulation import EPOCH, START_UP, Job, Simulation
from modelyard.cluster.scheduler.views import NEVER, Ask, NodeView, Quota, Size, TeamView, Work

NODES_OF = {"vision": 3, "speech": 2, "search": 2, "lab": 1}
GPUS_ON_A_NODE = 8
GPUS = GPUS_ON_A_NODE * sum(NODES_OF.values())
HOUR = timedelta(hours=1)

_SIZES, _HOW_OFTEN = (1, 2, 4, 8), (60, 20, 13, 7)
_BURST_HOURS, _LULL_HOURS, _BURST_TO_LULL = 18, 54, 8


def demand(seed: int, days: int, load: float, preemptible: float) -> list[Job]:
    """Each team has bursts and lulls of its own. On average it asks for `load` times its share."""
    random_ = random.Random(seed)
    jobs: list[Job] = []
    for team, nodes in NODES_OF.items():
        # Arrivals are laid out at a steady rate along an axis on which bursts are stretched.
        spells, hour, burst = [], 0.0, random_.random() < _BURST_HOURS / (_BURST_HOURS + _LULL_HOURS)
        while hour < 24 * days:
            length = min(random_.expovariate(1 / (_BURST_HOURS if burst else _LULL_HOURS)), 24 * days - hour)
            spells.append((hour, length, length * (_BURST_TO_LULL if burst else 1)))
            hour, burst = hour + length, not burst
        wanted = load * nodes * GPUS_ON_A_NODE * 24 * days
        while wanted > 0:
            ((start, length, _),) = random_.choices(spells, [spell[2] for spell in spells])
            (gpus,), hours = random_.choices(_SIZES, _HOW_OFTEN), min(random_.lognormvariate(0.5, 1.1), 48)
            ask = Ask(
                team, f"user {random_.randrange(4)}", Size(4000 * gpus, gpus=gpus), random_.random() < preemptible
            )
            limit = START_UP + HOUR * hours * random_.uniform(1.1, 3) if random_.random() < 0.7 else None
            work = Work(f"job {len(jobs)}", ask, time_limit=limit)
            jobs.append(Job(work, EPOCH + HOUR * (start + length * random_.random()), HOUR * hours))
            wanted -= gpus * hours
    return jobs


def under_this_scheduler(jobs: Sequence[Job]) -> None:
    gpus = ["A100"] * GPUS_ON_A_NODE
    nodes = [NodeView(f"n{n}", f"n{n}", 64_000, 2**19, gpus, NEVER) for n in range(GPUS // GPUS_ON_A_NODE)]
    teams = {name: TeamView(name, name, quotas={"A100": Quota(n * GPUS_ON_A_NODE)}) for name, n in NODES_OF.items()}
    Simulation(nodes, teams, jobs, patience=6 * HOUR).run()


def under_fixed_shares(jobs: Sequence[Job]) -> None:
    """Each team has nodes of its own, and starts its jobs in order, each on the fullest node that fits it."""
    for team, nodes in NODES_OF.items():
        free, now = [GPUS_ON_A_NODE] * nodes, EPOCH
        endings: list[tuple[datetime, int, int]] = []
        for job in sorted((job for job in jobs if job.work.ask.team == team), key=lambda job: job.arrives):
            gpus, now = job.work.ask.size.gpus, max(now, job.arrives)
            while endings and (endings[0][0] <= now or max(free) < gpus):
                ended, node, held = heapq.heappop(endings)
                now, free[node] = max(now, ended), free[node] + held
            node = min((node for node in range(nodes) if free[node] >= gpus), key=free.__getitem__)
            free[node] -= gpus
            job.finished = now + START_UP + job.length
            job.stays.append((now, job.finished))
            heapq.heappush(endings, (job.finished, node, gpus))


def figures(jobs: Sequence[Job], days: int) -> dict[str, float]:
    """A job's delay is all the time that it lost: in the queue, in grace periods and in starting again."""
    end = EPOCH + timedelta(days=days)
    delays = {job.work.id: ((job.finished or NEVER) - job.arrives - START_UP - job.length) / HOUR for job in jobs}
    useful = sum(
        job.gpus
        * min(job.length, sum((max(timedelta(), min(b, end) - a - START_UP) for a, b in job.stays), timedelta()))
        / HOUR
        for job in jobs
    )
    return {
        "utilisation in the month, %": 100 * useful / (GPUS * 24 * days),
        "mean delay, h": statistics.mean(delays.values()),
        "median delay, h": statistics.median(delays.values()),
        "95th percentile, h": statistics.quantiles(delays.values(), n=20)[-1],
        "longest, h": max(delays.values()),
        "mean for 8 GPUs, h": statistics.mean(delays[job.work.id] for job in jobs if job.gpus == 8),
        "mean if not preemptible, h": statistics.mean(delays[j.work.id] for j in jobs if not j.work.ask.preemptible),
        "preemptions for 100 jobs": 100 * sum(len(job.stays) - 1 for job in jobs) / len(jobs),
    }


def report(seed: int, days: int, load: float, preemptible: float) -> None:
    ours = demand(seed, days, load, preemptible)
    theirs = copy.deepcopy(ours)
    under_this_scheduler(ours)
    under_fixed_shares(theirs)
    print(
        f"\n{days} days, {GPUS} GPUs, {len(ours):,} jobs, load {load:.0%}, {preemptible:.0%} preemptible, seed {seed}"
    )
    print(f"{'':<30}{'Modelyard':>12}{'fixed, FIFO':>14}")
    fixed = figures(theirs, days)
    for name, value in figures(ours, days).items():
        print(f"{name:<30}{value:12.1f}{fixed[name]:14.1f}")
