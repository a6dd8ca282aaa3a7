"""A script job as a workload: what its process is given, and what is kept of what it wrote."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.environments.building import equipped
from modelyard.secrets import services as secrets
from modelyard.storage import files
from modelyard.volumes.models import Volume
from modelyard.volumes.mounting import mounted
from modelyard_training.jobs.models import Job
from modelyard_training.jobs.plan import CODE_FOLDER, DATASETS_FOLDER, GANG_VARIABLE, SHARED, Plan
from modelyard_training.jobs.services import mounts, specs
from modelyard_training.jobs.services.outputs import store_outputs
from modelyard_training.tracking import variables as tracking_variables
from modelyard_training.tracking.services import runs as tracked_runs
from modelyard_training.tracking.watching import watched


class ScriptJob(Kind):
    """The agent makes one for each attempt."""

    module = "modelyard_training.jobs.process"
    users_code = True
    collects_failures = True

    _rank = 0
    _shared: str | None = None

    @contextlib.contextmanager
    def equip(self, workload: Workload, preparer: Preparer) -> Iterator[Equipment]:
        self._rank = preparer.attempt.rank
        job = preparer.persist(lambda: Job.objects.select_related("lock").defer("script").get(workload=workload))
        values = preparer.persist(lambda: secrets.reveal(workload.project_id, job.secrets.values()))
        tracked = Equipment(preparer.persist(lambda: tracking_variables.of_workload(workload)))
        # Only the job's own process has these: the packages that are built for it do not.
        private = Equipment({variable: values[name] for variable, name in job.secrets.items()}, tuple(values.values()))
        shared = preparer.persist(lambda: Volume.objects.get(pk=workload.folder_id)) if job.shared else None
        with (
            mounted(preparer, shared=shared) as folders,
            equipped(job.lock, preparer) as environment,
            watched(preparer, event_files=True),
        ):
            self._shared = folders.variables.get("MODELYARD_SHARED_DIR")
            apart = job.variables.get(GANG_VARIABLE) == "off"
            yield environment | folders | tracked | private | Equipment(apart=apart)

    def stage(self, workload: Workload, inputs: Path) -> None:
        job = Job.objects.get(workload=workload)
        _stage_code(job, inputs / CODE_FOLDER)
        links = {
            mount.path: str(mounts.stage(mount, inputs / DATASETS_FOLDER / str(number)).relative_to(inputs))
            for number, mount in enumerate(job.mounts.select_related("version__dataset"))
        }
        links |= {SHARED: self._shared} if self._shared else {}
        plan = Plan(job.filename, job.module, job.arguments, job.variables, list(job.secrets), links, workload.workers)
        plan.write(inputs)

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        return store_outputs(workload, outputs, self._rank)

    def secrets_of(self, workload: Workload) -> Collection[str]:
        return list(Job.objects.values_list("secrets", flat=True).get(pk=workload.pk).values())

    def on_ended(self, workload: Workload) -> None:
        tracked_runs.end_with(workload)


def _stage_code(job: Job, folder: Path) -> None:
    folder.mkdir()
    if job.snapshot is None:
        (folder / job.filename).write_bytes(specs.encode(job.script))
        return
    for file in job.snapshot.files.all():
        files.fetch(file.key, folder / file.path)
        (folder / file.path).chmod(0o755 if file.executable else 0o644)
