"""The cluster as a pass hands it out.

It is kept as it will be once the work that has been told to stop has gone. What that work still holds is noted beside
it, so hardware that is on its way back can be promised to a workload, and is never preempted a second time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from modelyard.cluster.scheduler.accounts import Account, Hold, Measure, Share
from modelyard.cluster.scheduler.feasibility import quota_of
from modelyard.cluster.scheduler.views import NEVER, WHOLE, Ask, Holding, NodeView, Seat, Snapshot, Waiver, Work

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Card:
    room: "Room"
    index: int
    model: str
    team: str = ""
    quarters: int = 0
    firm: int = 0  # Its tenants that cannot be preempted.
    changing_hands: bool = False


@dataclass(slots=True, eq=False)
class Room:
    """What is free on one node."""

    node: NodeView
    number: int
    open: bool
    millicpus: int
    memory_mb: int
    millicpus_now: int
    memory_mb_now: int
    cards: list[Card] = field(default_factory=list)
    free: dict[str, int] = field(default_factory=dict)  # Cards, by model. Every model of the cluster is there.
    idle: int = 0  # Their sum.
    changing_hands: bool = False
    hold: Hold | None = None  # Its spare is of millicpus, memory and cards.
    held_model: str = ""


class Berth(NamedTuple):
    """One worker's hardware."""

    room: Room
    cards: tuple[Card, ...]

    @property
    def seat(self) -> Seat:
        return Seat(self.room.node.id, tuple(card.index for card in self.cards))


@dataclass(slots=True, eq=False)
class Tenant:
    work: Work
    berths: Sequence[Berth]
    since: datetime
    attempt: int = 0  # 0 for work that this pass has placed, which it never preempts.
    ahead_of: Sequence[str] = ()
    settled: bool = False  # It waited so long that it holds its part of the guarantee as firm work does.
    model: str = field(init=False)
    ends: datetime = field(init=False)

    def __post_init__(self) -> None:
        cards = self.berths[0].cards
        self.model = cards[0].model if cards else ""
        self.ends = end_of(self.work, self.since)

    @property
    def lasting(self) -> bool:
        return self.work.serves and self.ends == NEVER


def end_of(work: Work, start: datetime) -> datetime:
    return NEVER if work.time_limit is None else start + work.time_limit


