"""From a snapshot of the cluster and a time to a plan. Nothing here reads or writes anything."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from modelyard.cluster.scheduler import borrowing, estimates, order, reasons, shrinking
from modelyard.cluster.scheduler.admission import Admission
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.placement import Terms
from modelyard.cluster.scheduler.plan import Expire, Nudge, Plan, Stop
from modelyard.cluster.scheduler.reservations import Reservations
from modelyard.cluster.scheduler.state import Cluster, Tenant
from modelyard.cluster.scheduler.views import NEVER, Ask, Snapshot, Work

NUDGE_AGAIN_AFTER = timedelta(seconds=2)


class _Prospect(NamedTuple):
    ask: Ask  # Without its user, where the team has no caps for users, so that more workloads share an answer.
    models: Sequence[str]  # Those that it could start on once it is its turn.
    obstacle: str = ""  # Why there are none.
    stranded: bool = False


def decide(snapshot: Snapshot, now: datetime, most_reclaims: int = 16) -> Plan:
    """Hardware that an expiry or a stop frees is handed out by a later pass, once that has really happened.

    Reclaims are costly to plan, so any beyond `most_reclaims` are left to the next pass.
    """
    # An endpoint serves others, so it is restarted whatever has become of whoever started it.
    on_hold = {work.id: None for work in snapshot.queue if work.ask.user in snapshot.deactivated and not work.serves}
    if on_hold:
        snapshot = replace(snapshot, queue=[work for work in snapshot.queue if work.id not in on_hold])
    ever, today = _feasibilities(snapshot, now)
    asked = {work.id: work for work in snapshot.queue if work.shrink_to}
    cut = {id: shrinking.within_reach(work, shrinking.fewest(work, now), ever, today) for id, work in asked.items()}
    if cut:
        snapshot = replace(snapshot, queue=[cut.get(work.id) or work for work in snapshot.queue])
    plan, cluster = Plan(), Cluster(snapshot, now)
    _repair(snapshot, now, plan)
    _take_back(cluster, plan)
    prospects = _screen(cluster, ever, today)
    admission = Admission(cluster, plan, most_reclaims)
    hopeful = [work for work in snapshot.queue if prospects[work.ask].models]
    _offer_idle_hardware(cluster, admission, _honour_guarantees(cluster, admission, hopeful, prospects), prospects)
    _look_ahead(cluster, admission.reservations, plan, prospects)
    _explain_sizes(plan, asked, ever, today)
    plan.waiting |= dict.fromkeys(on_hold, reasons.DEACTIVATED)
    return plan


def _feasibilities(snapshot: Snapshot, now: datetime) -> tuple[Feasibility, Feasibility]:
    """With all nodes, and with those that are in service."""
    ever = Feasibility(snapshot.nodes, snapshot.teams)
    in_use = [node for node in snapshot.nodes if node.is_open(now)]
    return ever, ever if len(in_use) == len(snapshot.nodes) else Feasibility(in_use, snapshot.teams)


def _repair(snapshot: Snapshot, now: datetime, plan: Plan) -> None:
    """Phase 1: end the attempts of silent nodes, and repeat the messages that seem lost."""
    names = {node.id: node.name for node in snapshot.nodes}
    for attempt in snapshot.attempts:
        if now >= max(attempt.lease_expires_at, snapshot.expire_nothing_before):
            fault = "stopped answering" if attempt.claimed else "did not pick up the work"
            plan.expiries.append(Expire(attempt.id, f'The node "{names[attempt.node_id]}" {fault}.'))
        elif not attempt.claimed and now - attempt.nudged_at >= NUDGE_AGAIN_AFTER:
            plan.nudges.append(Nudge(attempt.id, attempt.node_id))


def _take_back(cluster: Cluster, plan: Plan) -> None:
    """Phase 2: stop the work of draining nodes, and borrowers beyond a quota that has been lowered."""

    def stop(tenant: Tenant, reason: str) -> None:
        plan.stops.append(Stop(tenant.work.id, tenant.attempt, reason))
        cluster.evict(tenant, cluster.now + cluster.snapshot.grace)

    for tenant in list(cluster.tenants):
        if draining := [berth.room.node.name for berth in tenant.berths if berth.room.node.draining]:
            stop(tenant, f'Preempted: the node "{draining[0]}" is being drained.')
    for tenant in borrowing.beyond_the_limit(cluster):
        team = cluster.snapshot.teams[tenant.work.ask.team].name
        stop(tenant, f"Preempted: team {team} holds more {tenant.model} GPUs than its quota now allows.")


def _screen(cluster: Cluster, ever: Feasibility, today: Feasibility) -> dict[Ask, _Prospect]:
    """Phase 3: set aside the work that no other work's ending would help."""
    snapshot = cluster.snapshot

    def prospect(ask: Ask) -> _Prospect:
        if not (possible := ever.models(ask)) and (obstacle := ever.obstacle(ask)):
            return _Prospect(ask, (), reasons.stranded(obstacle), stranded=True)
        if not (in_service := possible if today is ever else [m for m in today.models(ask) if m in possible]):
            return _Prospect(ask, (), reasons.no_node(cluster, ask.size))
        if not (models := [model for model in in_service if not cluster.over_budget(ask, model)]):
            return _Prospect(ask, (), reasons.over_budget(cluster, ask, in_service[0]))
        return _Prospect(ask, models)

    capped = {id for id, team in snapshot.teams.items() if team.limits.has_user_caps}
    prospects: dict[Ask, _Prospect] = {}
    for ask in dict.fromkeys(work.ask for work in snapshot.queue):
        alike = ask if ask.team in capped else ask._replace(user="")
        prospects[ask] = prospects[alike] = prospects.get(alike) or prospect(alike)
    return prospects


