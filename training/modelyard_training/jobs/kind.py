"""A script job as a workload: what its process is given, and what is kept of its outputs."""

import json
from collections.abc import Callable
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard_training.jobs import services
from modelyard_training.jobs.models import Job
from modelyard_training.jobs.process import CODE_FOLDER, COMMAND_FILE


class ScriptJob(Kind):
    module = "modelyard_training.jobs.process"
    users_code = True
    collects_failures = True

    def stage(self, workload: Workload, inputs: Path) -> None:
        job = Job.objects.get(workload=workload)
        (inputs / CODE_FOLDER).mkdir()
        (inputs / CODE_FOLDER / job.filename).write_bytes(services.encode(job.script))
        (inputs / COMMAND_FILE).write_text(json.dumps([job.filename, *job.arguments]), encoding="utf-8")

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        return services.store_outputs(workload, outputs)
