"""Starting, stopping and extending notebooks."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import HardwareIn
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.environments import services as environments
from modelyard.environments.models import Lock
from modelyard.secrets import services as secrets
from modelyard.volumes import services as volumes
from modelyard_notebooks.inside import contract
from modelyard_notebooks.notebooks.models import KIND, Notebook, Policy, Stay
from modelyard_notebooks.notebooks.services import keeping, policies


@transaction.atomic
def start(notebook: Notebook, *, site_url: str = "") -> None:
    """Does nothing to one that has been started already."""
    notebook = keeping.locked(notebook)
    if notebook.state == "stopping":
        raise Conflict(f'"{notebook.name}" is still stopping. Start it again in a moment.')
    if notebook.is_active:
        trail.needs_no_entry()
        return
    project, owner, lock = notebook.project, notebook.owner, _pinned_environment(notebook)
    secrets.require(project.pk, notebook.secrets.values())
    needs = volumes.pinned(HardwareIn(**notebook.size).to_needs(), notebook.home, volumes.shared_of(project))
    workload = workloads.submit(project, owner, kind=KIND, name=notebook.name, needs=needs)
    Stay.objects.create(
        workload=workload,
        notebook=notebook,
        environment=notebook.environment,
        lock=lock,
        secrets=notebook.secrets,
        site_url=site_url[:300],
    )
    notebook.readings.all().delete()
    Notebook.objects.filter(pk=notebook.pk).update(workload=workload, used_at=timezone.now())
    audit.record(owner, "notebook.start", notebook, team_id=project.team_id, gpus=notebook.size["gpus"])


@transaction.atomic
def stop(notebook: Notebook, *, by: User) -> None:
    """An owner is told when someone else does it."""
    if notebook.workload and by.pk != notebook.owner_id:
        workloads.stop(notebook.workload, by=by)
    elif notebook.workload and workloads.cancel(notebook.workload.pk, f"Stopped by {by.username}."):
        audit.record(by, "notebook.stop", notebook, team_id=notebook.project.team_id)
    else:
        trail.needs_no_entry()


@transaction.atomic
def extend(notebook: Notebook, span: timedelta | None) -> None:
    """It is not stopped for being idle until `span` from now. Nothing extends its lifetime."""
    # The policy's stop takes the same lock, so an extension that is accepted is in time.
    notebook.workload = Workload.objects.select_for_update().filter(pk=notebook.workload_id).first()
    if notebook.state != "running":
        raise Conflict(f'"{notebook.name}" is not running, so it cannot be extended.')
    stay = Stay.objects.get(pk=notebook.workload_id)
    until = timezone.now() + (policies.allowed(span) if span else Policy.current().idle_time_of(notebook))
    # Asking for the usual extension does not cut a longer one short. Naming a time does.
    stay.kept_until = until if span else max(until, stay.kept_until or until)
    stay.save(update_fields=["kept_until"])
    team_id = notebook.project.team_id
    audit.record(notebook.owner, "notebook.extend", notebook, team_id=team_id, until=stay.kept_until.isoformat())


def _pinned_environment(notebook: Notebook) -> Lock | None:
    if not notebook.environment:
        return None
    try:
        return environments.pin(notebook.project, notebook.environment, also=contract.KERNEL_REQUIREMENTS)
    except NotFound as error:
        raise Invalid(f'{error} Choose another for "{notebook.name}".') from error