def _honour_guarantees(
    cluster: Cluster, admission: Admission, queue: Sequence[Work], prospects: dict[Ask, _Prospect]
) -> list[Work]:
    """Phase 4: place the work that is within its team's guarantee, preempting borrowers for it. Gives the rest."""
    answered = set()
    line = order.in_order(cluster, (work for work in queue if work.ask.size.gpus))
    # Firm work has first call on its team's guarantee, and might at once preempt what went before it.
    for work in sorted(line, key=lambda work: work.ask.preemptible and not order.is_urgent(cluster, work)):
        prospect = prospects[work.ask]
        if admission.offer_guarantee(work, prospect.ask, prospect.models):
            answered.add(work.id)
    return [work for work in queue if work.id not in answered]


def _offer_idle_hardware(
    cluster: Cluster, admission: Admission, queue: Sequence[Work], prospects: dict[Ask, _Prospect]
) -> None:
    """Phase 5: what is left goes to borrowers, and to work without GPUs."""
    for work in order.in_order(cluster, queue):
        prospect = prospects[work.ask]
        admission.offer_idle(work, prospect.ask, prospect.models)


def _look_ahead(cluster: Cluster, reservations: Reservations, plan: Plan, prospects: dict[Ask, _Prospect]) -> None:
    """Phase 6: say who borrows, who has waited longest, and when the head of the queue will start."""
    plan.borrowing = {tenant.work.id for tenant in borrowing.borrowers(cluster)} - plan.promised.keys()
    blocked = {w.id: w for w in cluster.snapshot.queue if w.id in plan.waiting and w.id not in plan.promised}

    seniors: dict[tuple[str, bool, bool], str] = {}
    for work in sorted(blocked.values(), key=lambda work: work.senior_since or NEVER):
        ask, models, *_ = prospects[work.ask]
        line = (ask.team, bool(ask.size.gpus), ask.preemptible)
        if line not in seniors and any(reservations.is_possible(ask, Terms(model)) for model in models):
            seniors[line] = work.id
    plan.seniors = set(seniors.values())

    head = islice((blocked[id] for id in plan.waiting if id in blocked), estimates.HEAD)
    plan.estimates = estimates.forecast(cluster, [(w, prospects[w.ask].models) for w in head]) | plan.estimates
    for work in cluster.snapshot.queue:
        if (prospect := prospects[work.ask]).obstacle:
            plan.waiting[work.id] = prospect.obstacle
            if prospect.stranded:
                plan.stranded.add(work.id)


def _explain_sizes(plan: Plan, asked: Mapping[str, Work], ever: Feasibility, today: Feasibility) -> None:
    """Phase 7: say why a gang resumes with fewer workers than it asked for, or that it may."""
    for id, seats, _ in plan.starts:
        if id in asked and len(seats) < asked[id].ask.size.workers:
            one_more = asked[id].with_workers(len(seats) + 1).ask
            plan.shrunk[id] = reasons.shrunk(asked[id].ask.size.workers, one_more, ever, today)
    for id, work in asked.items():
        if work.shrink_to and id in plan.waiting and id not in plan.promised:
            if not ever.models(work.with_workers(work.shrink_to).ask):
                continue
            if id in plan.stranded:
                plan.stranded.remove(id)
                plan.waiting[id] = reasons.out_of_reach(work.ask.size.workers)
            plan.waiting[id] += f" {reasons.may_shrink(work.shrink_to)}"
