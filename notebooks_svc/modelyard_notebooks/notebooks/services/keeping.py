"""Making, changing and deleting notebooks."""

import itertools
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import HardwareOut
from modelyard.cluster.services import defaults, workloads
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.environments import services as environments
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.secrets import services as secrets
from modelyard.volumes import services as volumes
from modelyard_notebooks.notebooks.models import Notebook
from modelyard_notebooks.notebooks.schemas.notebooks import (
    NotebookChangeIn,
    NotebookIn,
    NotebookSizeIn,
    NotebookSizeOut,
)
from modelyard_notebooks.notebooks.services import policies

_DEFAULT_NAME = "notebook"


@transaction.atomic
def create(project: Project, owner: User, body: NotebookIn) -> Notebook:
    projects.lock(project)
    notebook = Notebook(project=project, owner=owner, used_at=timezone.now())
    _apply(notebook, dict(body) | {"name": body.name or _free_name(notebook)})
    notebook.home = volumes.create_home(project)
    notebook.save()
    audit.record(owner, "notebook.create", notebook, team_id=project.team_id)
    return notebook


@transaction.atomic
def change(notebook: Notebook, body: NotebookChangeIn) -> None:
    notebook = locked(notebook)
    given = {name: value for name, value in body if name in body.model_fields_set}
    _apply(notebook, given)
    notebook.save(update_fields=["name", "size", "environment", "repository", "ref", "secrets", "idle_time"])
    audit.record(notebook.owner, "notebook.update", notebook, team_id=notebook.project.team_id, fields=sorted(given))


@transaction.atomic
def delete(notebook: Notebook, *, by: User) -> None:
    """Its stays remain as workloads, for the ledger."""
    notebook = locked(notebook)
    if notebook.is_active:
        remedy = "Delete it once it has stopped." if notebook.state == "stopping" else "Stop it first."
        raise Conflict(f'"{notebook.name}" is {notebook.state}. {remedy}')
    audit.record(by, "notebook.delete", notebook, team_id=notebook.project.team_id, owner=notebook.owner.username)
    notebook.delete()
    volumes.delete(notebook.home)


def locked(notebook: Notebook) -> Notebook:
    """As it is now. Until the transaction ends, nobody else starts, changes or deletes it."""
    projects.lock(notebook.project)
    fresh = Notebook.objects.select_related("project", "owner", "workload", "home").filter(pk=notebook.pk).first()
    if fresh is None:
        raise NotFound(f'"{notebook.name}" has just been deleted.')
    return fresh


def _apply(notebook: Notebook, given: dict[str, Any]) -> None:
    if name := given.get("name"):
        if _siblings(notebook).filter(name=name).exists():
            raise Conflict(f'You already have a notebook called "{name}" in this project.')
        notebook.name = name
    if size := given.get("hardware"):
        notebook.size = _checked_size(notebook, size)
    if "environment" in given:
        notebook.environment = _environment_name(notebook.project, given["environment"])
    if given.get("secrets") is not None:
        secrets.require(notebook.project_id, given["secrets"].values())
        notebook.secrets = given["secrets"]
    if "idle_seconds" in given:
        notebook.idle_time = given["idle_seconds"] and policies.allowed(timedelta(seconds=given["idle_seconds"]))
    if given.get("repository") not in (None, notebook.repository):
        notebook.repository, notebook.ref = given["repository"], ""
    if given.get("ref") is not None:
        notebook.ref = given["ref"]
    if notebook.ref and not notebook.repository:
        raise Invalid(f'The ref "{notebook.ref}" needs a repository.')


def _checked_size(notebook: Notebook, size: NotebookSizeIn) -> dict[str, Any]:
    """As a workload holds it, so that it can be compared with a running one's."""
    if size.memory_gb is None:
        usual_mb = round(defaults.memory_gb(with_gpus=size.gpus > 0) * 1024)
        size = size.model_copy(update={"memory_gb": workloads.memory_within_reach(notebook.project, usual_mb) / 1024})
    needs = size.to_needs()
    if obstacle := workloads.obstacle_to(notebook.project, notebook.owner, needs, serves=True):
        raise Invalid(obstacle)
    return HardwareOut.of(Workload(**vars(needs))).model_dump(include=set(NotebookSizeOut.model_fields))


def _environment_name(project: Project, name_or_id: str | None) -> str:
    try:
        return environments.find(project, name_or_id).name if name_or_id else ""
    except NotFound as error:
        raise Invalid(str(error)) from error


def _free_name(notebook: Notebook) -> str:
    taken = set(_siblings(notebook).values_list("name", flat=True))
    numbered = (f"{_DEFAULT_NAME}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([_DEFAULT_NAME], numbered) if name not in taken)


def _siblings(notebook: Notebook) -> QuerySet[Notebook]:
    return Notebook.objects.filter(project=notebook.project, owner=notebook.owner).exclude(pk=notebook.pk)
