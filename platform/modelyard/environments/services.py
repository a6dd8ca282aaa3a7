"""Keeping environments, and pinning work to them."""

from collections.abc import Iterable

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.environments import locks
from modelyard.environments.models import Build, Environment, Lock
from modelyard.environments.presets import PRESETS
from modelyard.environments.requirements import parse
from modelyard.projects import services as projects
from modelyard.projects.models import Project

BUILD_KIND = "environment"
_FILE_NAME = "requirements.txt"
_MOST_NAMED = 12


def presets(project: Project) -> list[Environment]:
    return [Environment(id=name, project=project, name=name, requirements=list(PRESETS[name])) for name in PRESETS]


def find(project: Project, name_or_id: str) -> Environment:
    """The project's own come first, so that a preset which a later release adds takes no name from them."""
    own = Environment.objects.filter(project=project).select_related("project", "created_by")
    if found := own.filter(pk=name_or_id).first() or own.filter(name=name_or_id).first():
        return found
    for preset in presets(project):
        if preset.name == name_or_id:
            return preset
    names = ", ".join([*own.values_list("name", flat=True)[:_MOST_NAMED], *PRESETS])
    raise NotFound(f'There is no environment "{name_or_id}" in this project. It has {names}.')


def pin(project: Project, name_or_id: str, *, also: Iterable[str] = ()) -> Lock:
    """The lock for new work in this environment or preset. `also` are requirements of that work alone."""
    environment = find(project, name_or_id)
    return extend(locks.current(project, environment.pk, environment.name, environment.requirements), also)


def pin_requirements(project: Project, lines: Iterable[str]) -> Lock:
    """For the lines of a requirements.txt. The same requirements get the same lock, in any order."""
    requirements = parse(lines)
    return locks.current(project, locks.digest(sorted(requirements)), _FILE_NAME, requirements)


def extend(lock: Lock, also: Iterable[str]) -> Lock:
    """A lock with more requirements, which keeps this one's versions where they still fit."""
    if not (added := [line for line in parse(also) if line not in lock.requirements]):
        return lock
    origin = locks.digest(lock.pk, sorted(added))
    return locks.current(lock.project, origin, lock.name, [*lock.requirements, *added], base=lock)


@transaction.atomic
def save(environment: Environment, by: User, *, name: str, requirements: Iterable[str]) -> Environment:
    _require_own(environment, "changed")
    project, new = environment.project, environment._state.adding
    projects.lock(project)
    if not new and not Environment.objects.filter(pk=environment.pk).exists():
        raise NotFound(f'"{environment.name}" has just been deleted.')
    if name in PRESETS and name != environment.name:
        raise Conflict(f'"{name}" is a preset. Choose another name, such as "my-{name}".')
    if Environment.objects.filter(project=project, name=name).exclude(pk=environment.pk).exists():
        raise Conflict(f'This project already has an environment called "{name}".')
    environment.name, environment.requirements = name, parse(requirements)
    environment.save()
    action = "environment.create" if new else "environment.update"
    audit.record(by, action, environment, team_id=project.team_id, requirements=len(environment.requirements))
    return environment


@transaction.atomic
def delete(environment: Environment, by: User) -> None:
    _require_own(environment, "deleted")
    projects.lock(environment.project)
    audit.record(by, "environment.delete", environment, team_id=environment.project.team_id)
    environment.delete()


@transaction.atomic
def build(environment: Environment, by: User, *, upgrade: bool) -> Build:
    """An upgrade resolves the requirements afresh. New work gets its versions only once they have been built."""
    project = environment.project
    lock = locks.current(project, environment.pk, environment.name, environment.requirements)
    under_way = Build.objects.filter(project=project, lock__origin=environment.pk, workload__state__in=ACTIVE)
    if upgrade:
        if under_way.exists():
            raise Conflict(f'"{environment.name}" is being built. Wait for that, or cancel it.')
        lock = locks.draft(project, environment.pk, environment.name, environment.requirements)
        lock.save()
    elif same := under_way.filter(lock=lock, workload__cancel_requested=False).first():
        trail.needs_no_entry()
        return same
    needs = Needs(millicpus=1000, needs_sandbox=not by.is_superuser)
    workload = workloads.submit(project, by, kind=BUILD_KIND, name=environment.name, needs=needs)
    audit.record(by, "environment.upgrade" if upgrade else "environment.build", environment, team_id=project.team_id)
    return Build.objects.create(pk=workload.pk, project=project, workload=workload, lock=lock)


def _require_own(environment: Environment, what: str) -> None:
    if environment.preset:
        raise Invalid(
            f'"{environment.name}" is a preset, and cannot be {what}. Make an environment that starts from it.'
        )
