"""A model import as a workload: what its process is given, and what is kept of its outputs."""

from collections.abc import Callable
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.datasets.services.results import output
from modelyard.registry import imports
from modelyard.registry.import_process import BUNDLE_FILE, JOB_FILE, RESULT_FILE, SOURCE, Job, Result
from modelyard.registry.models import ModelImport
from modelyard.storage import files


class ModelImportKind(Kind):
    module = "modelyard.registry.import_process"

    def stage(self, workload: Workload, inputs: Path) -> None:
        task = ModelImport.objects.get(workload=workload)
        files.fetch_joined(task.parts, inputs / SOURCE)
        job = Job(filename=task.filename, options=task.options)
        (inputs / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        result = Result.model_validate_json(output(outputs, RESULT_FILE).read_bytes())
        return imports.keep(ModelImport.objects.get(workload=workload), output(outputs, BUNDLE_FILE), result)

    def on_ended(self, workload: Workload) -> None:
        files.release(ModelImport.objects.get(workload=workload).holder)
