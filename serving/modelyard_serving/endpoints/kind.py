"""A replica as a workload."""

from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.cluster.scheduler.views import Waiver
from modelyard.cluster.services import doorbell
from modelyard.registry import equipment
from modelyard.storage import files
from modelyard_serving.endpoints.control import loop
from modelyard_serving.replica.protocol import BUNDLE_FILE, IDENTITY_FILE, Identity


class EndpointReplica(Kind):
    module = "modelyard_serving.replica.process"
    serves = True

    def equip(self, workload: Workload, preparer: Preparer) -> AbstractContextManager[Equipment]:
        return equipment.for_version(preparer.persist(lambda: workload.replica.version_id), preparer)

    def stage(self, workload: Workload, inputs: Path) -> None:
        version, endpoint = workload.replica.version, workload.replica.endpoint
        files.fetch(version.bundle_key, inputs / BUNDLE_FILE)
        identity = Identity(
            model=version.model.name, version=version.number, endpoint=endpoint.name if endpoint else ""
        )
        (inputs / IDENTITY_FILE).write_text(identity.model_dump_json(), encoding="utf-8")

    def on_running(self, workload: Workload) -> None:
        workload.waiver = Waiver.REPLACEMENT  # For when it dies.
        doorbell.ring()

    def tend(self, now: datetime) -> None:
        loop.tend_all(now)
