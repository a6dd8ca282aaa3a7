from django.db import IntegrityError, transaction

from modelyard.accounts import services as accounts
from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.core import hooks
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams import services as teams
from modelyard.teams.models import Role, Team


def home_team(user: User) -> Team | None:
    """The team that a user's projects charge until they choose: the default one, or else the first that they joined."""
    spending = user.team_memberships.filter(role__in=Role.MEMBER.and_above()).select_related("team")
    member = spending.order_by("-team__is_default", "created_at").first()
    return member.team if member else None


@transaction.atomic
def create_project(
    owner: User,
    name: str,
    *,
    personal: bool = False,
    team: Team | None = None,
    visibility: Visibility = Visibility.PRIVATE,
) -> Project:
    if not personal:
        _require_free_name(owner, name)
    # For a user without a team, the default one is only a place to wait: they cannot spend its quota.
    team = teams.lock(team or home_team(owner) or teams.default_team())
    project = Project.objects.create(owner=owner, name=name, personal=personal, team=team, visibility=visibility)
    Membership.objects.create(project=project, user=owner)
    if not personal:
        audit.record(owner, "project.create", project, team_id=team.pk, visibility=visibility)
    return project


def personal_project(user: User) -> Project:
    """Made on first use, so that every way of creating a user ends with one."""
    existing = Project.objects.filter(owner=user, personal=True)
    try:
        return existing.first() or create_project(user, "Personal", personal=True)
    except IntegrityError:
        return existing.get()


def lock(project: Project) -> Project:
    """Makes other transactions that number or name things in this project wait for the current one."""
    return Project.objects.select_for_update(no_key=True).get(pk=project.pk)


@transaction.atomic
def update_project(
    project: Project,
    *,
    by: User,
    name: str | None = None,
    team: Team | None = None,
    visibility: Visibility | None = None,
    owner: User | None = None,
) -> None:
    """Changes what is given. Work that has been submitted goes on charging the team that it was submitted to."""
    team = teams.lock(team) if team else None
    project = lock(project)
    trail.needs_no_entry()
    if owner is None and visibility == Visibility.PRIVATE and not _is_listed(project, project.owner):
        owner = by  # Its owner has left the team, and must not get it back as a private project.
    if owner:
        Membership.objects.get_or_create(project=project, user=owner)
    name, visibility, owner = name or project.name, visibility or Visibility(project.visibility), owner or project.owner
    if project.personal and (name, visibility, owner) != (project.name, project.visibility, project.owner):
        raise Invalid("A personal project stays private, with its name and its owner. Only its team can change.")
    if (name, owner) != (project.name, project.owner):
        _require_free_name(owner, name)

    # A team's admin who closes or moves a project would otherwise shut themselves out of it.
    if project.visibility == Visibility.TEAM and (visibility == Visibility.PRIVATE or team not in (None, project.team)):
        Membership.objects.update_or_create(project=project, user=by, defaults={"role": Role.ADMIN})
    if name != project.name:
        audit.record(by, "project.rename", project, team_id=project.team_id, to=name)
    if owner != project.owner:
        audit.record(by, "project.hand_over", project, team_id=project.team_id, to=owner.username)
    if visibility != project.visibility:
        audit.record(by, "project.set_visibility", project, team_id=project.team_id, to=visibility)
    project.name, project.visibility, project.owner = name, visibility, owner
    project.save(update_fields=["name", "visibility", "owner"])
    if team and team != project.team:
        hooks.run("project_moving", project, team)
        move(project, team, by=by)


def move(project: Project, team: Team, *, by: User | None) -> None:
    """Each team's admins see it in their log."""
    audit.record(by, "project.move_out", project, team_id=project.team_id, to=team.name, owner=project.owner.username)
    audit.record(by, "project.move_in", project, team_id=team.pk, was=project.team.name, owner=project.owner.username)
    project.team = team
    project.save(update_fields=["team"])


@transaction.atomic
def add_member(project: Project, username: str, role: Role | None = None, *, by: User | None = None) -> Membership:
    """Someone who is listed already keeps their role, unless one is given."""
    user = accounts.find_active(username)
    lock(project)
    membership, new = Membership.objects.get_or_create(project=project, user=user)
    trail.needs_no_entry()
    if role not in (None, Role.ADMIN) and user.pk == project.owner_id:
        raise Conflict("A project's owner is always an admin of it.")
    if new or role not in (None, membership.role):
        membership.role = role or membership.role
        membership.save()
        action = "project.add_member" if new else "project.set_role"
        audit.record(by, action, project, team_id=project.team_id, user=user.username, role=membership.role)
    return membership


@transaction.atomic
def remove_member(project: Project, user_id: str, *, by: User | None = None) -> None:
    if user_id == lock(project).owner_id:
        raise Conflict("A project's owner cannot be removed from it.")
    membership = project.memberships.filter(user_id=user_id).first()
    if membership is None:
        raise NotFound(f'"{project.name}" has no member "{user_id}".')
    audit.record(by, "project.remove_member", project, team_id=project.team_id, user=membership.user.username)
    membership.delete()


def _is_listed(project: Project, user: User) -> bool:
    return project.memberships.filter(user=user).exists()


def _require_free_name(owner: User, name: str) -> None:
    if Project.objects.filter(owner=owner, name=name).exists():
        raise Conflict(f'{owner.username} already owns a project called "{name}".')
