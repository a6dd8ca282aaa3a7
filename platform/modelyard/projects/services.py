from django.db import IntegrityError, transaction

from modelyard.accounts.models import User
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams.models import Team
from modelyard.teams.services import default_team


@transaction.atomic
def create_project(
    owner: User,
    name: str,
    *,
    personal: bool = False,
    team: Team | None = None,
    visibility: Visibility = Visibility.PRIVATE,
) -> Project:
    if not personal and Project.objects.filter(owner=owner, name=name).exists():
        raise Conflict(f'You already own a project called "{name}".')
    project = Project.objects.create(
        owner=owner, name=name, personal=personal, team=team or default_team(), visibility=visibility
    )
    Membership.objects.create(project=project, user=owner)
    return project


def personal_project(user: User) -> Project:
    """Made on first use, so that every way of creating a user ends with one."""
    existing = Project.objects.filter(owner=user, personal=True)
    try:
        return existing.first() or create_project(user, "Personal", personal=True)
    except IntegrityError:
        return existing.get()


def lock(project: Project) -> None:
    """Makes other transactions that number or name things in this project wait for the current one."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


def add_member(project: Project, username: str) -> Membership:
    user = User.objects.filter(username__iexact=username, is_active=True).first()
    if user is None:
        raise Invalid(f'There is no user called "{username}". A site admin can create one.')
    return Membership.objects.get_or_create(project=project, user=user)[0]


def remove_member(project: Project, user_id: str) -> None:
    if user_id == project.owner_id:
        raise Conflict("A project's owner cannot be removed from it.")
    removed, _ = project.memberships.filter(user_id=user_id).delete()
    if not removed:
        raise NotFound(f'"{project.name}" has no member "{user_id}".')
