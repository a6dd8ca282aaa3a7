"""Why a workload waits or is stopped. A remedy is offered only once it has been tried against the cluster."""

from collections.abc import Sequence

from modelyard.cluster.scheduler import wording
from modelyard.cluster.scheduler.accounts import Account, Measure
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.placement import (
    Terms,
    candidates,
    demand,
    find,
    fits,
    reach_of,
    seats_in,
    short_account,
)
from modelyard.cluster.scheduler.state import Cluster, Tenant, end_of
from modelyard.cluster.scheduler.views import NEVER, ON_VOLUME, WHOLE, Ask, Size, Work

PROMISED = "Waiting for work that has been told to stop. Its hardware is kept for this."
RESERVED = "Hardware is reserved for this as it comes free."
DEACTIVATED = "Waiting for its owner, who has been deactivated. An admin can reactivate them, or stop this."
LASTING = "Endpoints or notebooks, which have no time limit, are in its way, so one of them has to be stopped."


def no_node(cluster: Cluster, size: Size) -> str:
    if room := cluster.rooms.get(size.pin):
        standing = "offline" if room.node.lease_expires_at <= cluster.now else "cordoned"
        return f'Waiting for the node "{room.node.name}", which holds its files: it is {standing}.'
    if not any(node.lease_expires_at > cluster.now for node in cluster.snapshot.nodes):
        return "Waiting for a node: none is online."
    if size.pin:
        return "Waiting for a node with the site's volume: those that this needs are offline or cordoned."
    return "Waiting for a node: those that this needs are offline or cordoned."


def stranded(obstacle: str) -> str:
    return f"This cannot start unless a quota or the cluster changes. {obstacle}"


def over_budget(cluster: Cluster, ask: Ask, model: str) -> str:
    team = cluster.snapshot.teams[ask.team]
    budget = wording.number(team.quotas[model].monthly_hours or 0)
    return (
        f"Waiting for next month: team {team.name} has used all of its {budget} GPU-hours on {model}. "
        "A site admin can raise the budget."
    )


def blocked(cluster: Cluster, work: Work, models: Sequence[str]) -> str:
    """Of several models, it speaks of one that the quota allows, if there is one."""
    ask = work.ask
    allowed = [model for model in models if reach_of(cluster, ask, Terms(model))]
    terms = Terms((allowed or models)[0])
    if not allowed and (account := short_account(cluster, ask, terms)):
        return _over_the_limit(cluster, ask, terms.model, account) + _remedy(cluster, work, terms.model, account)
    if cluster.has_holds and any(fits(cluster, ask, Terms(model)) for model in allowed):
        return _behind_a_reservation(cluster, work, allowed)
    reason = _no_room(cluster, ask.size, terms)
    if terms.model and not reach_of(cluster, ask, terms._replace(within_guarantee=True)) and ask.preemptible:
        share, team = cluster.share(ask.team, terms.model), cluster.snapshot.teams[ask.team].name
        standing = f"uses {share.all.used} of its {share.guaranteed}" if share.guaranteed else "is guaranteed none"
        reason += f" Team {team} {standing}, so this has to borrow."
    return reason + _remedy(cluster, work, terms.model, None)


def behind(reason: str) -> str:
    return (
        f"Waiting behind work of its team that asks for no more. That is w{reason[1:].partition('. ')[0].rstrip('.')}."
    )


def preempted(cluster: Cluster, victim: Tenant, claimant: Work) -> str:
    team = cluster.snapshot.teams[claimant.ask.team].name
    if claimant.id in victim.ahead_of:
        return "Preempted: it had started on hardware that was reserved for work ahead of it in the queue."
    if victim.work.ask.team == claimant.ask.team:
        return f"Preempted: team {team} needs its guarantee for other work."
    if not victim.model:
        return f"Preempted: team {team} needs this node's CPUs or memory to use its guaranteed GPUs."
    return f"Preempted: its team was borrowing, and team {team} needs its guaranteed GPUs."


def shrunk(asked: int, one_more: Ask, ever: Feasibility, today: Feasibility) -> str:
    if not today.fitting(one_more.size):
        why = "the nodes that are in service have room for no more"
    elif not (ever.models(one_more) and today.models(one_more)):
        why = "its team's quota allows no more"
    else:
        why = "other work holds the rest of the hardware, or of its team's quota"
    return f"Resumed with {one_more.size.workers - 1} of its {asked} workers: {why}."


def out_of_reach(workers: int) -> str:
    return f"Waiting for {workers} workers, which the cluster or its team's quota no longer allows."


def may_shrink(fewest: int) -> str:
    return f"If that lasts, it resumes with as few as {fewest} {'worker' if fewest == 1 else 'workers'}."


