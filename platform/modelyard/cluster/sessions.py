"""How the routes of workloads treat one that is a person's session, such as a notebook."""

import contextlib
from collections.abc import Callable

from django.db.models import Q

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.kinds import kind_named, kind_of, personal_kinds
from modelyard.cluster.models import Workload
from modelyard.core.errors import Forbidden, NotFound
from modelyard.projects import access
from modelyard.teams.access import teams_of
from modelyard.teams.models import Role


def find(finder: Callable[[str], Workload], id: str) -> Workload:
    """The id that people know is their session's, so it stands for its latest workload."""
    try:
        return finder(id)
    except NotFound:
        for name in personal_kinds():
            if latest := kind_named(name).latest_of(id):
                with contextlib.suppress(NotFound):
                    return finder(latest)
        raise


def with_open_logs(request: UserRequest) -> Q:
    """A session's log can hold whatever its owner's commands printed."""
    return Q(owner=request.auth) | ~Q(kind__in=personal_kinds())


def require_open_log(request: UserRequest, workload: Workload) -> None:
    if _is_anothers(request, workload):
        raise Forbidden(f"Only {workload.owner.username} may read the log of their {workload.kind}.")


def require_may_cancel(request: UserRequest, workload: Workload) -> None:
    """Of a workload that `access.find_overseen` has found. An admin's own code does not act as an admin."""
    if not _is_anothers(request, workload):
        return
    user = request.auth
    if not hasattr(request, "project_scope") and (
        teams_of(user, Role.ADMIN).filter(pk=workload.team_id).exists()
        or access.standing_in(access.find_project(request, workload.project_id)).manages
    ):
        return
    raise Forbidden(f"Only {workload.owner.username} or an admin may stop their {workload.kind}.")


def _is_anothers(request: UserRequest, workload: Workload) -> bool:
    return workload.owner_id != request.auth.pk and kind_of(workload).personal
