from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from ninja import Query, Router, Status

from modelyard.accounts import services as accounts
from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.accounts.models import User
from modelyard.core.schemas import Listing, Page
from modelyard.teams import schemas, services
from modelyard.teams.access import find_team, teams_of
from modelyard.teams.models import Role, Team, TeamMember

router = Router()


def described(user: User, role: Role = Role.VIEWER) -> QuerySet[Team]:
    """The user's teams, with what `TeamOut` reads."""
    members = TeamMember.objects.filter(team=OuterRef("pk")).order_by()
    return teams_of(user, role).annotate(
        role=Subquery(members.filter(user=user).values("role")),
        can_manage=Exists(teams_of(user, Role.ADMIN).filter(pk=OuterRef("pk"))),
        member_count=Coalesce(Subquery(members.values("team").annotate(n=Count("pk")).values("n")), 0),
    )


@router.get("/teams", response=Page[schemas.TeamOut])
def list_teams(request: UserRequest, listing: Query[schemas.TeamListing]) -> dict[str, Any]:
    """Your teams, or all of them for a site admin."""
    return listing.page(described(request.auth, listing.role))


@router.post("/teams", response={201: schemas.TeamOut})
def create_team(request: UserRequest, body: schemas.TeamIn) -> Status[Team]:
    """For site admins, since a new team has no limits."""
    require_admin(request.auth)
    team = services.create_team(body.name, by=request.auth)
    return Status(201, described(request.auth).get(pk=team.pk))


@router.get("/teams/{team_id}", response=schemas.TeamOut)
def get_team(request: UserRequest, team_id: str) -> Team:
    return described(request.auth).get(pk=find_team(request.auth, team_id).pk)


@router.patch("/teams/{team_id}", response=schemas.TeamOut)
def update_team(request: UserRequest, team_id: str, body: schemas.TeamEdit) -> Team:
    team = find_team(request.auth, team_id, Role.ADMIN)
    if body.takes_new_users is not None:
        require_admin(request.auth)
    services.update_team(team, by=request.auth, **body.model_dump())
    return described(request.auth).get(pk=team.pk)


@router.delete("/teams/{team_id}", response={204: None})
def delete_team(request: UserRequest, team_id: str, move_to: str | None = None) -> Status[None]:
    """`move_to` is the team that takes over its projects, which open to nobody new."""
    require_admin(request.auth)
    heir = find_team(request.auth, move_to) if move_to else None
    services.delete_team(find_team(request.auth, team_id), heir, by=request.auth)
    return Status(204, None)


@router.get("/teams/{team_id}/members", response=Page[schemas.TeamMemberOut])
def list_team_members(request: UserRequest, team_id: str, listing: Query[Listing]) -> dict[str, Any]:
    members = find_team(request.auth, team_id).members.select_related("user")
    return listing.page(members.order_by("user__username"), "user__username")


@router.post("/teams/{team_id}/members", response={201: schemas.TeamMemberOut})
def add_team_member(request: UserRequest, team_id: str, body: schemas.TeamMemberIn) -> Status[TeamMember]:
    """Someone who is in the team already gets the role."""
    team = find_team(request.auth, team_id, Role.ADMIN)
    return Status(201, services.set_member(team, accounts.find_active(body.username), body.role, by=request.auth))


@router.patch("/teams/{team_id}/members/{user_id}", response=schemas.TeamMemberOut)
def set_team_role(request: UserRequest, team_id: str, user_id: str, body: schemas.RoleIn) -> TeamMember:
    team = find_team(request.auth, team_id, Role.ADMIN)
    return services.set_member(team, services.find_member(team, user_id).user, body.role, by=request.auth)


@router.delete("/teams/{team_id}/members/{user_id}", response={204: None})
def remove_team_member(request: UserRequest, team_id: str, user_id: str) -> Status[None]:
    """Anyone may leave. The user's work that is charged to the team is cancelled."""
    team = find_team(request.auth, team_id, Role.VIEWER if user_id == request.auth.pk else Role.ADMIN)
    services.remove_member(team, user_id, by=request.auth)
    return Status(204, None)
