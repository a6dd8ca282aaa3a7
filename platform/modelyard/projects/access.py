"""The one place that decides whether a user may reach a project or something in it.

What a user may not see is reported exactly like what does not exist. A request that only reads needs a viewer, and any
other a member; `role` overrides that. A request with a `project_scope` comes from a workload, and to it only that
project exists.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet, Subquery, Value

from modelyard.accounts.auth import UserRequest
from modelyard.accounts.models import User
from modelyard.audit import trail
from modelyard.core.errors import Forbidden, NotFound
from modelyard.core.prepared import prepared
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams.models import Role, TeamMember

M = TypeVar("M", bound=Model)

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True)
class Standing:
    """One user's rights in one project."""

    granted: Role
    may_spend: bool
    is_private: bool

    @property
    def role(self) -> Role:
        """Work and data are charged to the project's team, so whoever may not spend its quota only reads."""
        return self.granted if self.may_spend else Role.VIEWER

    @property
    def manages(self) -> bool:
        """An owner who has left the team can still move a private project out of it, but not an open one."""
        return self.granted == Role.ADMIN and (self.may_spend or self.is_private)


def projects_of(request: UserRequest) -> QuerySet[Project]:
    """Each carries what `standing_in` reads."""
    user = request.auth
    listed = Membership.objects.filter(project=OuterRef("pk"), user=user).values("role")
    in_team = TeamMember.objects.filter(team=OuterRef("team"), user=user).values("role")
    return (
        visible(request)
        .select_related("owner", "team")
        .annotate(
            caller_id=Value(user.pk),
            # From the row, since a site admin's workload runs without that flag and still stores its results.
            caller_is_site_admin=Exists(User.objects.filter(pk=user.pk, is_superuser=True)),
            listed_role=Subquery(listed),
            team_role=Subquery(in_team),
        )
    )


def standing_in(project: Any) -> Standing:
    """That of the user for whom `projects_of` found the project."""
    grants = [Role.ADMIN if project.owner_id == project.caller_id else project.listed_role]
    if project.visibility == Visibility.TEAM:
        grants.append(project.team_role)
    return Standing(
        granted=Role(max(filter(None, grants), key=Role.values.index)),
        may_spend=project.caller_is_site_admin or project.team_role in Role.MEMBER.and_above(),
        is_private=project.visibility == Visibility.PRIVATE,
    )


def may_work_in(user: User, project_id: str) -> bool:
    """For what is done in a user's name with no request of theirs, such as a schedule's run."""
    project = projects_of(cast(UserRequest, SimpleNamespace(auth=user))).filter(pk=project_id).first()
    return user.is_active and project is not None and standing_in(project).role.covers(Role.MEMBER)


def with_working_user(rows: QuerySet[M], *, user: str, project: str) -> list[M]:
    """`may_work_in`, for many rows in one query. `user` and `project` are the lookups that lead to each row's."""
    listed = Membership.objects.filter(project=OuterRef(project), user=OuterRef(user))
    in_team = TeamMember.objects.filter(team=OuterRef(f"{project}__team"), user=OuterRef(user))
    facts: dict[str, Any] = {
        "caller_id": F(user),
        "caller_is_site_admin": F(f"{user}__is_superuser"),
        "owner_id": F(f"{project}__owner"),
        "visibility": F(f"{project}__visibility"),
        "listed_role": Subquery(listed.values("role")),
        "team_role": Subquery(in_team.values("role")),
    }

    active: QuerySet[Any] = rows.filter(**{f"{user}__is_active": True})
    found = active.annotate(**{f"standing_{name}": fact for name, fact in facts.items()})
    return [
        row for row in found if _works(SimpleNamespace(**{name: getattr(row, f"standing_{name}") for name in facts}))
    ]


def find_project(request: UserRequest, project_id: str, *, role: Role | None = None) -> Project:
    project = _one(projects_of(request), project_id)
    _require(project, role or _role_for(request))
    _note(project, project, role)
    return project


def find_owned_project(request: UserRequest, project_id: str) -> Project:
    """For changing its settings or its members."""
    project = _one(projects_of(request), project_id)
    _note(project, project, None)
    if _scope(request) is not None:
        raise Forbidden("A workload's token cannot change a project's settings or members.")
    if not standing_in(project).manages:
        raise Forbidden(f'Only {project.owner.username}, who owns "{project.name}", or an admin of it may do this.')
    return project


