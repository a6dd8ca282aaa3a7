"""Seeded random clusters, arrivals and mishaps, played through the real services and database on a clock of our own.

Each begins on a month's last evening, so it crosses a day, and budgets run out and come back.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE, Attempt, LedgerEntry, Outcome, Workload
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.scheduler.state import Cluster
from modelyard.cluster.scheduler.views import Holding, Seat
from modelyard.cluster.services import attempts, ledger, maintenance, nodes, quotas, workloads
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project
from modelyard.teams import services as teams
from tests.platform.cluster.scheduler import rules
from tests.platform.cluster.scheduler.scenarios import random_nodes, random_teams, random_work

MIDNIGHT = datetime(2030, 2, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


class Trial:
    def __init__(self, seed):
        self.random, self.now = Random(seed), MIDNIGHT - 4 * HOUR
        self.works, self.cancelled = {}, set()

    def set_up(self):
        random = self.random
        self.nodes = random_nodes(random)
        self.teams = random_teams(random, self.nodes)
        self.users = {name: User.objects.create(username=name) for name in "uv"}
        self.joined, self.projects = [], {}
        for node in self.nodes:
            hardware = {"memory_mb": node.memory_mb, "devices": [nodes.Device(model) for model in node.gpus]}
            self.joined += [nodes.join(node.id, cores=node.millicpus // 2000, simulated_gpus=0, relay="", **hardware)]
        for name, view in self.teams.items():
            team = teams.default_team() if view.is_default else teams.create_team(name)
            for model, quota in view.quotas.items():
                view.quotas[model] = replace(quota, monthly_hours=random.choice([None, 0.2, 1]))
            quotas.set_quota(team, view.quotas, view.limits)
            self.projects[name] = Project.objects.create(name=name, owner=self.users["u"], team=team)
        self.scheduler = Scheduler(nudge=attempts.claim)

    def play(self):
        self.set_up()
        while self.now < MIDNIGHT + HOUR:
            for _ in range(self.random.randint(0, 4)):
                self.submit()
            self.mishap()
            self.step()
        for node in self.joined:
            maintenance.uncordon(node, by=self.users["u"])
        self.step()
        for name, view in self.teams.items():
            view.quotas.update({model: replace(quota, monthly_hours=None) for model, quota in view.quotas.items()})
            quotas.set_quota(self.projects[name].team, view.quotas, view.limits)
        self.step()
        while Attempt.objects.filter(ended_at=None).exists():
            self.step()
        self.check_the_ledger()
        ends = dict(Workload.objects.values_list("pk", "state"))
        assert ends == {id: "cancelled" if id in self.cancelled else "succeeded" for id in self.works}

    def submit(self):
        work = random_work(self.random, "", self.teams)
        terms = {"priority": work.priority, "preemptible": work.ask.preemptible, "time_limit": work.time_limit}
        needs, owner = Needs(**work.ask.size._asdict(), **terms), self.users[work.ask.user]
        try:
            workload = workloads.submit(self.projects[work.ask.team], owner, kind="job", name="work", needs=needs)
        except Invalid:
            return
        self.works[workload.pk] = work
        self.now += timedelta(seconds=1)

    def mishap(self):
        random, admin = self.random, self.users["u"]
        live = self.live()
        active = list(Workload.objects.filter(state__in=ACTIVE).order_by("created_at").values_list("pk", flat=True))
        match random.choice(["cancel", "lose", "drain", "uncordon", "uncordon", *[None] * 4]):
            case "cancel" if active:
                workloads.cancel(id := random.choice(active), "Cancelled.")
                self.cancelled.add(id)
            case "lose" if live:
                attempts.finish(random.choice(live).pk, Outcome.LOST, "Lost.")
            case "drain":
                maintenance.drain(random.choice(self.joined), by=admin)
            case "uncordon":
                maintenance.uncordon(random.choice(self.joined), by=admin)

    def live(self):
        live = Attempt.objects.filter(ended_at=None).select_related("workload", "node")
        return list(live.order_by("workload__created_at", "rank"))

    def step(self):
        """Agents report, a pass is made, and time goes by."""
        done = defaultdict(lambda: self.random.random() < 0.3)
        for attempt in self.live():
            if attempt.workload.cancel_requested or attempt.stop_by:
                attempts.finish(attempt.pk, Outcome.PREEMPTED if attempt.stop_by else Outcome.CANCELLED)
            elif done[attempt.workload_id]:
                attempts.finish(attempt.pk, Outcome.SUCCEEDED)
        self.scheduler.run_pass(self.now)
        self.check_the_limits()
        self.now += timedelta(minutes=self.random.uniform(1, 30))

    def check_the_limits(self):
        seats, spent = defaultdict(list), self.held()
        for attempt in self.live():
            seats[attempt.workload_id].append(Seat(attempt.node.name, attempt.gpu_indices))
            team, model = self.works[attempt.workload_id].ask.team, attempt.gpu_model
            if attempt.created_at == self.now and (quota := self.teams[team].quotas.get(model)):
                hours = sum(spent[self.now >= MIDNIGHT, team, user, model, "gpu"] for user in "uv") / 3600
                assert quota.monthly_hours is None or hours < quota.monthly_hours, "Work started past its budget."
        holdings = [Holding(self.works[id], taken, self.now) for id, taken in seats.items()]
        rules.check_nothing_is_overcommitted(self.nodes, self.teams, holdings)
        waiting = Workload.objects.filter(state="queued").values_list("place", "reason")
        assert all(reason for _, reason in waiting)
        assert sorted(place for place, _ in waiting) == list(range(1, len(waiting) + 1))

    def held(self):
        """Seconds times amounts, from the attempts alone. Keys begin with whether it is after midnight."""
        held = Counter()
        for id, model, since, until in Attempt.objects.values_list("workload", "gpu_model", "created_at", "ended_at"):
            team, user, size, *_ = self.works[id].ask
            until = until or self.now
            amounts = {"gpu": size.gpus * size.gpu_quarters / 4, "cpu": size.millicpus / 1000}
            for after, span in ((False, min(until, MIDNIGHT) - since), (True, until - max(since, MIDNIGHT))):
                for what, amount in (amounts | {"memory_gb": size.memory_mb / 1024}).items():
                    held[after, team, user, model, what] += amount * max(0, span.total_seconds())
        return +held

    def check_the_ledger(self):
        charged = Counter()
        for entry in LedgerEntry.objects.select_related("team", "user"):
            whose = (entry.day >= MIDNIGHT.date(), entry.team.name.lower(), entry.user.username, entry.gpu_model)
            for what in ("gpu", "cpu", "memory_gb"):
                charged[(*whose, what)] += getattr(entry, f"{what}_seconds")
        assert charged
        assert dict(+charged) == pytest.approx(dict(self.held())), "The ledger differs from the attempts."


@pytest.fixture
def play(db, settings, monkeypatch):
    settings.LEASE, settings.PATIENCE, settings.CPU_OVERSUBSCRIPTION = timedelta(days=9), 2 * HOUR, 2

    def play(seed):
        trial = Trial(seed)
        monkeypatch.setattr(timezone, "now", lambda: trial.now)
        trial.play()

    return play


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))])
def test_limits_and_budgets_hold_everything_ends_and_the_ledger_equals_the_attempts(play, seed):
    play(seed)


def test_that_catches_a_ledger_that_misses_an_attempts_last_minutes(play, monkeypatch):
    charge = ledger.charge
    monkeypatch.setattr(ledger, "charge", lambda some, now: charge([one for one in some if not one.ended_at], now))
    monkeypatch.setattr(Trial, "check_the_limits", lambda self: None)
    with pytest.raises(AssertionError, match="The ledger differs"):
        play(0)


def test_that_catches_a_scheduler_that_ignores_budgets(play, monkeypatch):
    monkeypatch.setattr(Cluster, "over_budget", lambda self, ask, model: False)
    with pytest.raises(AssertionError, match="past its budget"):
        play(0)
