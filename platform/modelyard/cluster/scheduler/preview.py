"""What a change of quota would do."""

from datetime import datetime
from typing import NamedTuple

from modelyard.cluster.models import State, Workload
from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.views import TeamView


class Effects(NamedTuple):
    """Reasons, by workload."""

    preempted: dict[str, str]
    stranded: dict[str, str]
    started: dict[str, str]


def effects(team: TeamView, now: datetime) -> Effects:
    feasibility = Feasibility(reading.nodes(), reading.teams() | {team.id: team})
    obstacles = {w.pk: feasibility.obstacle(reading.ask_of(w)) for w in Workload.objects.filter(state=State.QUEUED)}
    return Effects({}, {id: obstacle for id, obstacle in obstacles.items() if obstacle}, {})
