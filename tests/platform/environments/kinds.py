"""A kind that runs a program in a lock, as a job does, and needs nothing from the training app."""

import json
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.environments.building import equipped
from modelyard.environments.models import Lock


class InLock(Kind):
    module = "tests.platform.environments.starter"
    users_code = True

    def equip(self, workload, preparer):
        return equipped(Lock.objects.get(pk=json.loads(Path(workload.name).read_text())["lock"]), preparer)

    def stage(self, workload, inputs):
        (inputs / "program.py").write_text(json.loads(Path(workload.name).read_text())["program"])
