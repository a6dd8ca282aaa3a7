"""Links that bring one person, new to the site or not, into a team."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.accounts import links
from modelyard.accounts import services as accounts
from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.core.credentials import digest, new_secret
from modelyard.core.errors import Conflict, Forbidden
from modelyard.teams import access, services
from modelyard.teams.models import Invitation, Role, Team

_GONE = "This invitation has been used or revoked, or its link was cut short. Ask for a new one."


@transaction.atomic
def invite(team: Team, role: Role, *, days: int, email: str, by: User) -> tuple[Invitation, str]:
    """Gives the link's path, and mails the link if there is an address and a mail server."""
    services.lock(team)
    secret, expires_at = new_secret("myi"), timezone.now() + timedelta(days=days)
    invitation = team.invitations.create(
        role=role, email=email, digest=digest(secret), created_by=by, expires_at=expires_at
    )
    audit.record(by, "invitation.create", invitation, team_id=team.pk, role=role, expires_at=expires_at)
    path = f"/join#token={secret}"
    if email and settings.EMAIL_HOST:
        text = (
            f'{by.username} invites you to the team "{team.name}" on Modelyard, with the role "{role}". The link works '
            f"once, until {expires_at:%Y-%m-%d %H:%M} UTC:\n\n{links.mailed_url()}{path}\n"
        )
        links.mail(email, "You are invited to a team", text)
    return invitation, path


@transaction.atomic
def revoke(invitation: Invitation, *, by: User | None) -> None:
    audit.record(by, "invitation.revoke", invitation, team_id=invitation.team_id)
    invitation.delete()


def revoke_unbacked(user: User) -> None:
    """Otherwise an admin could keep a link, and come back with it after being removed."""
    made = Invitation.objects.filter(created_by=user)
    for invitation in made.exclude(team__in=access.teams_of(user, Role.ADMIN)) if user.is_active else made:
        revoke(invitation, by=None)


def find(secret: str) -> Invitation:
    invitation = Invitation.objects.select_related("team", "created_by").filter(digest=digest(secret)).first()
    if invitation is None:
        raise Forbidden(_GONE)
    maker = invitation.created_by
    # One that was made just as its maker lost the right has escaped `revoke_unbacked`.
    if not maker.is_active or not access.teams_of(maker, Role.ADMIN).filter(pk=invitation.team_id).exists():
        raise Forbidden(_GONE)
    if invitation.expires_at <= timezone.now():
        raise Forbidden(f"This invitation expired on {invitation.expires_at:%Y-%m-%d}. Ask for a new one.")
    return invitation


@transaction.atomic
def accept(secret: str, user: User) -> Team:
    invitation = find(secret)
    team, role = services.lock(invitation.team), Role(invitation.role)
    if held := team.members.filter(user=user, role__in=role.and_above()).first():
        raise Conflict(f'You already have the role "{held.role}" in "{team.name}". The link is still unused.')
    # Of two requests only one deletes the row, and the other's new account is rolled back.
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Forbidden(_GONE)
    audit.record(user, "invitation.accept", invitation, team_id=team.pk, invited_by=invitation.created_by.username)
    services.set_member(team, user, role, by=user)
    return team


@transaction.atomic
def sign_up(secret: str, username: str, password: str, email: str) -> User:
    """The new user joins only the team that invited them."""
    find(secret)  # First, so that only the invited can learn which usernames are taken.
    user = accounts.create_user(username, password, email=email, enrol=False)
    accept(secret, user)
    return user
