"""Which replicas to start, drain and stop, once it is settled which versions should run and how many of each."""

import math
from collections.abc import Sequence
from datetime import datetime

from modelyard.cluster.scheduler.views import Waiver
from modelyard_serving.endpoints.control.views import EndpointView, Orders, ReplicaView


def arrange(view: EndpointView, now: datetime) -> Orders:
    return _Arranger(view, now).run()


class _Arranger:
    def __init__(self, view: EndpointView, now: datetime) -> None:
        self._view, self._standing, self._orders = view, view.standing, Orders()
        self._may_start = view.standing.retry_at is None or view.standing.retry_at <= now

    def run(self) -> Orders:
        view, standing = self._view, self._standing
        live = [replica for replica in view.replicas if replica.is_live]
        if standing.stopped:
            self._orders.stop = {r.id: standing.stopped for r in view.replicas if not (r.has_ended or r.cancelled)}
        else:
            fresh = [replica for replica in view.live(standing.target) if not replica.outdated]
            old = [r for r in live if r.version in (standing.serving, standing.target) and r not in fresh]
            tried = view.live(standing.candidate)
            self._retire([replica for replica in live if replica not in (*fresh, *old, *tried)])
            self._follow_the_target(fresh, old)
            self._follow_the_candidate(tried)
            self._waive(tried if standing.candidate is not None else fresh)
        self._see_off()
        return self._orders

    def _follow_the_target(self, fresh: Sequence[ReplicaView], old: Sequence[ReplicaView]) -> None:
        """While old replicas serve, fresh ones start one at a time, and each that comes up retires an old one."""
        standing = self._standing
        # A new version is loaded even while the endpoint sleeps, to learn whether it can be.
        wanted = max(standing.wanted, 1) if standing.is_switching else standing.wanted
        ready = sum(replica.is_ready for replica in fresh)
        is_handing_over = standing.is_switching and standing.serving is not None
        if not is_handing_over and not any(replica.is_ready for replica in old):
            self._retire(old)
            self._resize(standing.target, fresh, wanted)
            return
        keep = max(standing.wanted - ready, 0)
        # A fresh replica has the quota of one that runs. If one that waits made way, the team would gain a replica.
        old = sorted(old, key=lambda replica: replica.is_ready == bool(ready))
        self._retire(old[keep:])
        if is_handing_over and not standing.rolling_back:
            self._add(standing.serving, keep - len(old))
        self._resize(standing.target, fresh, min(wanted, max(ready + 1, len(fresh))))

    def _follow_the_candidate(self, tried: Sequence[ReplicaView]) -> None:
        """The serving version keeps all its replicas, since it answers whatever a canary fails."""
        standing = self._standing
        wanted = math.ceil(standing.wanted * standing.trial_percent / 100)
        wanted = max(wanted, 1) if standing.wanted else 0
        if not self._view.ready(standing.serving):
            wanted = min(wanted, len(tried))  # It must not take the hardware that the serving version waits for.
        self._resize(standing.candidate, tried, wanted)

    def _waive(self, newcomers: Sequence[ReplicaView]) -> None:
        """One newcomer may pass the quota, while a replica of its size runs that would give that back."""
        standing = self._standing
        leaving = {*self._orders.drain, *self._orders.stop}
        incumbents = [r for r in self._view.ready(standing.serving) if not r.outdated and r.id not in leaving]
        is_due = standing.is_switching or (standing.candidate is not None and not any(r.is_ready for r in newcomers))
        first = (
            next((replica for replica in newcomers if not replica.is_ready), None) if is_due and incumbents else None
        )
        for replica in self._view.replicas:
            waiver = Waiver.ROLLOUT if replica is first else Waiver.NONE
            if replica.state == "queued" and replica.waiver not in (waiver, Waiver.REPLACEMENT):
                self._orders.waive[replica.id] = waiver

    def _see_off(self) -> None:
        orders = self._orders
        for replica in self._view.replicas:
            if replica.has_ended:
                orders.forget.append(replica.id)
            elif replica.cancelled and not replica.draining:
                orders.drain.append(replica.id)  # Which also marks its loss as noted.
            elif replica.is_spent and replica.id not in orders.revive:
                orders.stop.setdefault(replica.id, self._why_retired(replica))

    def _resize(self, version: int | None, replicas: Sequence[ReplicaView], wanted: int) -> None:
        self._retire(sorted(replicas, key=lambda replica: not replica.is_ready)[wanted:])
        self._add(version, wanted - len(replicas))

    def _add(self, version: int | None, count: int) -> None:
        """A replica that is still draining is put back, which takes no time."""
        if version is None or count <= 0:
            return
        draining = [r for r in self._view.replicas if r.draining and r.state == "running" and not r.cancelled]
        revived = [replica.id for replica in draining if replica.version == version and not replica.outdated][:count]
        self._orders.revive += revived
        if self._may_start:
            self._orders.start += [version] * (count - len(revived))

    def _retire(self, replicas: Sequence[ReplicaView]) -> None:
        for replica in replicas:
            if replica.is_ready:
                self._orders.drain.append(replica.id)
            else:
                self._orders.stop[replica.id] = self._why_retired(replica)

    def _why_retired(self, replica: ReplicaView) -> str:
        standing = self._standing
        if standing.target is not None and replica.version not in (standing.target, standing.candidate):
            return f"Replaced by version {standing.target}."
        return "Replaced by a replica with other hardware." if replica.outdated else "No longer needed."
