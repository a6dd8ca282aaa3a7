"""The one place that decides whether a user may reach a project or something in it.

What a user may not see is reported exactly like what does not exist.
"""

from typing import TypeVar

from django.db.models import Model, QuerySet

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import Forbidden, NotFound
from modelyard.projects.models import Project

M = TypeVar("M", bound=Model)


def projects_of(request: UserRequest) -> QuerySet[Project]:
    return Project.objects.filter(memberships__user=request.auth).select_related("owner")


def find_project(request: UserRequest, project_id: str) -> Project:
    return _one(projects_of(request), project_id)


def find_owned_project(request: UserRequest, project_id: str) -> Project:
    project = find_project(request, project_id)
    if project.owner_id != request.auth.pk:
        raise Forbidden(f'Only {project.owner.username}, who owns "{project.name}", may do this.')
    return project


def find(request: UserRequest, rows: QuerySet[M], row_id: str, *, project: str = "project") -> M:
    """The row with this id, if it lies in one of the user's projects. `project` is the lookup that leads there."""
    return _one(rows.filter(**{f"{project}__memberships__user": request.auth}), row_id)


def _one(rows: QuerySet[M], row_id: str) -> M:
    row = rows.filter(pk=row_id).first()
    if row is None:
        raise NotFound(f'There is no {rows.model._meta.verbose_name} "{row_id}" that you can see.')
    return row
