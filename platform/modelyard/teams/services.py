from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError, models, transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.core import hooks
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.teams.models import Role, Team, TeamMember


def default_team() -> Team:
    return Team.objects.get_or_create(is_default=True, defaults={"name": "Default"})[0]


def enrol(user: User) -> None:
    """Puts a new user in the default team, unless an admin has closed it."""
    if (team := default_team()).takes_new_users:
        set_member(team, user)


def lock(team: Team) -> Team:
    """Makes other changes to the team and its members wait. Raises DoesNotExist if it was deleted meanwhile."""
    return Team.objects.select_for_update(no_key=True).get(pk=team.pk, deleted_at=None)


@transaction.atomic
def create_team(name: str, *, by: User | None = None) -> Team:
    with _claiming(name):
        team = Team.objects.create(name=name)
    audit.record(by, "team.create", team, team_id=team.pk)
    return team


@transaction.atomic
def update_team(team: Team, *, by: User, name: str | None = None, takes_new_users: bool | None = None) -> Team:
    team = lock(team)
    trail.needs_no_entry()
    if takes_new_users is not None and not team.is_default:
        raise Invalid("Only the default team takes new users by itself. Invite people to this one.")
    if takes_new_users is not None and takes_new_users != team.takes_new_users:
        audit.record(by, "team.open" if takes_new_users else "team.close", team, team_id=team.pk)
        team.takes_new_users = takes_new_users
    if name is not None and name != team.name:
        audit.record(by, "team.rename", team, team_id=team.pk, to=name)
        team.name = name
    with _claiming(team.name, team.pk):
        team.save(update_fields=["name", "takes_new_users"])
    return team


@transaction.atomic
def delete_team(team: Team, heir: Team | None, *, by: User) -> None:
    """Its projects go to `heir`. Its members, quotas and invitations go, and what it used stays in the ledger."""
    if team.is_default:
        raise Conflict("The default team cannot be deleted. You can close it to new users, and set its quota to 0.")
    if heir == team:
        raise Invalid("A team's projects cannot move to the team that is being deleted.")
    locked = {each.pk: lock(each) for each in sorted(filter(None, (team, heir)), key=lambda each: each.pk)}
    team = locked[team.pk]
    audit.record(by, "team.delete", team, team_id=team.pk)
    members = list(User.objects.filter(team_memberships__team=team))
    hooks.run("team_deleting", team, heir, by)
    for relation in Team._meta.related_objects:
        if relation.on_delete is models.CASCADE:
            relation.related_model._base_manager.filter(**{relation.field.name: team}).delete()
    team.name, team.deleted_at = f"{team.name[:75]} (deleted {team.pk})", timezone.now()
    team.save(update_fields=["name", "deleted_at"])
    for user in members:
        hooks.run("standing_changed", user)


@transaction.atomic
def set_member(
    team: Team, user: User, role: Role = Role.MEMBER, *, by: User | None = None, from_sso: bool = False
) -> TeamMember:
    lock(team)
    member = team.members.filter(user=user).first()
    if member is None:
        audit.record(by, "member.add", user, team_id=team.pk, role=role)
        member = TeamMember(team=team, user=user)
    elif (member.role, member.from_sso) == (role, from_sso):
        trail.needs_no_entry()
        return member
    else:
        if role != Role.ADMIN:
            _keep_an_admin(member, by)
        audit.record(by, "member.set_role", user, team_id=team.pk, role=role, was=member.role)
    member.role, member.from_sso = role, from_sso
    member.save()
    hooks.run("standing_changed", user)
    return member


@transaction.atomic
def remove_member(team: Team, user_id: str, *, by: User | None) -> None:
    lock(team)
    member = find_member(team, user_id)
    _keep_an_admin(member, by)
    audit.record(by, "member.remove", member.user, team_id=team.pk, was=member.role)
    member.delete()
    hooks.run("member_removed", team, member.user)
    hooks.run("standing_changed", member.user)


def find_member(team: Team, user_id: str) -> TeamMember:
    member = team.members.select_related("user").filter(user_id=user_id).first()
    if member is None:
        raise NotFound(f'"{team.name}" has no member "{user_id}".')
    return member


def _keep_an_admin(member: TeamMember, by: User | None) -> None:
    """A site admin, or the single sign-on provider, may leave a team to the site admins. Its own admins may not."""
    if member.role != Role.ADMIN or by is None or by.is_superuser:
        return
    if not member.team.members.filter(role=Role.ADMIN, user__is_active=True).exclude(pk=member.pk).exists():
        raise Conflict(f'{member.user.username} is the only admin of "{member.team.name}". Make another first.')


@contextmanager
def _claiming(name: str, team_id: str = "") -> Iterator[None]:
    taken = Conflict(f'There is already a team called "{name}".')
    if Team.objects.filter(name__iexact=name).exclude(pk=team_id).exists():
        raise taken
    try:
        with transaction.atomic():
            yield
    except IntegrityError as error:
        raise taken from error
