"""Takes waiting workloads one by one. Each starts, is promised hardware, reclaims some, or is told why it waits.

A workload comes with an `ask` that stands for all that are treated alike, and the GPU models that it could use.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from modelyard.cluster.scheduler import order, reasons, shrinking
from modelyard.cluster.scheduler.placement import Terms, find, fits, reach_of
from modelyard.cluster.scheduler.plan import Plan, Reclaim, Start, Stop
from modelyard.cluster.scheduler.preemption import Preemptor
from modelyard.cluster.scheduler.refusals import Refusals
from modelyard.cluster.scheduler.reservations import Reservations, use_reserved
from modelyard.cluster.scheduler.state import Berth, Cluster, Tenant, end_of
from modelyard.cluster.scheduler.views import NEVER, WHOLE, Ask, Size, Work


class Admission:
    def __init__(self, cluster: Cluster, plan: Plan, most_reclaims: int) -> None:
        self._cluster, self._plan, self._most_reclaims = cluster, plan, most_reclaims
        self._preemptor = Preemptor(cluster)
        self.reservations = Reservations(cluster, self._preemptor)
        self._refused_a_guarantee, self._refused_idle = Refusals(), Refusals()
        self._awaited: set[str] = set()  # The models that work has been refused so far.

    def offer_guarantee(self, work: Work, ask: Ask, models: Sequence[str]) -> bool:
        """False if it is to be offered idle hardware afterwards."""
        cluster, plan, refusals = self._cluster, self._plan, self._refused_a_guarantee
        if not ask.preemptible:
            if not self._already_answered(work, ask, models, refusals):
                entitled = [model for model in models if self._firm_is_entitled(ask, model)]
                reason = self._consider(
                    work, ask, [Terms(model) for model in entitled or models], bool(entitled), refusals
                )
                if reason and entitled:
                    self._rule_out(work, ask, [Terms(m) for m in models if m not in entitled], False, reason, refusals)
            return True
        if entitled := [model for model in models if self._is_entitled(work, model)]:
            # Its own team's backfill may fill the guarantee, and can go on as borrowing if there is room.
            within = work.id not in self._preemptor.backfill
            if not self._already_answered(work, ask, entitled, refusals):
                self._consider(work, ask, [Terms(model, within_guarantee=within) for model in entitled], True, refusals)
            return len(entitled) == len(models) or work.id not in plan.waiting or work.id in plan.promised
        if ask.size.gpu_quarters < WHOLE:
            # The rest of a card that the team holds within its guarantee is within it too.
            shared = [Terms(model, within_guarantee=True) for model in models if cluster.part_used[ask.team, model]]
            if self._start(work, shared):
                return True
        if order.is_overdue(cluster, work):
            # It keeps what was preempted for it, though its team's other work has since come to fill the guarantee.
            owed = [Terms(m) for m in models if ask.size.cards <= cluster.share(ask.team, m).guaranteed]
            if work.reclaimed_at and (self._start(work, owed) or self._await_departures(work, owed)):
                return True
            # Or its team's smaller work could keep it a borrower for ever.
            self.reservations.reserve(work, Terms(models[0], within_guarantee=True), entitled=True)
        return False

    def offer_idle(self, work: Work, ask: Ask, models: Sequence[str]) -> None:
        plan, refusals = self._plan, self._refused_idle
        if work.id not in plan.waiting:
            if not self._already_answered(work, ask, models, refusals):
                self._consider(work, ask, [Terms(model) for model in models], False, refusals)
        # It waits for its guarantee of one model, and may borrow another instead.
        elif not refusals.answer(work, ask, models) and self._start(work, [Terms(model) for model in models]):
            del plan.waiting[work.id]
            plan.estimates.pop(work.id, None)

    def _firm_is_entitled(self, ask: Ask, model: str) -> bool:
        share = self._cluster.share(ask.team, model)
        return share.firm.used + ask.size.cards <= share.guaranteed or bool(reach_of(self._cluster, ask, Terms(model)))

    def _is_entitled(self, work: Work, model: str) -> bool:
        cluster = self._cluster
        share, cards = cluster.share(work.ask.team, model), work.ask.size.cards
        if work.id not in self._preemptor.backfill:
            return share.all.used + cards <= share.guaranteed
        with cluster.supposing() as gone:
            for tenant in self._preemptor.backfill[work.id]:
                if tenant in cluster.tenants:
                    cluster.remove(tenant)
                    gone.append(tenant)
            return share.all.used + cards <= share.guaranteed

    def _already_answered(self, work: Work, ask: Ask, models: Sequence[str], refusals: Refusals) -> bool:
        if work.senior_since or work.reclaimed_at or ask.waiver or work.id in self._preemptor.backfill:
            return False
        if work.shrink_to:
            return False
        if reason := refusals.answer(work, ask, models):
            self._plan.waiting[work.id] = reason
        return bool(reason)

    def _consider(self, work: Work, ask: Ask, choices: Sequence[Terms], entitled: bool, refusals: Refusals) -> str:
        """Gives the reason if it is refused."""
        if (
            self._start(work, choices)
            or self._await_departures(work, choices)
            or self._reclaim(work, ask, choices, entitled)
            or self._start_smaller(work, choices)
        ):
            return ""
        reason = reasons.blocked(self._cluster, work, [terms.model for terms in choices])
        terms = next((terms for terms in choices if self.reservations.is_possible(ask, terms)), None)
        self._plan.waiting[work.id] = reason = reason if terms else f"{reason} {reasons.LASTING}"
        refusals.note(work, ask, reason)
        self._rule_out(work, ask, choices, entitled, reason, refusals)
        if terms and (until := self.reservations.reserve(work, terms, entitled)) is not None:
            self._plan.waiting[work.id] = f"{reason} {reasons.RESERVED}"
            # Work ahead that waits for its team's quota reserves no node, but may yet take this one.
            if until != NEVER and (entitled or terms.model not in self._awaited):
                self._plan.estimates[work.id] = until
        self._awaited.update(terms.model for terms in choices)
        return reason

    def _rule_out(
        self, work: Work, ask: Ask, choices: Sequence[Terms], entitled: bool, reason: str, refusals: Refusals
    ) -> None:
        """Finds the least that would have been refused as well, so that as much as possible can be passed over."""
        cluster, size = self._cluster, ask.size
        timed = cluster.has_holds and not ask.preemptible
        length = (work.time_limit or timedelta.max) if timed else timedelta()
        gpus_alone = Size(0, 0, size.gpus, size.gpu_quarters, workers=size.workers)
        # What may preempt is not judged by what is free, unless there is nobody to preempt.
        may_preempt = entitled and any(self._preemptor.yielding(work, entitled))
        lesser = [] if may_preempt else [Ask(ask.team, "", gpus_alone, ask.preemptible), ask._replace(size=gpus_alone)]
        for terms in choices:
            if least := next((less for less in lesser if not fits(cluster, less, terms)), None):
                refusals.rule_out(least, terms.model, timedelta(), reason)
            else:
                refusals.rule_out(ask, terms.model, length, reason)

    def _start(self, work: Work, choices: Sequence[Terms]) -> bool:
        cluster = self._cluster
        ends: list[datetime | None] = [end_of(work, cluster.now)]
        if work.ask.preemptible and cluster.has_holds:
            ends.append(None)
        for end in ends:
            for terms in choices:
                if berths := find(cluster, work.ask, Terms(terms.model, True, terms.within_guarantee, end)):
                    tenant = Tenant(work, berths, cluster.now)
                    overtaken = use_reserved(cluster, tenant) if cluster.has_holds else []
                    cluster.start(tenant)
                    self._plan.starts.append(Start(work.id, tuple(berth.seat for berth in berths), tuple(overtaken)))
                    return True
        return False

    def _start_smaller(self, work: Work, choices: Sequence[Terms]) -> bool:
        cluster = self._cluster
        if (least := shrinking.fewest(work, cluster.now)) == work.ask.size.workers:
            return False
        ends = None if work.ask.preemptible else end_of(work, cluster.now)
        now = [Terms(terms.model, True, terms.within_guarantee, ends) for terms in choices]
        smaller = shrinking.largest(work, least, lambda each: any(fits(cluster, each.ask, terms) for terms in now))
        return smaller is not None and self._start(smaller, choices)

    def _await_departures(self, work: Work, choices: Sequence[Terms]) -> bool:
        for terms in choices if self._cluster.clear_by else ():
            if berths := find(self._cluster, work.ask, self._later(work, terms)):
                self._promise(work, berths)
                return True
        return False

    def _reclaim(self, work: Work, ask: Ask, choices: Sequence[Terms], entitled: bool) -> bool:
        cluster, plan = self._cluster, self._plan
        for terms in choices if len(plan.reclaims) < self._most_reclaims else ():
            terms = self._later(work, terms)
            if victims := self._preemptor.victims(work._replace(ask=ask), terms, entitled):
                stops = [Stop(v.work.id, v.attempt, reasons.preempted(cluster, v, work)) for v in victims]
                for victim in victims:
                    cluster.evict(victim, cluster.now + cluster.snapshot.grace)
                self._promise(work._replace(reclaimed_at=None), find(cluster, work.ask, terms) or [])
                plan.reclaims.append(Reclaim(work.id, work.reclaimed_at, plan.promised[work.id], stops))
                return True
        return False

    def _promise(self, work: Work, berths: Sequence[Berth]) -> None:
        cluster, plan = self._cluster, self._plan
        tenant = Tenant(work, berths, max(cluster.now, cluster.clear_by or cluster.now))
        use_reserved(cluster, tenant)
        cluster.promise(tenant)
        plan.waiting[work.id], plan.estimates[work.id] = reasons.PROMISED, tenant.since
        # Later passes make the promises again in the same order, or one workload might take what another was promised.
        plan.promised[work.id] = work.reclaimed_at or cluster.now + timedelta(microseconds=len(plan.promised))

    def _later(self, work: Work, terms: Terms) -> Terms:
        cluster = self._cluster
        if not cluster.has_holds:
            return terms
        # Backfill takes only what is free now. Promised work is placed before any reservation, so would not give way.
        ends = NEVER if work.ask.preemptible else end_of(work, cluster.now + cluster.snapshot.grace)
        return terms._replace(ends=ends)
