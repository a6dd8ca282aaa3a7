"""Whether a placement that was planned on an older snapshot still fits the nodes and the quotas."""

from collections.abc import Sequence

from modelyard.cluster.scheduler.state import Card, Cluster, Tenant
from modelyard.cluster.scheduler.views import WHOLE, Ask, Holding, Seat, Work


def admit(cluster: Cluster, work: Work, seats: Sequence[Seat]) -> Tenant | None:
    """Starts it on `cluster` if it does."""
    work = work.with_workers(len(seats))
    ask = work.ask
    tenant = cluster.tenant_of(Holding(work, seats, cluster.now))
    cards = [card for berth in tenant.berths for card in berth.cards]
    nodes = [berth.room.node for berth in tenant.berths]
    if (
        len(set(cards)) != sum(len(seat.gpu_indices) for seat in seats)
        or not all(_is_available(card, ask, tenant.model) for card in cards)
        or any(node.cordoned or (ask.size.needs_sandbox and node.sandbox_problem) for node in nodes)
        or not all(node.reaches(ask.size.pin) for node in nodes)
        or cluster.over_budget(ask, tenant.model)
    ):
        return None
    before = {account: account.used for account in cluster.accounts_of(tenant)}
    cluster.add(tenant)
    overdrawn = any(
        a.used > used and (used if ask.waiver else a.used) + a.leaving > a.limit for a, used in before.items()
    )
    cluster.remove(tenant)
    rooms = [berth.room for berth in tenant.berths]
    for room in set(rooms):
        millicpus, memory_mb = rooms.count(room) * ask.size.millicpus, rooms.count(room) * ask.size.memory_mb
        overdrawn |= millicpus > max(0, room.millicpus_now) or memory_mb > max(0, room.memory_mb_now)
    if overdrawn:
        return None
    cluster.start(tenant)
    return tenant


def _is_available(card: Card, ask: Ask, model: str) -> bool:
    suits = card.model == model and ask.size.gpu_model in ("", model) and card.team in ("", ask.team)
    return suits and not card.changing_hands and card.quarters + ask.size.gpu_quarters <= WHOLE
