"""How much of the running work has to go before a workload fits."""

from collections.abc import Iterable

from modelyard.cluster.scheduler.placement import Reach, Terms, fits, reach_of, seats_in
from modelyard.cluster.scheduler.state import Cluster, Room, Tenant
from modelyard.cluster.scheduler.views import WHOLE, Ask


class Gauge:
    """Says whether a workload fits as tenants come and go, by looking again only at their nodes."""

    def __init__(self, cluster: Cluster, ask: Ask, terms: Terms) -> None:
        self._cluster, self._ask, self._terms = cluster, ask, terms
        self._seats: dict[Room, int] = {room: seats_in(room, ask.size, terms) for room in cluster.open_rooms}
        self._total = sum(self._seats.values())

    def remove(self, tenant: Tenant) -> None:
        self._cluster.remove(tenant)
        self._recount(tenant)

    def add(self, tenant: Tenant) -> None:
        self._cluster.add(tenant)
        self._recount(tenant)

    def fits(self) -> bool:
        cluster, ask, terms = self._cluster, self._ask, self._terms
        if ask.size.gpu_quarters < WHOLE:
            return fits(cluster, ask, terms)
        return self._total >= ask.size.workers and reach_of(cluster, ask, terms) == Reach.ANY

    def remove_until_it_fits(self, tenants: Iterable[Tenant], gone: list[Tenant]) -> bool:
        """Adds those that it removes to `gone`."""
        if self.fits():
            return True
        for tenant in tenants:
            self.remove(tenant)
            gone.append(tenant)
            if self.fits():
                return True
        return False

    def spare_the_needless(self, gone: list[Tenant]) -> None:
        """Puts back each that it fits without, beginning with those that were removed last."""
        for index in reversed(range(len(gone))):
            self.add(gone[index])
            if self.fits():
                del gone[index]
            else:
                self.remove(gone[index])

    def _recount(self, tenant: Tenant) -> None:
        for room, _ in tenant.berths:
            seats = seats_in(room, self._ask.size, self._terms)
            self._total += seats - self._seats.get(room, 0)
            self._seats[room] = seats
