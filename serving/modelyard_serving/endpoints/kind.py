"""A replica as a workload."""

from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.storage import files
from modelyard_serving.endpoints import services
from modelyard_serving.replica.protocol import BUNDLE_FILE, IDENTITY_FILE, Identity


class EndpointReplica(Kind):
    module = "modelyard_serving.replica.process"
    serves = True

    def stage(self, workload: Workload, inputs: Path) -> None:
        version = workload.replica.version
        files.fetch(version.bundle_key, inputs / BUNDLE_FILE)
        identity = Identity(model=version.model.name, version=version.number)
        (inputs / IDENTITY_FILE).write_text(identity.model_dump_json(), encoding="utf-8")

    def on_running(self, workload: Workload) -> None:
        services.retire_predecessors(workload.replica)
