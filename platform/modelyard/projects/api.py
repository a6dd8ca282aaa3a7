from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from ninja import Query, Router, Status

from modelyard.accounts import services as accounts
from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.core.errors import Forbidden, Invalid, NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access, schemas, services
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams.access import find_team, teams_of
from modelyard.teams.models import Role, Team

router = Router(tags=["projects"])


@router.get("/me/project", response=schemas.ProjectOut)
def get_personal_project(request: UserRequest) -> Project:
    return access.find_project(request, services.personal_project(request.auth).pk)


@router.get("/projects", response=Page[schemas.ProjectOut])
def list_projects(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    services.personal_project(request.auth)
    return listing.page(access.projects_of(request))


@router.post("/projects", response={201: schemas.ProjectOut})
def create_project(request: UserRequest, body: schemas.ProjectIn) -> Status[Project]:
    """With only a name, the project is private, and charges the same team as your personal project."""
    user = request.auth
    team_id = body.team_id or services.personal_project(user).team_id
    if body.team_id is None and not teams_of(user, Role.MEMBER).filter(pk=team_id).exists():
        raise Forbidden("A project charges a team, and you are not a member of one. Ask a team's admin to add you.")
    visibility = body.visibility or (Visibility.TEAM if body.team_id else Visibility.PRIVATE)
    project = services.create_project(
        user, body.name, team=find_team(user, team_id, Role.MEMBER), visibility=visibility
    )
    return Status(201, access.projects_of(request).get(pk=project.pk))


@router.get("/projects/{project_id}", response=schemas.ProjectOut)
def get_project(request: UserRequest, project_id: str) -> Project:
    return access.find_project(request, project_id)


@router.patch("/projects/{project_id}", response=schemas.ProjectOut)
def update_project(request: UserRequest, project_id: str, body: schemas.ProjectEdit) -> Project:
    """Renames, moves, opens, closes or hands over a project. You must be a member of the team that it moves to."""
    user, project = request.auth, access.find_owned_project(request, project_id)
    moves = body.team_id not in (None, project.team_id)
    opens = body.visibility == Visibility.TEAM and project.visibility != Visibility.TEAM
    if project.personal and project.owner != user:
        raise Forbidden(f"Only {project.owner.username} may change their personal project.")
    team = find_team(user, body.team_id or project.team_id, Role.MEMBER) if moves or opens else None
    owner = accounts.find_active(body.owner) if body.owner else None
    if owner and not project.memberships.filter(user=owner).exists():
        raise Invalid(f"Add {owner.username} to the project's members before making them its owner.")
    services.update_project(project, by=user, name=body.name, team=team, visibility=body.visibility, owner=owner)
    return access.projects_of(request).get(pk=project.pk)


@router.get("/projects/{project_id}/members", response=Page[schemas.MemberOut])
def list_members(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """Those who are listed. A project that is open to its team has the team's members too."""
    return listing.page(_members(access.find_project(request, project_id)), "user__username")


@router.post("/projects/{project_id}/members", response={201: schemas.MemberOut})
def add_member(request: UserRequest, project_id: str, body: schemas.MemberIn) -> Status[Membership]:
    """Also changes the role of someone who is listed."""
    project = access.find_owned_project(request, project_id)
    membership = services.add_member(project, body.username, body.role, by=request.auth)
    return Status(201, _members(project).get(pk=membership.pk))


@router.delete("/projects/{project_id}/members/{user_id}", response={204: None})
def remove_member(request: UserRequest, project_id: str, user_id: str) -> Status[None]:
    services.remove_member(access.find_owned_project(request, project_id), user_id, by=request.auth)
    return Status(204, None)


@router.get("/teams/{team_id}/projects", response=Page[schemas.TeamProjectOut])
def list_team_projects(request: UserRequest, team_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """The team's projects that you can open. Its admins get the names and owners of all that charge it."""
    projects = _charged_to(request, find_team(request.auth, team_id))
    manages = teams_of(request.auth, Role.ADMIN).filter(pk=team_id).exists()
    return listing.page(projects if manages else projects.filter(pk__in=access.visible(request)))


@router.put("/teams/{team_id}/projects/{project_id}/owner", response=schemas.TeamProjectOut)
def hand_over_project(request: UserRequest, team_id: str, project_id: str, body: schemas.OwnerIn) -> Project:
    """For a site admin, when a project's owner has gone."""
    require_admin(request.auth)
    projects = _charged_to(request, find_team(request.auth, team_id))
    project = projects.filter(pk=project_id).first()
    if project is None:
        raise NotFound(f'This team has no project "{project_id}".')
    services.update_project(project, by=request.auth, owner=accounts.find_active(body.username))
    return projects.get(pk=project_id)


def _charged_to(request: UserRequest, team: Team) -> QuerySet[Project]:
    can_open = Exists(access.visible(request).filter(pk=OuterRef("pk")))
    return team.projects.select_related("owner").annotate(can_open=can_open).order_by("personal", "name", "pk")


def _members(project: Project) -> QuerySet[Membership]:
    spenders = project.team.members.filter(user=OuterRef("user"), role__in=Role.MEMBER.and_above())
    return project.memberships.select_related("user").annotate(in_team=Exists(spenders))
