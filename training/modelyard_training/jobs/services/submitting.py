from django.db import transaction

from modelyard.accounts.models import User
from modelyard.cluster.services import workloads
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.secrets import services as secrets
from modelyard.storage import limits
from modelyard.volumes import services as volumes
from modelyard_training.jobs.models import Job
from modelyard_training.jobs.services import delegation, mounts
from modelyard_training.jobs.services.specs import Spec, spec_of
from modelyard_training.jobs.snapshots import services as snapshots

KIND = "job"


@transaction.atomic
def submit_spec(project: Project, user: User, spec: Spec, *, name: str, repeats: Job | None = None) -> Job:
    """Refuses, and names the cause, if the spec's code, a secret or a dataset has been deleted since it was made."""
    limits.check_not_over(project.team)
    # Deleting a snapshot or a dataset takes the same lock, and then sees this job.
    projects.lock(project)
    if spec.snapshot_id:
        snapshots.use(project, spec.snapshot_id)
    delegation.check_may_use(user, spec.secrets.values())
    secrets.require(project.pk, spec.secrets.values())
    needs = volumes.pinned(spec.needs, volumes.shared_of(project)) if spec.shared else spec.needs
    workload = workloads.submit(project, user, kind=KIND, name=name, needs=needs)
    job = Job.objects.create(workload=workload, repeats=repeats, **spec.model_dump(exclude={"datasets", "needs"}))
    mounts.attach(job, spec.datasets)
    return job


def repeat(job: Job, user: User, *, name: str | None = None) -> Job:
    """The same code, packages, datasets, arguments and hardware. Only secrets have their present values."""
    workload = job.workload
    return submit_spec(workload.project, user, spec_of(job), name=name or workload.name, repeats=job)
