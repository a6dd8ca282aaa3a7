"""Making locks, and writing what their builds find."""

import hashlib
import json
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from modelyard.environments import own_packages
from modelyard.environments.models import Lock
from modelyard.projects import services as projects
from modelyard.projects.models import Project


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def history(project: Project | str) -> QuerySet[Lock]:
    """The locks that have been given to work, the latest first."""
    return Lock.objects.filter(project=project, current_since__isnull=False).order_by("-current_since", "-created_at")


def asks_for(lock: Lock, requirements: Sequence[str]) -> bool:
    """What `keel` needs can change with the site's release, and then its lock is out of date too."""
    return set(lock.requirements) == set(requirements) and set(lock.expanded) == set(
        own_packages.expanded(requirements)
    )


def draft(project: Project, origin: str, name: str, requirements: Sequence[str]) -> Lock:
    expanded = own_packages.expanded(requirements)
    return Lock(project=project, origin=origin, name=name, requirements=list(requirements), expanded=expanded)


@transaction.atomic
def current(project: Project, origin: str, name: str, requirements: Sequence[str], base: Lock | None = None) -> Lock:
    """The origin's lock while it still fits. A new one keeps as many versions as it can, of that one or of `base`."""
    projects.lock(project)
    latest = history(project).filter(origin=origin).first()
    lock = draft(project, origin, name, requirements)
    if latest and asks_for(latest, requirements):
        if latest.name == name:
            return latest
        lock.versions, lock.python, lock.locked_at = latest.versions, latest.python, latest.locked_at
    if earlier := latest or base:
        lock.preferred = earlier.preferred if earlier.versions is None else earlier.versions
    lock.current_since = timezone.now()
    lock.save()
    return lock


def settle(lock_id: str, versions: list[str], python: str) -> Lock:
    """Records a build that succeeded. Two nodes may both make the first, and then the versions of one stand."""
    now, row = timezone.now(), Lock.objects.filter(pk=lock_id)
    row.filter(locked_at=None).update(versions=versions, python=python, locked_at=now)
    row.filter(current_since=None).update(current_since=now)
    row.exclude(problem="").update(problem="")
    return row.get()


def record_failure(lock_id: str, problem: str) -> None:
    Lock.objects.filter(pk=lock_id).update(problem=problem)
