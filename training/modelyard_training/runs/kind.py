"""A run as a workload: what its process is given, and what is kept of its outputs."""

from collections.abc import Callable
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.storage import files
from modelyard_training.graph import RESULTS_FILE, Results
from modelyard_training.runner.protocol import PLAN_FILE, Plan, StagedDataset
from modelyard_training.runs.models import Run
from modelyard_training.runs.registering import stage_models, store_models


class PipelineRun(Kind):
    module = "modelyard_training.runner.process"

    def stage(self, workload: Workload, inputs: Path) -> None:
        run = Run.objects.get(workload=workload)
        plan = Plan(graph=run.graph, datasets=[], models=stage_models(run, inputs))
        for version in run.datasets.all():
            staged = StagedDataset(
                id=version.dataset_id, version=version.number, columns=version.columns, warnings=version.warnings
            )
            files.fetch(version.parquet_key, staged.path(inputs))
            plan.datasets.append(staged)
        (inputs / PLAN_FILE).write_text(plan.model_dump_json(), encoding="utf-8")

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        run, project = Run.objects.get(workload=workload), workload.project
        results = Results.model_validate_json(_output(outputs, RESULTS_FILE).read_bytes())
        register = store_models(run, results.models, lambda name: _output(outputs, name))
        keys = [
            files.store_path(project.pk, _output(outputs, report.predictions_file), past_limit=True)
            for report in results.reports
        ]

        def record() -> None:
            results.exhibits += register()
            for report, key in zip(results.reports, keys, strict=True):
                run.evaluations.create(node=report.node, report=report.model_dump(mode="json"), predictions_key=key)

        return record


def _output(outputs: Path, name: str) -> Path:
    """The process names its own outputs, and may not make the agent read anything else."""
    path = (outputs / name).resolve()
    if not path.is_relative_to(outputs.parent.resolve() / outputs.name):
        raise ValueError(f'the output "{name}" lies outside the run\'s folder')
    return path
