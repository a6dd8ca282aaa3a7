"""An import as a workload: what its process is given, and what is kept of its outputs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import ACTIVE, Workload
from modelyard.cluster.services.attempts import StaleAttempt
from modelyard.core.errors import Conflict, Refusal
from modelyard.datasets.models import Import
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
        (inputs / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")
        Import.objects.filter(pk=task.pk).update(share=None, step="", filename=job.filename[-255:])

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        task = Import.objects.get(workload=workload)
        Import.objects.filter(pk=task.pk).update(share=None, step="Storing the version")
        with _noting_refusals(task):
            reading = Reading.model_validate_json(results.output(outputs, RESULT_FILE).read_bytes())
            source = outputs.with_name("inputs") / SOURCE
            try:
                return results.keep(task, source, outputs, reading, imports.results_holder(task))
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
        if not Workload.objects.filter(pk=task.pk, attempt=attempt, attempts__ended_at=None).exists():
            raise StaleAttempt
        if Workload.objects.filter(pk=task.pk, cancel_requested=True).exists():
            raise Conflict("The import was cancelled.")
        Import.objects.filter(pk=task.pk).update(share=share, step=step[:200])

    return progress


@contextmanager
def _noting_refusals(task: Import) -> Iterator[None]:
    try:
        yield
    except StaleAttempt:
        raise
    except Refusal as refusal:
        Import.objects.filter(pk=task.pk).update(refusal=str(refusal).replace("\0", ""))
        raise
