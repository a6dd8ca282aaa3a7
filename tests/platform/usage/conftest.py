from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.cluster.models import Attempt, LedgerEntry, Node, State, Workload
from modelyard.cluster.services import nodes
from modelyard.projects.services import create_project
from modelyard.teams import services as teams


class Lab:
    """Olive's team vision and Oscar's team speech, and the rows that agents and the scheduler would write."""

    def __init__(self, olive, oscar):
        self.vision, self.speech = teams.create_team("vision"), teams.create_team("speech")
        self.projects = {}
        for team, caller in ((self.vision, olive), (self.speech, oscar)):
            self.add(team, caller)

    def add(self, team, caller):
        teams.set_member(team, caller.user)
        self.projects[team] = create_project(caller.user, f"Secrets of {team}", team=team)

    def node(self, name, gpus=4, model="A100"):
        devices = [nodes.Device(model, 81_920)] * gpus
        node = nodes.join(name, cores=8, simulated_gpus=0, relay="127.0.0.1:1", memory_mb=65_536, devices=devices)
        Node.objects.filter(pk=node.pk).update(millicpus=8000, lease_expires_at=timezone.now() + timedelta(days=9999))
        return node

    def workload(self, team, name="secret plan", state=State.RUNNING, **needs):
        project = self.projects[team]
        needs = {"millicpus": 2000, "memory_mb": 4096} | needs
        return Workload.objects.create(
            project=project, team=team, owner=project.owner, kind="run", name=name, state=state, **needs
        )

    def hold(self, team, node, indices, quarters=4, workload=None, **fields):
        now = timezone.now()
        return Attempt.objects.create(
            workload=workload or self.workload(team, gpus=len(indices), gpu_quarters=quarters),
            number=1,
            node=node,
            gpu_indices=indices,
            gpu_model=node.devices.first().model if indices else "",
            nudged_at=now,
            lease_expires_at=now + timedelta(hours=1),
            **fields,
        )

    def charge(self, team, day, gpu_hours=0, cpu_hours=0, kind="run", model="A100", user=None):
        LedgerEntry.objects.create(
            day=day,
            team=team,
            user=user or self.projects[team].owner,
            kind=kind,
            gpu_model=model if gpu_hours else "",
            gpu_seconds=3600 * gpu_hours,
            cpu_seconds=3600 * cpu_hours,
            memory_gb_seconds=2 * 3600 * cpu_hours,
        )


@pytest.fixture
def lab(owner, outsider):
    return Lab(owner, outsider)
