from modelyard.accounts.models import User
from modelyard.teams.models import Role, Team, TeamMember


def default_team() -> Team:
    return Team.objects.get_or_create(is_default=True, defaults={"name": "Default"})[0]


def create_team(name: str, *, by: User | None = None) -> Team:
    return Team.objects.create(name=name)


def set_member(team: Team, user: User, role: Role = Role.MEMBER, *, by: User | None = None) -> TeamMember:
    return TeamMember.objects.update_or_create(team=team, user=user, defaults={"role": role})[0]


def enrol(user: User) -> None:
    """Puts a new user in the default team."""
    set_member(default_team(), user)
