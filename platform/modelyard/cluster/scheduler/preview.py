"""What a change of quota would do: the difference between the scheduler's plans with it and without."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.scheduler.views import TeamView


class Effects(NamedTuple):
    """Reasons, by workload."""

    preempted: dict[str, str]
    stranded: dict[str, str]
    started: dict[str, str]


def effects(team: TeamView, now: datetime) -> Effects:
    snapshot, _ = reading.snapshot(now)
    changed = replace(snapshot, teams={**snapshot.teams, team.id: team})
    before, after = (decide(one, now, most_reclaims=len(one.queue)) for one in (snapshot, changed))
    stopped_anyway = {stop.workload_id for stop in before.all_stops}
    starting_anyway = before.promised.keys() | {start.workload_id for start in before.starts}
    starting = {start.workload_id: "It would start at once." for start in after.starts}
    starting |= dict.fromkeys(after.promised, "It would start once preempted work has stopped.")
    return Effects(
        preempted={stop.workload_id: stop.reason for stop in after.all_stops if stop.workload_id not in stopped_anyway},
        stranded={id: why for id, why in after.waiting.items() if id in after.stranded and id not in before.stranded},
        started={id: how for id, how in starting.items() if id not in starting_anyway},
    )