def find(
    request: UserRequest, rows: QuerySet[M], row_id: str, *, project: str = "project", role: Role | None = None
) -> M:
    """The row with this id, if it lies in one of the user's projects. `project` is the lookup that leads there."""
    reachable = rows.filter(**{f"{project}__in": visible(request)})
    row = cast(M, _one(reachable.annotate(guarding_project_id=F(project)), row_id))
    if (role or _role_for(request)) != Role.VIEWER:
        _note(row, find_project(request, row.guarding_project_id, role=role), role)  # type: ignore[attr-defined]
    else:
        trail.current().reads = True
    return row


def find_to_log(request: UserRequest, model: type[M], row_id: str) -> M:
    """`find`, for a member's write that a training loop waits for, and that leaves no audit entry.

    Its one prepared query only ever admits: whoever it does not is left to `find`.
    """
    trail.needs_no_entry()
    user = request.auth
    for row in _with_standing(model)(row_id, user.pk):
        project = SimpleNamespace(
            caller_id=user.pk,
            caller_is_site_admin=user.is_superuser,
            owner_id=row.project_owner_id,
            visibility=row.project_visibility,
            listed_role=row.listed_role,
            team_role=row.team_role,
        )
        if _scope(request) in (None, row.project_id) and _works(project):
            return cast(M, row)
    return find(request, model._default_manager.all(), row_id, role=Role.MEMBER)


@functools.cache
def _with_standing(model: type[Model]) -> Callable[..., list[Any]]:
    def build(row_id: str, user_id: str) -> QuerySet[Any]:
        listed = Membership.objects.filter(project=OuterRef("project"), user=user_id)
        in_team = TeamMember.objects.filter(team=OuterRef("project__team"), user=user_id)
        rows: QuerySet[Any] = model._default_manager.filter(pk=row_id).annotate(
            project_owner_id=F("project__owner"),
            project_visibility=F("project__visibility"),
            listed_role=Subquery(listed.values("role")),
            team_role=Subquery(in_team.values("role")),
        )
        return rows

    return prepared(build)


def find_overseen(request: UserRequest, rows: QuerySet[M], row_id: str) -> M:
    """Like `find`, for a workload's state and for cancelling it, but never for its log or its results.

    The admins of the team that it charges reach it too, and site admins, and its owner whatever their role now is.
    """
    user = request.auth
    if _scope(request) is None:
        overseen = rows if user.is_superuser else rows.filter(Q(owner=user) | Q(team__in=_teams(user, Role.ADMIN)))
        if row := overseen.select_related("project").filter(pk=row_id).first():
            trail.concerns(row, team_id=row.team_id, project_name=row.project.name)  # type: ignore[attr-defined]
            return row
    return find(request, rows, row_id)


def visible(request: UserRequest) -> QuerySet[Project]:
    user = request.auth
    listed = Q(pk__in=Membership.objects.filter(user=user).values("project"))
    projects = Project.objects.filter(listed | Q(visibility=Visibility.TEAM, team__in=_teams(user, Role.VIEWER)))
    scope = _scope(request)
    return projects if scope is None else projects.filter(pk=scope)


def _works(project: Any) -> bool:
    """For facts that did not come through `visible`."""
    sees = project.listed_role or (project.visibility == Visibility.TEAM and project.team_role)
    return bool(sees) and standing_in(project).role.covers(Role.MEMBER)


def _teams(user: User, role: Role) -> QuerySet[TeamMember, Any]:
    return TeamMember.objects.filter(user=user, role__in=role.and_above()).values("team")


def _scope(request: UserRequest) -> str | None:
    return getattr(request, "project_scope", None)


def _role_for(request: UserRequest) -> Role:
    return Role.VIEWER if request.method in _SAFE_METHODS else Role.MEMBER


def _note(row: Model, project: Project, role: Role | None) -> None:
    """Tells the audit log what the request is about. What a viewer may do changes nothing."""
    if role == Role.VIEWER:
        trail.current().reads = True
    else:
        trail.concerns(row, team_id=project.team_id, project_name=project.name)


def _require(project: Project, role: Role) -> None:
    standing = standing_in(project)
    if standing.role.covers(role):
        return
    if standing.granted.covers(role):
        remedy = "Move it to one of your teams, or ask" if standing.manages else "Ask"
        raise Forbidden(
            f'"{project.name}" charges the team "{project.team.name}", and you are not a member there, so you can only '
            f"read it. {remedy} an admin of that team to make you a member."
        )
    raise Forbidden(f'You are a {standing.role} of "{project.name}", and this needs the role "{role}".')


def _one(rows: QuerySet[M], row_id: str) -> M:
    row = rows.filter(pk=row_id).first()
    if row is None:
        raise NotFound(f'There is no {rows.model._meta.verbose_name} "{row_id}" that you can see.')
    return row
