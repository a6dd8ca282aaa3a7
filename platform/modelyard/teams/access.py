"""The one place that decides whether a user may reach a team. A site admin is an admin of each."""

from django.db.models import QuerySet

from modelyard.accounts.models import User
from modelyard.core.errors import Forbidden, NotFound
from modelyard.teams.models import Role, Team


def teams_of(user: User) -> QuerySet[Team]:
    return Team.objects.all() if user.is_superuser else Team.objects.filter(members__user=user)


def find_team(user: User, team_id: str, role: Role = Role.VIEWER) -> Team:
    team = teams_of(user).filter(pk=team_id).first()
    if team is None:
        raise NotFound(f'There is no team "{team_id}" that you can see.')
    if not user.is_superuser and not team.members.filter(user=user, role__in=role.and_above()).exists():
        raise Forbidden(f'This needs the role "{role}" in the team "{team.name}".')
    return team
