"""The files among which a model may lie, and what is known about how they were made."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from modelyard.bundle.names import EXAMPLE_FILES, is_inner_path, is_litter
from modelyard.datasets.models import DatasetVersion
from modelyard.environments.models import Lock
from modelyard.projects.models import Project
from modelyard.registry.sources import Member
from modelyard_training.jobs.models import Job
from modelyard_training.tracking.models import NamedVersion, TrackedRun
from modelyard_training.tracking.models.series import SYSTEM

_MOST_METRICS, _LONGEST_NAME, _LARGEST = 50, 100, 1e300

Files = dict[str, Member]


@dataclass(frozen=True)
class Holdings:
    """`code` is the job's Python files, which a `predict.py` may import and a pickle may name, and its examples."""

    project: Project
    noun: str
    files: Files
    code: Files
    job: Job | None
    run: TrackedRun | None

    @classmethod
    def of_job(cls, job: Job) -> "Holdings":
        """With what its script logged as artifacts, since a script may write a model there and nowhere else."""
        run = TrackedRun.objects.filter(workload=job.pk, own=True, deleted_at=None).first()
        rows = [*(run.artifacts.values_list("path", "size", "key") if run else ())]
        rows += job.outputs.values_list("path", "size", "key")
        return cls(job.workload.project, "the job's outputs", _files(rows), _code_of(job), job, run)

    @classmethod
    def of_run(cls, run: TrackedRun) -> "Holdings":
        job = Job.objects.select_related("workload", "lock").filter(workload=run.workload_id or "").first()
        files = _files(run.artifacts.values_list("path", "size", "key"))
        return cls(run.project, "the run's artifacts", files, _code_of(job) if job else {}, job, run)

    @property
    def name(self) -> str:
        return self.job.workload.name if self.job else str(self.run)

    @property
    def model_name(self) -> str | None:
        """The one under which its script last registered a model through MLflow."""
        named = NamedVersion.objects.filter(run=self.run).order_by("-created_at")
        return named.values_list("model__name", flat=True).first() if self.run else None

    @property
    def lock(self) -> Lock | None:
        return self.job.lock if self.job else None

    @property
    def is_trusted(self) -> bool:
        """Any member can add to a run's artifacts, so only an admin's own job counts."""
        if self.job is None or self.job.workload.needs_sandbox:
            return False
        return {file.key for file in self.files.values()} <= set(self.job.outputs.values_list("key", flat=True))

    def metrics(self) -> dict[str, float]:
        """The last value of each."""
        series = self.run.series.exclude(name__startswith=SYSTEM).order_by("name") if self.run else None
        found = {}
        for name, value in series.values_list("name", "latest")[: 10 * _MOST_METRICS] if series is not None else ():
            if value is not None and math.isfinite(value) and abs(value) <= _LARGEST and len(name) <= _LONGEST_NAME:
                found[name] = value
        return dict(list(found.items())[:_MOST_METRICS])

    def datasets(self) -> list[DatasetVersion]:
        mounts = self.job.mounts.select_related("version__dataset") if self.job else ()
        return [mount.version for mount in mounts if mount.version]


def _files(rows: Iterable[tuple[str, int, str]]) -> Files:
    kept = (row for row in rows if is_inner_path(row[0]) and not is_litter(row[0]) and ".tfevents." not in row[0])
    return {row[0]: Member(*row) for row in sorted(kept, key=lambda row: row[0])}


def _code_of(job: Job) -> Files:
    if job.snapshot is None:
        return {job.filename: Member.of_text(job.filename, job.script)} if job.filename.endswith(".py") else {}
    rows = job.snapshot.files.values_list("path", "size", "key")
    return _files(row for row in rows if row[0].endswith(".py") or row[0].rpartition("/")[2] in EXAMPLE_FILES)
