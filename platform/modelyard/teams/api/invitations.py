from typing import Any

from django.contrib.auth import login
from django.http import HttpRequest
from ninja import Query, Router, Status

from modelyard.accounts import links
from modelyard.accounts.auth import UserRequest, require_csrf
from modelyard.accounts.models import User
from modelyard.accounts.schemas import LinkIn, UserOut
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.teams import invitations, schemas
from modelyard.teams.access import find_team
from modelyard.teams.api.teams import described
from modelyard.teams.models import Invitation, Role, Team

router = Router()


@router.get("/teams/{team_id}/invitations", response=Page[schemas.InvitationOut])
def list_invitations(request: UserRequest, team_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """Those that have not been used, expired or not."""
    team = find_team(request.auth, team_id, Role.ADMIN)
    return listing.page(team.invitations.select_related("created_by"), "email")


@router.post("/teams/{team_id}/invitations", response={201: schemas.NewInvitationOut})
def create_invitation(request: UserRequest, team_id: str, body: schemas.InvitationIn) -> Status[dict[str, Any]]:
    team = find_team(request.auth, team_id, Role.ADMIN)
    invitation, path = invitations.invite(team, body.role, days=body.expires_in_days, email=body.email, by=request.auth)
    return Status(201, {"invitation": invitation, "url": links.site_url(request) + path})


@router.delete("/teams/{team_id}/invitations/{invitation_id}", response={204: None})
def revoke_invitation(request: UserRequest, team_id: str, invitation_id: str) -> Status[None]:
    invitation = find_team(request.auth, team_id, Role.ADMIN).invitations.filter(pk=invitation_id).first()
    if invitation is None:
        raise NotFound(f'This team has no invitation "{invitation_id}". It may have been used.')
    invitations.revoke(invitation, by=request.auth)
    return Status(204, None)


@router.post("/invitations/inspect", auth=None, response=schemas.InvitationOut)
def inspect_invitation(request: HttpRequest, body: LinkIn) -> Invitation:
    """What a link offers. It is not used up."""
    return invitations.find(body.token)


@router.post("/invitations/accept", response=schemas.TeamOut)
def accept_invitation(request: UserRequest, body: LinkIn) -> Team:
    return described(request.auth).get(pk=invitations.accept(body.token, request.auth).pk)


@router.post("/invitations/sign-up", auth=None, response={201: UserOut})
def sign_up(request: HttpRequest, body: schemas.SignUpIn) -> Status[User]:
    """Makes an account in the team, and logs the browser in."""
    require_csrf(request)
    user = invitations.sign_up(body.token, body.username, body.password, body.email)
    login(request, user)
    return Status(201, user)
