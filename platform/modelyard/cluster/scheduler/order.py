"""The order in which waiting work is considered: by priority, then fair share, then age."""

from collections import defaultdict
from collections.abc import Iterable

from modelyard.cluster.scheduler.state import Cluster
from modelyard.cluster.scheduler.views import CPUS_TO_A_GPU, WHOLE, Size, Waiver, Work


def in_order(cluster: Cluster, oldest_first: Iterable[Work]) -> list[Work]:
    """Each workload counts against those behind it as an hour's use, so that teams and their users take turns."""
    snapshot = cluster.snapshot
    used = defaultdict(float, snapshot.usage.decayed_hours)
    for tenant in cluster.tenants:
        used[tenant.work.ask.team, tenant.work.ask.user] += _weight(tenant.work.ask.size)
    team_used: dict[str, float] = defaultdict(float)
    for (team, _), hours in used.items():
        team_used[team] += hours

    urgent, replacements, by_team = [], [], defaultdict(list)
    for age, work in enumerate(oldest_first):
        if work.ask.waiver == Waiver.REPLACEMENT and work.reclaimed_at is None:
            replacements.append(work)
        elif is_urgent(cluster, work):
            urgent.append(work)
        else:
            by_team[work.ask.team].append((-work.priority, age, work))

    turns = []
    for team, line in by_team.items():
        team_turns = []
        for rank, age, work in sorted(line):
            user, weight = (team, work.ask.user), _weight(work.ask.size)
            team_turns.append((rank, used[user], age, weight, work))
            used[user] += weight
        highest, hours = -snapshot.teams[team].limits.priority_ceiling, team_used[team]
        shares = max(1, sum(cluster.share(team, model).guaranteed for model in cluster.models))
        for rank, _, age, weight, work in sorted(team_turns):
            turns.append((max(rank, highest), hours / shares, age, work))
            hours += weight
    # Work for which others were preempted must get their hardware, or they were stopped for nothing.
    urgent.sort(key=lambda work: (work.reclaimed_at is None, work.reclaimed_at or work.senior_since))
    owed = sum(work.reclaimed_at is not None for work in urgent)
    return urgent[:owed] + replacements + urgent[owed:] + [turn[-1] for turn in sorted(turns)]


def is_urgent(cluster: Cluster, work: Work) -> bool:
    return work.reclaimed_at is not None or (work.senior_since is not None and is_overdue(cluster, work))


def is_overdue(cluster: Cluster, work: Work) -> bool:
    return work.senior_since is not None and cluster.now - work.senior_since >= cluster.snapshot.patience


def _weight(size: Size) -> float:
    return size.workers * (size.gpus * size.gpu_quarters / WHOLE + size.millicpus / 1000 / CPUS_TO_A_GPU)
