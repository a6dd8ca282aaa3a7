"""A kind that runs a program in a lock, as a job does, and needs nothing from the training app."""

import json
from contextlib import contextmanager
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.environments.building import equipped
from modelyard.environments.models import Lock
from modelyard.environments.offering import packages_offered


class InLock(Kind):
    module = "tests.platform.environments.starter"
    users_code = True

    def equip(self, workload, preparer):
        return equipped(Lock.objects.get(pk=json.loads(Path(workload.name).read_text())["lock"]), preparer)

    def stage(self, workload, inputs):
        (inputs / "program.py").write_text(json.loads(Path(workload.name).read_text())["program"])


class Installing(InLock):
    """Its program may install packages by itself."""

    @contextmanager
    def equip(self, workload, preparer):
        with equipped(None, preparer) as environment, packages_offered(preparer) as packages:
            yield environment | packages
