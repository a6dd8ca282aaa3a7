"""Seeds a running site with a made-up month: three teams on 16 GPUs, four of them the site's own simulated ones.

    MODELYARD_DATA_DIR=… python -m tests.support.month

The other nodes have no agent, so their work stays as it is seeded. The ledger and the samples are written by the
product's own functions. It prints the time of the seeding, and the hours in which no scheduler ran.
"""

import itertools
import json
import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from modelyard.site.environment import setup_django

PASSWORD = "correct horse battery staple"
HOUR, FOR_EVER = timedelta(hours=1), timedelta(days=365)

PEOPLE = {"vision": ["mei", "omar", "lena"], "language": ["priya", "tomas", "yuki"], "speech": ["sam", "ines"]}
A100, L4, SIMULATED = "NVIDIA A100", "NVIDIA L4", "Simulated"
NODES = {"atlas-1": (A100, 80), "atlas-2": (A100, 80), "borealis": (L4, 24)}
# Guaranteed, may borrow, and GPU-hours a month.
QUOTAS = {
    "vision": {A100: (4, 4, 4000), L4: (0, 2, None)},
    "language": {A100: (4, 2, 3000), SIMULATED: (2, 2, None)},
    "speech": {L4: (4, 0, None), SIMULATED: (2, 0, None)},
}
# Owner, name, kind, node, GPUs, share of each, hours so far, utilisation.
RUNNING = [
    ("mei", "detector-v7", "job", "atlas-1", [0, 1, 2, 3], 1, 9, 0.93),
    ("omar", "segmenter-ablation", "job", "atlas-2", [0], 1, 3, 0.88),
    ("priya", "translate-large", "job", "atlas-2", [1, 2], 1, 14, 0.97),
    ("tomas", "tokenizer-scratch", "job", "atlas-2", [3], 1, 8, 0),
    ("sam", "transcriber", "job", "borealis", [0], 1, 5, 0.71),
    ("ines", "wake-word", "job", "borealis", [1], 0.5, 6, 0.34),
    ("ines", "diarize-trial", "job", "borealis", [1], 0.25, 2, 0.34),
    ("lena", "augment-search", "job", "borealis", [2], 1, 1, 0.64),
]
BORROWING = ("segmenter-ablation", "augment-search")
IDLE_HOURS = {"tokenizer-scratch": 6}
# Owner, name, A100s, minutes waited.
WAITING = [("yuki", "summarise-finetune", 2, 48), ("lena", "detector-v8", 4, 17)]


@dataclass
class Stay:
    owner: str
    name: str
    kind: str
    node: str
    indices: list
    share: float
    since: datetime
    until: datetime | None
    use: float

    @property
    def gpus(self):
        return self.share * len(self.indices)


def team_of(user):
    return next(team for team, users in PEOPLE.items() if user in users)


def plan(now, models):
    """Every stay of the month. Most work arrives on weekdays, by day, and no two stays overlap on a GPU."""
    chance = random.Random(7)
    stays = [Stay(*row[:6], now - row[6] * HOUR, None, row[7]) for row in RUNNING]
    taken_from = {(stay.node, index): stay.since for stay in reversed(stays) for index in stay.indices}
    free_from = defaultdict(lambda: now - FOR_EVER)
    for step in range(30 * 24 * 3):
        since = now - timedelta(days=30) + step * HOUR / 3
        if chance.random() > (0.9 if 7 <= since.hour < 19 else 0.22) * (0.3 if since.weekday() > 4 else 1):
            continue
        team = chance.choices(list(PEOPLE), [4, 3, 3])[0]
        model = chance.choices(list(QUOTAS[team]), [3, 1])[0]
        node = chance.choice([name for name in models if models[name] == model])
        count, share = chance.choice([(1, 1), (2, 1), (2, 1), (4, 1)] if model == A100 else [(1, 1), (1, 1), (1, 0.5)])
        kind, longest = chance.choices([("job", 14), ("run", 5), ("replica", 30)], [6, 3, 1])[0]
        until = since + chance.uniform(1, longest) * HOUR
        free = [i for i in range(4) if free_from[node, i] <= since and until <= taken_from.get((node, i), now)]
        if len(free) >= count:
            use = chance.uniform(0.1, 0.4) if kind == "replica" else chance.uniform(0.6, 0.98)
            owner = chance.choices(PEOPLE[team], [3, 2, 1][: len(PEOPLE[team])])[0]
            stays.append(Stay(owner, f"{team}-{step}", kind, node, free[:count], share, since, until, use))
            free_from.update({(node, index): until for index in free[:count]})
    return stays