def _asked(size: Size) -> str:
    return (
        wording.gpus(size.quarters / WHOLE, size.gpu_model)
        if size.gpus
        else wording.cpus(size.millicpus * size.workers)
    )


def _over_the_limit(cluster: Cluster, ask: Ask, model: str, account: Account) -> str:
    team, size, used, limit = cluster.snapshot.teams[ask.team].name, ask.size, account.used, account.limit
    match account.measure:
        case Measure.CPUS | Measure.USER_CPUS:
            asked, unit = wording.cpus(size.millicpus * size.workers), 1000
        case Measure.MEMORY | Measure.USER_MEMORY:
            asked, unit = wording.memory(size.memory_mb * size.workers), 1024
        case _:
            asked, unit = _asked(size), WHOLE if account.personal else 1
    uses, most = wording.number(round(used / unit, 2)), wording.number(round(limit / unit, 2))
    if account.personal:
        return f"Waiting for {asked}: its owner uses {uses} of the {most} that each user in team {team} may."
    if account.measure is Measure.GPUS and (share := cluster.share(ask.team, model)).borrow:
        most += f" ({share.guaranteed} guaranteed, {share.borrow} borrowed)"
    return f"Waiting for {asked}: team {team} uses {uses} of its {most}."


def _no_room(cluster: Cluster, size: Size, terms: Terms) -> str:
    model = terms.model
    if size.workers > 1:
        seats = sum(seats_in(room, size, terms) for room in candidates(cluster, size, model))
        each = f"{size.workers} workers, each with {wording.worker(size)}"
        where = f"{_holder(cluster, size.pin)} has" if size.pin in cluster.rooms else "there is"
        return f"Waiting for room for {each}: {where} room for {seats or 'none'}."
    rooms = cluster.vacant[model] if model else cluster.open_rooms
    usable = [room for room in rooms if not (size.needs_sandbox and room.node.sandbox_problem)]
    node = "a node" if len(usable) == len(rooms) else "a node with a sandbox"
    if size.pin:
        usable, node = [room for room in usable if room.node.reaches(size.pin)], _holder(cluster, size.pin)
    if model:
        if size.gpus > (most := max((room.free[model] for room in usable), default=0)):
            return f"Waiting for {_asked(size)}: the most that {node} has free is {most}."
        usable = [room for room in usable if room.free[model] >= size.gpus]
        node = node if size.pin else "a node with enough free GPUs"
    if size.millicpus > (most := max((room.millicpus for room in usable), default=0)):
        free = wording.number(max(0, most) / 1000)
        return f"Waiting for {wording.cpus(size.millicpus)}: the most that {node} has free is {free}."
    most = max(room.memory_mb for room in usable if room.millicpus >= size.millicpus)
    if size.memory_mb > most:
        free = wording.number(round(max(0, most) / 1024, 2))
        return f"Waiting for {wording.memory(size.memory_mb)}: the most that {node} has free is {free} GB."
    return PROMISED


def _holder(cluster: Cluster, pin: str) -> str:
    if pin == ON_VOLUME:
        return "a node with the site's volume"
    return f'the node "{cluster.rooms[pin].node.name}", which holds its files,'


def _behind_a_reservation(cluster: Cluster, work: Work, models: Sequence[str]) -> str:
    ask = work.ask
    reason = f"Waiting for {_asked(ask.size)}: what is free is reserved for work ahead of this in the queue."
    for model in models:
        if berths := find(cluster, ask, Terms(model, now=True)):
            holds = [account.hold for account, _ in demand(cluster, ask, model)] + [berth.room.hold for berth in berths]
            until = min((hold.until for hold in holds if hold), default=NEVER)
            known = cluster.now < until < NEVER and all(hold.until < NEVER for hold in holds if hold)
            in_time = f", or its time limit ended it by {until:%d %b %H:%M} UTC" if known else ""
            return f"{reason} If it were preemptible{in_time}, this would start now."
    return reason


def _remedy(cluster: Cluster, work: Work, model: str, account: Account | None) -> str:
    ask, size = work.ask, work.ask.size
    if not model or not cluster.vacant[model]:
        return ""
    remedy, terms = "", Terms(model, now=True, ends=None if ask.preemptible else end_of(work, cluster.now))
    if size.workers == 1:
        most = min(size.gpus - 1, max(room.free[model] for room in cluster.vacant[model]))
        for gpus in range(most, 0, -1):
            if fits(cluster, ask._replace(size=size._replace(gpus=gpus)), terms):
                remedy = f" With {wording.gpus(gpus)} this would start now."
                break
    firm = account is not None and account.measure is Measure.FIRM_GPUS
    if firm and not work.serves and fits(cluster, ask._replace(preemptible=True), Terms(model, now=True)):
        remedy += " If it were preemptible, it could borrow now."
    return remedy
