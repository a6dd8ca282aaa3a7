"""Choosing victims. Nobody is preempted unless that lets the workload start, and nobody who need not be.

Work gives way to a workload that is within its guarantee if it borrows, if it is preemptible and has no GPUs, or if it
is the same team's and preemptible where that workload is not, unless it is settled. Backfilled work
gives way to whoever it went ahead of.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from modelyard.cluster.scheduler import borrowing
from modelyard.cluster.scheduler.placement import Terms, find, reach_of
from modelyard.cluster.scheduler.search import Gauge
from modelyard.cluster.scheduler.state import Cluster, Tenant
from modelyard.cluster.scheduler.views import Ask, Size, Work


class Preemptor:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._preemptible = [tenant for tenant in cluster.tenants if tenant.work.ask.preemptible]
        self._hopeless: dict[tuple[str, str, bool, Terms], list[Size]] = defaultdict(list)
        self.backfill: dict[str, list[Tenant]] = defaultdict(list)  # By the workload that it gives way to.
        for tenant in self._preemptible:
            for workload_id in tenant.ahead_of:
                self.backfill[workload_id].append(tenant)

    @cached_property
    def _borrowers(self) -> set[Tenant]:
        return set(borrowing.borrowers(self._cluster))

    @cached_property
    def _in_order(self) -> list[Tenant]:
        return borrowing.first_to_go(self._cluster, self._preemptible)

    def yielding(self, work: Work, entitled: bool) -> tuple[list[Tenant], list[Tenant]]:
        """Those that give way to it, in order: its own team's, and other teams'."""
        own: list[Tenant] = []
        others: list[Tenant] = []
        if not entitled and work.id not in self.backfill:
            return own, others
        team, firm, present, borrowers = work.ask.team, not work.ask.preemptible, self._cluster.tenants, self._borrowers
        for tenant in self._in_order:
            unguaranteed, backfilled = not tenant.model or tenant in borrowers, work.id in tenant.ahead_of
            teammate = tenant.work.ask.team == team
            displaced = firm and teammate and not tenant.settled
            gives_way = unguaranteed or backfilled or displaced if entitled else backfilled and unguaranteed
            if gives_way and tenant in present:
                (own if teammate else others).append(tenant)
        return own, others

    def victims(self, work: Work, terms: Terms, entitled: bool) -> list[Tenant] | None:
        ask = work.ask
        failures = [] if work.id in self.backfill else self._hopeless[ask.team, ask.user, ask.preemptible, terms]
        if (not entitled and work.id not in self.backfill) or any(ask.size.covers(size) for size in failures):
            return None
        for candidates, on_terms, moving in self._ways(work, terms, entitled):
            if candidates and (victims := self._fewest(ask, on_terms, candidates, moving)):
                if any(victim.model and victim not in self._borrowers for victim in victims):
                    del self._borrowers  # Their teams now borrow less.
                return victims
        failures.append(ask.size)
        return None

    def _ways(self, work: Work, terms: Terms, entitled: bool) -> Iterator[tuple[list[Tenant], Terms, bool]]:
        cluster, (own, others) = self._cluster, self.yielding(work, entitled)
        others = [tenant for tenant in others if _could_help(tenant, terms.model)]
        if not entitled:
            yield borrowing.first_to_go(cluster, [*own, *others]), terms, False
            return
        # A team takes from others only as far as its guarantee. Beyond that, it makes room among its own work.
        within = terms._replace(within_guarantee=True)
        if reach_of(cluster, work.ask, within):
            candidates = [*others, *own]
        else:
            yield own, terms._replace(within_guarantee=False), False
            candidates = [*own, *others]
        yield candidates, within, False
        # A borrowing team's work may be so spread out that taking only what it borrows frees no node.
        teams = {tenant.work.ask.team for tenant in others if tenant.model == terms.model and tenant in self._borrowers}
        listed = set(candidates)
        rest = [t for t in self._in_order if t.work.ask.team in teams and t.model == terms.model and t not in listed]
        if rest := [tenant for tenant in rest if tenant in cluster.tenants]:
            yield [*candidates, *rest], within, True

    def _fewest(self, ask: Ask, terms: Terms, candidates: Sequence[Tenant], moving: bool) -> list[Tenant] | None:
        with self._cluster.supposing() as gone:
            gauge = Gauge(self._cluster, ask, terms)
            if not gauge.remove_until_it_fits(candidates, gone):
                return None
            gauge.spare_the_needless(gone)
            return None if moving and not self._can_move(ask, terms, gone) else list(gone)

    def _can_move(self, ask: Ask, terms: Terms, victims: Sequence[Tenant]) -> bool:
        """Whether each victim that would then be within its team's guarantee has somewhere else to go at once."""
        cluster = self._cluster
        placed = [Tenant(Work("", ask), find(cluster, ask, terms) or [], cluster.now)]
        cluster.add(placed[0])
        try:
            for victim in reversed(victims):
                again = Terms(victim.model, within_guarantee=True)
                if victim.model and victim.work.ask.team != ask.team and reach_of(cluster, victim.work.ask, again):
                    if (berths := find(cluster, victim.work.ask, again)) is None:
                        return False
                    placed.append(Tenant(victim.work, berths, cluster.now))
                    cluster.add(placed[-1])
            return True
        finally:
            for tenant in placed:
                cluster.remove(tenant)


def _could_help(tenant: Tenant, model: str) -> bool:
    return not model or tenant.model == model or any(model in berth.room.node.gpus for berth in tenant.berths)
