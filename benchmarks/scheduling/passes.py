"""One pass over 10,000 waiting workloads and 1,000 GPUs: the decision alone, and with its reads and writes.

Django must be set up, on an empty database. Sending the messages that launch work is not counted.
"""

import random
import statistics
import time
from collections.abc import Callable
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.models import Attempt, Gpu, LedgerEntry, Node, Outcome, State, Workload
from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.scheduler.views import Limits, Quota
from modelyard.cluster.services import attempts, quotas
from modelyard.projects.models import Project
from modelyard.teams.models import Team

LIMIT = 1.0
WAITING = 10_000
NODES = {"A100": 100, "H100": 25}
TEAMS, USERS_IN_A_TEAM = 25, 8


class Site:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.restart_the_scheduler()
        self.tomorrow = timezone.now() + timedelta(days=1)
        for model, count in NODES.items():
            for number in range(count):
                size = {"cores": 96, "millicpus": 96_000, "memory_mb": 2**20, "gpus": 8}
                node = Node.objects.create(name=f"{model} {number}", lease_expires_at=self.tomorrow, **size)
                Gpu.objects.bulk_create(Gpu(node=node, index=index, model=model, memory_mb=81920) for index in range(8))
        self.projects = [self._team(number) for number in range(TEAMS)]

    def restart_the_scheduler(self) -> None:
        """A new one charges every live attempt in its first pass, as it will every ten seconds."""
        self.scheduler = Scheduler(nudge=lambda attempt, node: None)

    def _team(self, number: int) -> tuple[Project, list[User]]:
        """Every fifth has limits, and caps for its users. Each user has a month in the ledger."""
        team = Team.objects.create(name=f"team {number}")
        users = [User.objects.create(username=f"user {number} {n}") for n in range(USERS_IN_A_TEAM)]
        limits = Limits() if number % 5 else Limits(millicpus=600_000, user_gpu_quarters=4 * 32)
        shares = {model: Quota(8 * count // TEAMS, None if number % 5 else 16, 1e6) for model, count in NODES.items()}
        quotas.set_quota(team, shares, limits)
        days = [timezone.now().date() - timedelta(days=day) for day in range(30)]
        LedgerEntry.objects.bulk_create(
            LedgerEntry(
                day=day, team=team, user=user, kind="run", gpu_model="A100", gpu_seconds=self.random.random() * 3e5
            )
            for day in days
            for user in users
        )
        return Project.objects.create(name="work", owner=users[0], team=team), users

    def submit(self, count: int, teams: range) -> None:
        Workload.objects.bulk_create(self._workload(teams) for _ in range(count))

    def _workload(self, teams: range) -> Workload:
        choose = self.random.choice
        project, users = self.projects[choose(teams)]
        gpus, quarters, workers = choose(
            [(1, 4, 1)] * 8
            + [(2, 4, 1)] * 3
            + [(4, 4, 1)] * 2
            + [(8, 4, 1), (8, 4, 2), (1, 1, 1), (1, 2, 1), (0, 4, 1)]
        )
        serves = workers == 1 and gpus <= 1 and self.random.random() < 0.05
        return Workload(
            project=project,
            team_id=project.team_id,
            owner=choose(users),
            kind="replica" if serves else "run",
            name="work",
            gpus=gpus,
            gpu_quarters=quarters,
            workers=workers,
            gpu_model=choose(["", "A100", "A100", "H100"]) if gpus else "",
            millicpus=choose([2000, 4000, 8000]) * max(gpus, 1),
            memory_mb=choose([16, 64]) * 1024 * max(gpus, 1),
            priority=choose([0, 0, 0, -1, 5]),
            preemptible=not serves and self.random.random() < 0.7,
            time_limit=None if serves else choose([None, *(timedelta(hours=hours) for hours in (1, 4, 24))]),
        )

    def top_up(self, teams: range) -> None:
        """Agents take up what was placed, and the queue is made as long as it is meant to be."""
        Attempt.objects.filter(ended_at=None).update(claimed_at=timezone.now(), lease_expires_at=self.tomorrow)
        Workload.objects.filter(state=State.STARTING).update(state=State.RUNNING)
        self.submit(max(0, WAITING - Workload.objects.filter(state=State.QUEUED).count()), teams)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE" if connection.vendor == "postgresql" else "SELECT 1")

    def finish(self, count: int) -> None:
        running = sorted(Workload.objects.filter(state=State.RUNNING).values_list("created_at", "pk"))
        ending = [id for _, id in self.random.sample(running, count)]
        for id in list(Attempt.objects.filter(workload__in=ending, ended_at=None).values_list("pk", flat=True)):
            attempts.finish(id, Outcome.SUCCEEDED)

    def release_the_preempted(self) -> None:
        for id in list(Attempt.objects.filter(ended_at=None).exclude(stop_by=None).values_list("pk", flat=True)):
            attempts.finish(id, Outcome.PREEMPTED)

    def measure(self, clock: Callable[[], float]) -> tuple[float, float, int, int]:
        """Seconds for the decision and for the whole pass, and how many workloads it started and preempted."""
        now = timezone.now()
        snapshot, _ = reading.snapshot(now)
        began = clock()
        plan = decide(snapshot, now)
        decided = clock()
        self.scheduler.run_pass(now)
        return decided - began, clock() - decided, len(plan.starts), len(plan.all_stops)


def report(seed: int, repeats: int, clock: Callable[[], float] = time.perf_counter) -> bool:
    """Whether every kind of pass was within the limit."""
    site, early, late = Site(seed), range(TEAMS - 5), range(TEAMS - 5, TEAMS)
    rows = {}

    def after(change: Callable[[], object]) -> tuple[float, float, int, int]:
        change()
        site.top_up(early)
        return site.measure(clock)

    def late_teams_arrive() -> None:
        newest = Workload.objects.filter(state=State.QUEUED).values_list("pk", flat=True)[:500]
        Workload.objects.filter(pk__in=list(newest)).update(state=State.CANCELLED)
        site.submit(500, late)

    rows["empty cluster, all work new"] = [after(lambda: None)]
    while any(after(lambda: None)[2:]):
        site.release_the_preempted()
    rows["full, nothing has changed"] = [after(lambda: None) for _ in range(repeats)]
    rows["full, 5 workloads have ended"] = [after(lambda: site.finish(5)) for _ in range(repeats)]
    rows["full, the ledger is due"] = [after(site.restart_the_scheduler) for _ in range(repeats)]
    rows["5 idle teams reclaim"] = [after(late_teams_arrive)]

    gpus = 8 * sum(NODES.values())
    print(f"{WAITING:,} waiting, {gpus:,} GPUs, {TEAMS} teams, on {connection.vendor}; limit {LIMIT:g} s")
    print(f"{'':<30}{'decision, s':>12}{'whole pass, s':>15}{'started':>9}{'preempted':>11}")
    medians = {name: [statistics.median(column) for column in zip(*runs, strict=True)] for name, runs in rows.items()}
    for name, (decision, whole, started, preempted) in medians.items():
        print(f"{name:<30}{decision:12.3f}{whole:15.3f}{started:9.0f}{preempted:11.0f}")
    return all(whole < LIMIT for _, whole, _, _ in medians.values())
