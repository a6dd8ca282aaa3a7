"""What becomes of projects when people leave a team, or the team goes."""

from modelyard.accounts.models import User
from modelyard.core.errors import Conflict
from modelyard.projects import services
from modelyard.projects.models import Membership, Project, Visibility
from modelyard.teams.access import teams_of
from modelyard.teams.models import Role, Team
from modelyard.teams.services import default_team


def follow_user(user: User) -> None:
    """A personal project moves to a team that its owner may charge, if there is one."""
    stranded = Project.objects.filter(owner=user, personal=True).exclude(team__in=teams_of(user, Role.MEMBER))
    if (project := stranded.first()) and (team := services.home_team(user)):
        services.move(project, team, by=None)


def unlist(team: Team, user: User) -> None:
    """The projects that are open to a team are the team's, so whoever leaves loses them, even their owner."""
    Membership.objects.filter(user=user, project__team=team, project__visibility=Visibility.TEAM).delete()


def leave_team(team: Team, heir: Team | None, by: User) -> None:
    """A project that was open to the team becomes private to the same people, so that nobody gains or loses it."""
    shared = team.projects.filter(personal=False)
    if heir is None and (count := shared.count()):
        raise Conflict(f'"{team.name}" has {count} project{"s" * (count > 1)}. Choose the team that takes them over.')
    for project in shared.filter(visibility=Visibility.TEAM):
        for member in team.members.all():
            listed, new = Membership.objects.get_or_create(project=project, user_id=member.user_id)
            if new or Role(member.role).covers(Role(listed.role)):
                listed.role = member.role
                listed.save()
    shared.update(visibility=Visibility.PRIVATE)
    for project in team.projects.select_related("owner"):
        services.move(project, heir or default_team(), by=by)
