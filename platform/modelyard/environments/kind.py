"""A build that was asked for by itself, as a workload. The building is all in its preparation."""

from contextlib import AbstractContextManager
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.environments.building import equipped
from modelyard.environments.models import Build


class EnvironmentBuild(Kind):
    module = "modelyard.environments.installer.trial"
    users_code = True

    def equip(self, workload: Workload, preparer: Preparer) -> AbstractContextManager[Equipment]:
        return equipped(preparer.persist(lambda: Build.objects.get(workload=workload).lock), preparer)

    def stage(self, workload: Workload, inputs: Path) -> None:
        pass
