"""Keeping quota and nodes for a blocked workload as they come free, so that smaller work cannot overtake it for ever.

A reservation is worked out afresh in each pass. Work leaves in a fixed order (by its time limit, then oldest first),
so whatever starts later is never among what the reservation waits for, and the wait can only shorten.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property

from modelyard.cluster.scheduler.accounts import Account, Hold, Measure
from modelyard.cluster.scheduler.placement import Terms, demand, find, fits, reach_of, short_account
from modelyard.cluster.scheduler.preemption import Preemptor
from modelyard.cluster.scheduler.search import Gauge
from modelyard.cluster.scheduler.state import Cluster, Tenant
from modelyard.cluster.scheduler.views import Ask, Work

_TEAMS_WITH_NODES = 8
"""For each GPU model. More would cost time, and idle hardware, for work that is far from starting."""


class Reservations:
    def __init__(self, cluster: Cluster, preemptor: Preemptor) -> None:
        self._cluster, self._preemptor = cluster, preemptor
        self._served: dict[str, set[str]] = {}  # Teams, by model.
        self._possible: dict[tuple[Ask, Terms], bool] = {}

    @cached_property
    def _at_its_emptiest(self) -> Cluster:
        snapshot = self._cluster.snapshot
        lasting = [h for h in snapshot.holdings if h.work.serves and not (h.work.time_limit or h.work.ask.preemptible)]
        return Cluster(snapshot, self._cluster.now, lasting)

    def is_possible(self, ask: Ask, terms: Terms) -> bool:
        """False if it would not fit even with nothing left but endpoints and the like, which need never end."""
        if (ask, terms) not in self._possible:
            self._possible[ask, terms] = fits(self._at_its_emptiest, ask, terms)
        return self._possible[ask, terms]

    def reserve(self, work: Work, terms: Terms, entitled: bool) -> datetime | None:
        """Gives the time by which the nodes will be free, if it has reserved any."""
        cluster, ask = self._cluster, work.ask
        if not reach_of(cluster, ask, terms):
            account = short_account(cluster, ask, terms)
            if account and not account.hold and self.is_possible(ask, terms):
                self._reserve_quota(work, terms, entitled, personal=account.personal)
            return None
        served = self._served.setdefault(terms.model, set())
        if ask.team in served or len(served) >= _TEAMS_WITH_NODES or not self.is_possible(ask, terms):
            return None
        served.add(ask.team)
        # What only its own backfill keeps from the guarantee needs that kept as well as the nodes.
        within = terms.within_guarantee or (entitled and ask.preemptible)
        return self._reserve_nodes(work, terms._replace(unreserved_nodes=True, within_guarantee=within), entitled)

    def _reserve_quota(self, work: Work, terms: Terms, entitled: bool, personal: bool) -> None:
        """Nodes are not kept idle for work that waits for its own team, nor the team's quota for one user's cap."""
        cluster, ask = self._cluster, work.ask
        amounts = [pair for pair in demand(cluster, ask, terms.model) if pair[0].personal or not personal]
        amounts = _binding(amounts, terms)
        teammates = [tenant for tenant in cluster.tenants if tenant.work.ask.team == ask.team]
        teammates = [tenant for tenant in teammates if not personal or tenant.work.ask.user == ask.user]
        yielding = set(self._preemptor.yielding(work, entitled)[0])
        with cluster.supposing() as gone:
            for tenant in _departures(teammates, yielding):
                cluster.remove(tenant)
                gone.append(tenant)
                if all(account.used + amount <= account.limit for account, amount in amounts):
                    self._hold(work, amounts, self._last_end(gone, yielding))
                    return

    def _reserve_nodes(self, work: Work, terms: Terms, entitled: bool) -> datetime | None:
        cluster, size = self._cluster, work.ask.size
        own, others = self._preemptor.yielding(work, entitled)
        yielding = {*own, *others}
        with cluster.supposing() as gone:
            if not Gauge(cluster, work.ask, terms).remove_until_it_fits(_departures(cluster.tenants, yielding), gone):
                return None
            if not gone:
                return None  # It waits only for a teammate's reservation of their quota.
            until = self._last_end(gone, yielding)
            for room, workers in Counter(berth.room for berth in find(cluster, work.ask, terms) or []).items():
                spare: list[float] = [
                    room.millicpus - workers * size.millicpus,
                    room.memory_mb - workers * size.memory_mb,
                ]
                room.hold = Hold(work.id, until, [*spare, room.free[terms.model] - workers * size.gpus])
                room.held_model = terms.model
            self._hold(work, _binding(demand(cluster, work.ask, terms.model), terms), until)
        return until

    def _hold(self, work: Work, amounts: Sequence[tuple[Account, int]], until: datetime) -> None:
        self._cluster.has_holds = True
        for account, amount in amounts:
            account.hold = account.hold or Hold(work.id, until, [account.limit - account.used - amount])

    def _last_end(self, gone: Sequence[Tenant], yielding: set[Tenant]) -> datetime:
        return max([self._cluster.now, *(tenant.ends for tenant in gone if tenant not in yielding)])


def use_reserved(cluster: Cluster, tenant: Tenant) -> list[str]:
    """Takes what it needs from the reservations' spare, and gives the workloads whose spare was not enough."""
    ask = tenant.work.ask
    uses: list[tuple[Hold | None, Sequence[int]]] = [
        (account.hold, [amount]) for account, amount in demand(cluster, ask, tenant.model)
    ]
    for room, cards in tenant.berths:
        uses.append(
            (room.hold, [ask.size.millicpus, ask.size.memory_mb, len(cards) * (tenant.model == room.held_model)])
        )
    overtaken = set()
    for hold, amounts in uses:
        if hold and hold.binds(tenant.ends):
            if any(amount > max(spare, 0) for amount, spare in zip(amounts, hold.spare, strict=True)):
                overtaken.add(hold.workload_id)
            else:
                hold.spare = [spare - amount for amount, spare in zip(amounts, hold.spare, strict=True)]
    return sorted(overtaken)


def _binding(amounts: Sequence[tuple[Account, int]], terms: Terms) -> list[tuple[Account, int]]:
    return [pair for pair in amounts if terms.within_guarantee or pair[0].measure is not Measure.OWN_GPUS]


def _departures(tenants: Iterable[Tenant], yielding: set[Tenant]) -> list[Tenant]:
    leaving = (tenant for tenant in tenants if tenant in yielding or not tenant.lasting)
    return sorted(leaving, key=lambda tenant: (tenant not in yielding, tenant.ends, tenant.since, tenant.work.id))
