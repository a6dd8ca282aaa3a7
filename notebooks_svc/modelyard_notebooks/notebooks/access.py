"""Who may do what with a notebook. It acts as its owner and holds their credentials, so nobody else gets inside."""

from collections.abc import Collection

from django.db.models import QuerySet

from modelyard.accounts.auth import UserRequest
from modelyard.audit import trail
from modelyard.core.errors import Forbidden
from modelyard.projects import access
from modelyard.teams.models import Role
from modelyard_notebooks.notebooks.models import Notebook, Stay


def find_own(request: UserRequest, notebook_id: str, *, role: Role | None = None) -> Notebook:
    """For entering it, reading its home, starting it and changing it. `role` is as in `projects.access`."""
    notebook = access.find(request, _notebooks(), notebook_id, role=role)
    if notebook.owner_id != request.auth.pk:
        raise Forbidden(f'"{notebook.name}" acts as {notebook.owner.username}, so only they may do this.')
    return notebook


def find_seen(request: UserRequest, notebook_id: str) -> Notebook:
    """For its state and its use of hardware, which site admins see in any project. A workload's id will do."""
    notebook_id = Stay.objects.filter(pk=notebook_id).values_list("notebook", flat=True).first() or notebook_id
    overseen = _notebooks().filter(pk=notebook_id).first() if request.auth.is_superuser else None
    return overseen or access.find(request, _notebooks(), notebook_id, role=Role.VIEWER)


def find_managed(request: UserRequest, notebook_id: str) -> Notebook:
    """For stopping and deleting it, which its owner may do even as a viewer."""
    notebook = find_seen(request, notebook_id)
    if notebook.owner_id != request.auth.pk and not managed_projects(request, [notebook.project_id]):
        owner = notebook.owner.username
        raise Forbidden(f'Only {owner}, who owns "{notebook.name}", or an admin of its project may do this.')
    trail.concerns(notebook, team_id=notebook.project.team_id, project_name=notebook.project.name)
    return notebook


def managed_projects(request: UserRequest, project_ids: Collection[str]) -> set[str]:
    """Those in which the caller may stop and delete anyone's notebook."""
    if request.auth.is_superuser:
        return set(project_ids)
    projects = access.projects_of(request).filter(pk__in=project_ids)
    return {project.pk for project in projects if access.standing_in(project).manages}


def _notebooks() -> QuerySet[Notebook]:
    return Notebook.objects.select_related("project", "owner", "workload", "home")