class Cluster:
    def __init__(self, snapshot: Snapshot, now: datetime, holdings: Iterable[Holding] | None = None) -> None:
        self.snapshot, self.now = snapshot, now
        models = {model for node in snapshot.nodes for model in node.gpus}
        self.rooms = {node.id: _room(node, number, models, now) for number, node in enumerate(snapshot.nodes)}
        self.open_rooms = [room for room in self.rooms.values() if room.open]
        # Dicts serve as sets that keep their order, so that a snapshot always gives the same plan.
        self.vacant: dict[str, dict[Room, None]] = defaultdict(dict)  # Open rooms with a free card, by model.
        self.part_used: dict[tuple[str, str], dict[Card, None]] = defaultdict(dict)  # By team and model.
        self.tenants: dict[Tenant, None] = {}
        self.clear_by: datetime | None = None  # When all that has been told to stop is due to have gone.
        self.has_holds = False
        self.demands: dict[tuple[Ask, str, int], list[tuple[Account, int]]] = {}  # `placement.demand` remembers.
        self._shares: dict[tuple[str, str], Share] = {}
        self._accounts: dict[tuple[str, str, Measure], Account] = {}
        self._charges: dict[Ask, list[tuple[Account, int]]] = {}
        for room in self.open_rooms:
            for model in dict.fromkeys(room.node.gpus):
                self.vacant[model][room] = None

        holdings = snapshot.holdings if holdings is None else holdings
        found = [(self.tenant_of(holding), holding.leaving_by) for holding in holdings]
        in_service = {card for room in self.open_rooms for card in room.cards}
        in_service.update(card for tenant, _ in found for berth in tenant.berths for card in berth.cards)
        self._capacity = Counter(card.model for card in in_service)
        self.models = sorted(self._capacity)
        for tenant, _ in found:
            self.start(tenant)
        for tenant, leaving_by in found:
            if leaving_by is not None:
                self.evict(tenant, leaving_by)

    def tenant_of(self, holding: Holding) -> Tenant:
        berths = []
        for node, indices in holding.seats:
            room = self.rooms[node]
            # A node that has just restarted with fewer GPUs has yet to end the attempts that held the others.
            berths.append(Berth(room, tuple([room.cards[index] for index in indices if index < len(room.cards)])))
        return Tenant(holding.work, berths, holding.since, holding.attempt, holding.ahead_of)

    def share(self, team: str, model: str) -> Share:
        if (share := self._shares.get((team, model))) is None:
            teams = self.snapshot.teams
            quota = quota_of(teams[team], model, self._capacity[model], teams.values())
            share = self._shares[team, model] = Share(quota.guaranteed, quota.borrow)
        return share

    def over_budget(self, ask: Ask, model: str) -> bool:
        team = ask.team
        quota = self.snapshot.teams[team].quotas.get(model)
        budget = None if quota is None or ask.waiver == Waiver.REPLACEMENT else quota.monthly_hours
        return budget is not None and self.snapshot.usage.hours_this_month.get((team, model), 0) >= budget

    def charges(self, ask: Ask) -> list[tuple[Account, int]]:
        """What each worker costs, apart from cards, in the accounts that have a limit."""
        if (charges := self._charges.get(ask)) is None:
            limits, size = self.snapshot.teams[ask.team].limits, ask.size
            charges = self._charges[ask] = []
            for measure, user, limit, amount in (
                (Measure.USER_GPUS, ask.user, limits.user_gpu_quarters, size.gpus * size.gpu_quarters),
                (Measure.USER_CPUS, ask.user, limits.user_millicpus, size.millicpus),
                (Measure.USER_MEMORY, ask.user, limits.user_memory_mb, size.memory_mb),
                (Measure.CPUS, "", limits.millicpus, size.millicpus),
                (Measure.MEMORY, "", limits.memory_mb, size.memory_mb),
            ):
                if limit is not None and amount:
                    new = Account(measure, limit, personal=bool(user))
                    charges.append((self._accounts.setdefault((ask.team, user, measure), new), amount))
        return charges

    def accounts_of(self, tenant: Tenant) -> list[Account]:
        """Those whose limits it must never pass."""
        accounts = [account for account, _ in self.charges(tenant.work.ask)]
        if tenant.model:
            share = self.share(tenant.work.ask.team, tenant.model)
            accounts += [share.all] if tenant.work.ask.preemptible else [share.firm, share.all]
        return accounts

    def start(self, tenant: Tenant) -> None:
        self.add(tenant)
        size = tenant.work.ask.size
        for room, _ in tenant.berths:
            room.millicpus_now -= size.millicpus
            room.memory_mb_now -= size.memory_mb

    def promise(self, tenant: Tenant) -> None:
        self.add(tenant)
        _mark_changing_hands(tenant)

    def evict(self, tenant: Tenant, by: datetime) -> None:
        before = {account: account.used for account in self.accounts_of(tenant)}
        self.remove(tenant)
        for account, used in before.items():
            account.leaving += used - account.used
        _mark_changing_hands(tenant)
        self.clear_by = max(by, self.clear_by or by)

    def add(self, tenant: Tenant) -> None:
        tenant.settled = tenant.work.senior_since is not None and self._is_settled(tenant)
        self.tenants[tenant] = None
        self._move(tenant, 1)

    def remove(self, tenant: Tenant) -> None:
        del self.tenants[tenant]
        self._move(tenant, -1)

    @contextmanager
    def supposing(self) -> Iterator[list[Tenant]]:
        """Whoever is removed and put in the list is back afterwards."""
        gone: list[Tenant] = []
        try:
            yield gone
        finally:
            for tenant in gone:
                self.add(tenant)

    def _is_settled(self, tenant: Tenant) -> bool:
        """Or its team's firm work could push it out as soon as it had started, every time."""
        work, size = tenant.work, tenant.work.ask.size
        if not (work.ask.preemptible and tenant.model and size.gpu_quarters == WHOLE):
            return False
        overdue = tenant.since - (work.senior_since or tenant.since) >= self.snapshot.patience
        return overdue and size.cards <= self.share(work.ask.team, tenant.model).guaranteed

    def _move(self, tenant: Tenant, sign: int) -> None:
        ask = tenant.work.ask
        size = ask.size
        for account, amount in self.charges(ask):
            account.used += sign * amount * len(tenant.berths)
        for room, cards in tenant.berths:
            room.millicpus -= sign * size.millicpus
            room.memory_mb -= sign * size.memory_mb
            if cards:
                self._move_cards(tenant, room, cards, sign)

    def _move_cards(self, tenant: Tenant, room: Room, cards: Sequence[Card], sign: int) -> None:
        ask = tenant.work.ask
        model, quarters = cards[0].model, ask.size.gpu_quarters
        share, taken = self.share(ask.team, model), 0
        for card in cards:
            taken -= card.quarters > 0
            card.quarters += sign * quarters
            taken += card.quarters > 0
            card.team = ask.team if card.quarters else ""
            if tenant.settled or not ask.preemptible:
                share.firm.used -= card.firm > 0
                card.firm += sign
                share.firm.used += card.firm > 0
            if quarters < WHOLE:
                _include(self.part_used[ask.team, model], card, room.open and 0 < card.quarters < WHOLE)
        share.all.used = share.own.used = share.all.used + taken
        room.free[model] -= taken
        room.idle -= taken
        _include(self.vacant[model], room, room.open and room.free[model] > 0)


def _room(node: NodeView, number: int, models: Iterable[str], now: datetime) -> Room:
    room = Room(node, number, node.is_open(now), node.millicpus, node.memory_mb, node.millicpus, node.memory_mb)
    room.free, room.idle = {model: node.gpus.count(model) for model in ("", *models)}, len(node.gpus)
    room.cards = [Card(room, index, model) for index, model in enumerate(node.gpus)]
    return room


def _mark_changing_hands(tenant: Tenant) -> None:
    for room, cards in tenant.berths:
        for card in cards:
            card.changing_hands = room.changing_hands = True


def _include(members: dict[T, None], member: T, belongs: bool) -> None:
    if belongs:
        members[member] = None
    else:
        members.pop(member, None)
