"""A run as a workload: what its process is given, and what is kept of its outputs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard_training.graph import RESULTS_FILE, Results
from modelyard_training.runner.protocol import PLAN_FILE, Plan
from modelyard_training.runs import keeping, made_pipelines, staging, tracking
from modelyard_training.runs.models import Run
from modelyard_training.tracking.services.runs import end_with
from modelyard_training.tracking.watching import watched
from modelyard_training.transfers import ending, reading, writing

STAGERS: list[Callable[[Run, Plan, Path], None]] = [
    staging.stage_datasets,
    staging.stage_models,
    staging.stage_signatures,
    writing.check_destinations,
    reading.stage_sources,
]
KEEPERS: list[Callable[[keeping.Finished], keeping.Record]] = [
    writing.keep_datasets,
    writing.write_connections,  # Before the files that would stay if a write failed.
    keeping.keep_models,
    made_pipelines.keep_pipelines,
    keeping.keep_results,  # After whatever adds to the results as it records.
    tracking.keep_tracked,
]


class PipelineRun(Kind):
    module = "modelyard_training.runner.start"
    caches_results = any_size = led = True

    _leads = True
    """Only the first worker reads connections, and has anything to keep."""

    @contextmanager
    def equip(self, workload: Workload, preparer: Preparer) -> Iterator[Equipment]:
        self._leads = preparer.attempt.rank == 0
        with watched(preparer):
            yield Equipment()

    def stage(self, workload: Workload, inputs: Path) -> None:
        run = _run_of(workload)
        if self._leads:
            tracking.log_params(run)
        plan = Plan(
            graph=run.graph, leads=self._leads, use_cache=run.use_cache, untrusted_scripts=workload.needs_sandbox
        )
        for stager in STAGERS if self._leads else [staging.stage_datasets]:
            stager(run, plan, inputs)
        (inputs / PLAN_FILE).write_text(plan.model_dump_json(), encoding="utf-8")

    def on_ended(self, workload: Workload) -> None:
        ending.settle(workload)
        end_with(workload)

    def collect(self, workload: Workload, outputs: Path) -> keeping.Record | None:
        if not self._leads:
            return None
        results = Results.model_validate_json(keeping.output_path(outputs, RESULTS_FILE).read_bytes())
        finished = keeping.Finished(_run_of(workload), results, outputs)
        steps = [keeper(finished) for keeper in KEEPERS]

        def record() -> None:
            for step in steps:
                step()

        return record


def _run_of(workload: Workload) -> Run:
    """With the agent's own copy of the workload, whose `attempt` is the agent's even if another has begun since."""
    run = Run.objects.get(workload=workload)
    run.workload = workload
    return run
