"""Which of a team's workloads are the ones beyond its guarantee: its lowest in priority, and then its newest."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable

from modelyard.cluster.scheduler.accounts import Account, Share
from modelyard.cluster.scheduler.state import Cluster, Tenant
from modelyard.cluster.scheduler.views import WHOLE


def borrowers(cluster: Cluster) -> list[Tenant]:
    return _beyond(cluster, lambda share: share.own)


def beyond_the_limit(cluster: Cluster) -> list[Tenant]:
    """There are some only after a quota has been lowered."""
    return _beyond(cluster, lambda share: share.all)


def first_to_go(cluster: Cluster, tenants: Iterable[Tenant]) -> list[Tenant]:
    """A priority above its team's ceiling protects work from the fate of its teammates', but not of other teams'."""
    by_team = defaultdict(list)
    for tenant in sorted(tenants, key=_within_a_team):
        by_team[tenant.work.ask.team].append(tenant)

    def across_teams(tenant: Tenant) -> tuple[int, float]:
        ceiling = cluster.snapshot.teams[tenant.work.ask.team].limits.priority_ceiling
        return min(tenant.work.priority, ceiling), -tenant.since.timestamp()

    return list(heapq.merge(*by_team.values(), key=across_teams))


def _within_a_team(tenant: Tenant) -> tuple[bool, int, float, str]:
    return tenant.settled, 0 if tenant.settled else tenant.work.priority, -tenant.since.timestamp(), tenant.work.id


def _beyond(cluster: Cluster, account_of: Callable[[Share], Account]) -> list[Tenant]:
    overdrawn = defaultdict(list)
    for tenant in cluster.tenants:
        if tenant.model and tenant.work.ask.preemptible:
            account = account_of(cluster.share(tenant.work.ask.team, tenant.model))
            if account.used > account.limit:
                overdrawn[account].append(tenant)
    return [tenant for account, tenants in overdrawn.items() for tenant in _excess(cluster, account, tenants)]


def _excess(cluster: Cluster, account: Account, tenants: list[Tenant]) -> list[Tenant]:
    with cluster.supposing() as gone:
        for tenant in sorted(tenants, key=_within_a_team):
            if account.used <= account.limit:
                break
            cluster.remove(tenant)
            gone.append(tenant)
        # Firm work may fill the account by itself. A large tenant may have made smaller ones needless.
        target = max(account.limit, account.used)
        for index in reversed(range(len(gone))):
            if account.used < target or gone[index].work.ask.size.gpu_quarters < WHOLE:
                cluster.add(gone[index])
                if account.used <= target:
                    del gone[index]
                else:
                    cluster.remove(gone[index])
        return list(gone)
