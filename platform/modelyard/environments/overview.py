"""Where environments stand: their locks and their latest builds, in a fixed number of queries."""

from collections.abc import Sequence
from typing import Any

from django.db.models import OuterRef, Subquery

from modelyard.cluster.models import ACTIVE, State
from modelyard.environments import locks
from modelyard.environments.models import Build, Environment, Lock
from modelyard.projects.models import Project


def of(project: Project, environments: Sequence[Environment]) -> list[dict[str, Any]]:
    """What `EnvironmentOut` reads, for each."""
    origins = [environment.pk for environment in environments]
    history = locks.history(project)
    latest = Subquery(history.filter(origin=OuterRef("origin")).values("pk")[:1])
    lock_of = {lock.origin: lock for lock in history.filter(origin__in=origins, pk=latest)}
    builds = Build.objects.filter(project=project).order_by("-created_at")
    latest = Subquery(builds.filter(lock__origin=OuterRef("lock__origin")).values("pk")[:1])
    shown = builds.filter(lock__origin__in=origins, pk=latest).select_related("lock", "workload")
    build_of = {build.lock.origin: build for build in shown}
    return [_one(each, lock_of.get(each.pk), build_of.get(each.pk)) for each in environments]


def _one(environment: Environment, lock: Lock | None, build: Build | None) -> dict[str, Any]:
    if lock and not locks.asks_for(lock, environment.requirements):
        lock = None
    if build and not locks.asks_for(build.lock, environment.requirements):
        build = None
    return {
        "id": environment.pk,
        "project_id": environment.project_id,
        "name": environment.name,
        "preset": environment.preset,
        "requirements": environment.requirements,
        "state": _state(lock, build),
        "lock": lock,
        "build": build,
        "created_by": environment.created_by and environment.created_by.username,
        "updated_at": environment.updated_at,
    }


def _state(lock: Lock | None, build: Build | None) -> str:
    if build and build.workload.state in ACTIVE:
        return "building"
    if lock and lock.problem:
        return "failed"
    if lock and lock.locked_at:
        return "locked"
    return "failed" if build and build.workload.state == State.FAILED else "new"