class Seeder:
    def __init__(self, now):
        self.now = now
        self.gap = (now - 80 * HOUR, now - 75 * HOUR)
        self.teams, self.projects, self.nodes = {}, {}, {}

    def add_people(self):
        from modelyard.accounts.services import create_user
        from modelyard.projects.services import create_project
        from modelyard.teams import services as teams

        for name, users in PEOPLE.items():
            self.teams[name] = team = teams.create_team(name)
            for username in users:
                user = create_user(username, PASSWORD if username == "yuki" else None, enrol=False)
                teams.set_member(team, user)
                self.projects[username] = create_project(user, f"{username}'s work", team=team)

    def add_nodes(self):
        from modelyard.cluster.models import Node
        from modelyard.cluster.services import nodes

        own = Node.objects.get()
        self.nodes[own.name], self.models = own, {own.name: SIMULATED}
        for name, (model, memory_gb) in NODES.items():
            checks = [{"device": str(index), "name": model, "passed": True, "reason": ""} for index in range(4)]
            if name == "borealis":
                checks.append({"device": "4", "name": model, "passed": False, "reason": "A product came out wrong."})
            devices = [nodes.Device(model, memory_gb * 1024)] * 4
            node = nodes.join(
                name,
                cores=32,
                simulated_gpus=0,
                relay="127.0.0.1:1",
                memory_mb=2**18,
                devices=devices,
                gpu_checks=checks,
            )
            readings = {"cores_busy": 17.5 - 3 * len(self.nodes), "memory_used_mb": 120_000 - 21_000 * len(self.nodes)}
            Node.objects.filter(pk=node.pk).update(millicpus=32_000, lease_expires_at=self.now + FOR_EVER, **readings)
            node.devices.update(utilisation=0, memory_used_mb=0, temperature=33)
            self.nodes[name], self.models[name] = node, model

    def workload(self, owner, name, gpus, share=1, **fields):
        from modelyard.cluster.models import Workload

        project, held = self.projects[owner], gpus * share
        needs = {"gpus": gpus, "gpu_quarters": 4 * share, "millicpus": 4000 * held, "memory_mb": 32_768 * held}
        needs = {name: round(amount) for name, amount in needs.items()}
        return Workload(project=project, owner=project.owner, team=project.team, name=name, **needs, **fields)

    def add_stays(self, stays):
        from modelyard.cluster.models import Attempt, Workload
        from modelyard.cluster.services import ledger

        attempts = []
        for stay in stays:
            borrows, model = stay.name in BORROWING, self.models[stay.node]
            workload = self.workload(stay.owner, stay.name, len(stay.indices), stay.share, kind=stay.kind, attempt=1)
            workload.state = "succeeded" if stay.until else "running"
            workload.started_at, workload.finished_at, workload.gpu_model = stay.since, stay.until, model
            workload.preemptible = workload.borrowing = borrows
            workload.time_limit = None if stay.until else 24 * HOUR
            attempts.append(
                Attempt(
                    workload=workload,
                    number=1,
                    node=self.nodes[stay.node],
                    gpu_indices=stay.indices,
                    gpu_model=model,
                    nudged_at=stay.since,
                    claimed_at=stay.since,
                    running_at=stay.since,
                    lease_expires_at=stay.until or self.now + FOR_EVER,
                    ended_at=stay.until,
                    outcome="succeeded" if stay.until else "",
                    gpu_utilisation=stay.use,
                    cores_busy=3 * stay.gpus * stay.use,
                    memory_used_mb=round(20_000 * stay.gpus),
                    gpu_idle_since=self.now - IDLE_HOURS[stay.name] * HOUR if stay.name in IDLE_HOURS else None,
                )
            )
            for device in () if stay.until else self.nodes[stay.node].devices.filter(index__in=stay.indices):
                device.utilisation = max(0, stay.use - 0.02 * (device.index % 3))
                device.memory_used_mb = round(device.memory_mb * (0.12 + 0.75 * device.utilisation))
                device.temperature = 36 + 42 * device.utilisation
                device.save()
        Workload.objects.bulk_create(attempt.workload for attempt in attempts)
        Attempt.objects.bulk_create(attempts)
        for attempt, stay in zip(attempts, stays, strict=True):
            attempt.created_at = stay.since
        Attempt.objects.bulk_update(attempts, ["created_at"])
        ledger.charge(attempts, self.now)

    def add_samples(self, stays):
        from modelyard.usage import samples
        from modelyard.usage.models import Clock, Interval
        from modelyard.usage.observation import Amounts, Key, observe

        capacity = {key: amounts for key, amounts in observe(self.now).items() if key.team_id is None}
        changes = {time for stay in stays for time in (stay.since, stay.until or self.now)}
        changes |= {*self.gap, *(self.now - hours * HOUR for hours in IDLE_HOURS.values())}
        stretches = []
        for since, until in itertools.pairwise(sorted(changes)):
            seen = defaultdict(Amounts, capacity)
            for stay in (stay for stay in stays if stay.since <= since < (stay.until or self.now)):
                team = self.teams[team_of(stay.owner)].pk
                for key, amount, use in [
                    (Key("gpu", self.models[stay.node], team), stay.gpus, stay.use),
                    (Key("cpu", "", team), 4 * stay.gpus, 0.75 * stay.use),
                    (Key("memory", "", team), 32 * stay.gpus, 0.6),
                ]:
                    seen[key].allocated += amount
                    seen[key].add_use(use, amount)
            if not self.gap[0] <= since < self.gap[1]:
                stretches.append(samples.Stretch(since, until, seen))
        Interval.objects.all().delete()
        Clock.objects.update_or_create(pk=1, defaults={"sampled_until": self.now})
        samples.add(stretches, self.now)

    def add_quotas_and_queue(self):
        from modelyard.cluster.models import Workload
        from modelyard.cluster.scheduler.views import Limits, Quota
        from modelyard.cluster.services import ledger, quotas

        for name, team in self.teams.items():
            gpus = {model: Quota(*numbers) for model, numbers in QUOTAS[name].items()}
            if name == "speech":  # Whatever the day of the month, this budget is nearly spent.
                spent = ledger.gpu_hours_this_month(self.now).get((team.pk, L4), 0)
                gpus[L4] = Quota(4, 0, round(1.08 * spent + 20, -1))
            quotas.set_quota(team, gpus, Limits(millicpus=64_000, memory_mb=2**19, user_gpu_quarters=24))
        for owner, name, gpus, minutes in WAITING:
            workload = self.workload(owner, name, gpus, kind="job", gpu_model=A100, time_limit=12 * HOUR)
            workload.save()
            Workload.objects.filter(pk=workload.pk).update(created_at=self.now - timedelta(minutes=minutes))


def main():
    setup_django()
    from django.db import transaction
    from django.utils import timezone

    with transaction.atomic():
        seeder = Seeder(timezone.now())
        seeder.add_people()
        seeder.add_nodes()
        stays = plan(seeder.now, seeder.models)
        seeder.add_stays(stays)
        seeder.add_samples(stays)
        seeder.add_quotas_and_queue()
    print(json.dumps({"now": seeder.now.isoformat(), "gap": [time.isoformat() for time in seeder.gap]}))


if __name__ == "__main__":
    main()
