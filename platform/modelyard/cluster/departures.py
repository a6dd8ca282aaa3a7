"""What becomes of workloads when people leave a team, or the team goes."""

from django.db.models import Q

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import ACTIVE, Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict
from modelyard.projects.models import Visibility
from modelyard.teams.access import teams_of
from modelyard.teams.models import Role, Team


def stop_unbacked_work(user: User) -> None:
    """Cancels the user's work in teams whose quota they may no longer spend, and a deactivated user's sessions."""
    if not user.is_active:
        workloads.end_sessions_of_deactivated_users()
    active = Workload.objects.filter(owner=user, state__in=ACTIVE, cancel_requested=False)
    for workload in active.exclude(team__in=teams_of(user, Role.MEMBER)).select_related("project", "team"):
        if not _serves_the_team(workload):
            reason = f'{user.username} is no longer a member of the team "{workload.team.name}", which this charged.'
            audit.record(None, "workload.cancel", workload, team_id=workload.team_id, reason=reason)
            workloads.cancel(workload.pk, reason)


def is_backed(workload: Workload) -> bool:
    """Whether work that the site submits in its owner's name may spend its team's quota."""
    return teams_of(workload.owner, Role.MEMBER).filter(pk=workload.team_id).exists() or _serves_the_team(workload)


def require_idle(team: Team, heir: Team | None, by: User) -> None:
    if count := Workload.objects.filter(team=team, state__in=ACTIVE).count():
        raise Conflict(f'"{team.name}" has work that is waiting or running ({count}). Cancel it, or let it end.')


def _serves_the_team(workload: Workload) -> bool:
    """An endpoint that others in the team look after is theirs, whoever happened to start it."""
    kind, project = kind_of(workload), workload.project
    if not kind.serves or kind.personal or project.personal or project.team_id != workload.team_id:
        return False
    listed = Q() if project.visibility == Visibility.TEAM else Q(user__memberships__project=project)
    return workload.team.members.filter(listed, role__in=Role.MEMBER.and_above()).exists()
