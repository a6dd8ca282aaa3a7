from collections.abc import Mapping
from dataclasses import replace

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.registry import imports
from modelyard.registry.models import ModelImport
from modelyard_training.jobs.models import Job
from modelyard_training.jobs.registering import finding
from modelyard_training.jobs.registering.holdings import Holdings


def register(
    workload: Workload,
    user: User,
    *,
    name: str,
    path: str | None = None,
    alias: str = "",
    metrics: Mapping[str, float] | None = None,
) -> ModelImport:
    """Queues the import, which `GET /model-imports/{id}` follows. Without a path it takes the job's one model."""
    holdings = Holdings.of_job(Job.objects.select_related("workload__project", "lock").get(workload=workload))
    return start(holdings, user, imports.Order(name=name, alias=alias, metrics=metrics or {}), path=path)


def start(
    holdings: Holdings, user: User, order: imports.Order, *, path: str | None, source: str | None = None
) -> ModelImport:
    """Metrics, datasets and an environment that the order leaves open are the job's."""
    found = finding.choose(holdings, path, entry=order.options.entry, source=source)
    order = replace(
        order,
        options=order.options.model_copy(update={"entry": found.entry}),
        metrics=order.metrics or holdings.metrics(),
        datasets=order.datasets or holdings.datasets(),
    )
    if found.entry and holdings.job and not order.chose_environment:
        order = replace(order, lock=holdings.lock, chose_environment=True)
    job, run = holdings.job, holdings.run
    return imports.start_from(
        holdings.project,
        user,
        order,
        found.members,
        filename=found.entry if found.entry and found.path not in holdings.files else found.path,
        origin={"name": holdings.name, "job_id": job.pk if job else None, "tracked_run_id": run.pk if run else None},
        trusted=holdings.is_trusted,
    )
