"""The one place that decides whether a user may reach a team. A site admin is an admin of each."""

from django.db.models import QuerySet

from modelyard.accounts.models import User
from modelyard.audit import trail
from modelyard.core.errors import Forbidden, NotFound
from modelyard.teams.models import Role, Team


def teams_of(user: User, role: Role = Role.VIEWER) -> QuerySet[Team]:
    """Those in which the user has at least this role."""
    teams = Team.objects.filter(deleted_at=None)
    return teams if user.is_superuser else teams.filter(members__user=user, members__role__in=role.and_above())


def find_team(user: User, team_id: str, role: Role = Role.VIEWER) -> Team:
    team = teams_of(user).filter(pk=team_id).first()
    if team is None:
        raise NotFound(f'There is no team "{team_id}" that you can see.')
    if role != Role.VIEWER and not teams_of(user, role).filter(pk=team_id).exists():
        raise Forbidden(f'This needs the role "{role}" in the team "{team.name}".')
    trail.concerns(team, team_id=team.pk)
    return team
