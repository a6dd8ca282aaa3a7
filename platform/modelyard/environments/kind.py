"""A build that was asked for by itself, as a workload. The building is all in its preparation."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.environments.building import equipped
from modelyard.environments.models import Build


class EnvironmentBuild(Kind):
    module = "modelyard.environments.installer.trial"

    @contextlib.contextmanager
    def equip(self, workload: Workload, preparer: Preparer) -> Iterator[Equipment]:
        with equipped(preparer.persist(lambda: Build.objects.get(workload=workload).lock), preparer) as environment:
            # Packages can run code as their interpreter starts, and have no need of a token that acts as the owner.
            yield environment | Equipment(users_code=True)

    def stage(self, workload: Workload, inputs: Path) -> None:
        pass
