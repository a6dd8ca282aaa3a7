"""An import as a workload: what its process is given, and what is kept of its outputs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import ACTIVE, Attempt, Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard.datasets.kinds import kind_named
from modelyard.datasets.models import Dataset, Import
from modelyard.datasets.reading.contract import JOB_FILE, RESULT_FILE, SOURCE, Progress, Reading
from modelyard.datasets.services import imports, results
from modelyard.datasets.sources import source_named
from modelyard.storage import files

_INTERVAL = 0.5


class DatasetImport(Kind):
    module = "modelyard.datasets.reading.process"

    def stage(self, workload: Workload, inputs: Path) -> None:
        task = Import.objects.get(workload=workload)
        job = imports.job_for(task)
        with _noting_refusals(task):
            source_named(task.source).stage(task, inputs / SOURCE, job, _progress_of(task, workload.attempt))
            if dataset := Dataset.objects.filter(project=task.project_id, name=task.name).first():
                kind_named(dataset.kind).stage(dataset.latest, inputs)
        (inputs / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")
        Import.objects.filter(pk=task.pk).update(share=None, step="", filename=job.filename[-255:])

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        task = Import.objects.get(workload=workload)
        Import.objects.filter(pk=task.pk).update(share=None, step="Storing the version")
        with _noting_refusals(task):
            reading = Reading.model_validate_json(results.output(outputs, RESULT_FILE).read_bytes())
            source = outputs.with_name("inputs") / SOURCE
            try:
                record = results.keep(task, source, outputs, reading, imports.results_holder(task))
                stop_if_unwanted(task.pk, workload.attempt)
                return record
            finally:
                # If the import has ended meanwhile, it may have been tidied up before these files were stored.
                if not Workload.objects.filter(pk=workload.pk, state__in=ACTIVE).exists():
                    files.release(imports.results_holder(task))


def _progress_of(task: Import, attempt: int) -> Progress:
    noted_at = 0.0

    def progress(share: float | None, step: str) -> None:
        nonlocal noted_at
        if time.monotonic() - noted_at < _INTERVAL:
            return
        noted_at = time.monotonic()
        stop_if_unwanted(task.pk, attempt)
        Import.objects.filter(pk=task.pk).update(share=share, step=step[:200])

    return progress


def stop_if_unwanted(workload_id: str, number: int) -> None:
    """The agent can stop only a process, and staging and storing have none."""
    live = Attempt.objects.select_related("workload").filter(workload=workload_id, number=number, ended_at=None).first()
    if live and live.workload.cancel_requested:
        attempts.finish(live.pk, Outcome.CANCELLED)
    if not live or live.workload.cancel_requested:
        raise attempts.StaleAttempt


@contextmanager
def _noting_refusals(task: Import) -> Iterator[None]:
    try:
        yield
    except attempts.StaleAttempt:
        raise
    except Refusal as refusal:
        Import.objects.filter(pk=task.pk).update(refusal=str(refusal).replace("\0", ""))
        raise
