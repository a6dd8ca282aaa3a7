"""Whether a workload fits its accounts and the nodes, and where it packs most tightly."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from modelyard.cluster.scheduler.accounts import Account, Measure
from modelyard.cluster.scheduler.state import Berth, Card, Cluster, Room
from modelyard.cluster.scheduler.views import WHOLE, Ask, Size


class Terms(NamedTuple):
    model: str
    now: bool = False  # Otherwise, once the work that has been told to stop has gone.
    within_guarantee: bool = False
    ends: datetime | None = None  # Given, it keeps clear of the reservations that fall before then.
    unreserved_nodes: bool = False


class Reach(IntEnum):
    """Which cards the accounts allow. A card that the team has already costs less, but only a fraction can share it."""

    NONE = 0
    FIRM_CARDS = 1
    TEAM_CARDS = 2
    ANY = 3


def demand(cluster: Cluster, ask: Ask, model: str, reach: Reach = Reach.ANY) -> list[tuple[Account, int]]:
    size = ask.size
    if (amounts := cluster.demands.get((ask, model, reach))) is not None:
        return amounts
    amounts = cluster.demands[ask, model, reach] = [
        (account, amount * size.workers) for account, amount in cluster.charges(ask)
    ]
    if model:
        share, cards = cluster.share(ask.team, model), size.gpus * size.workers
        if not ask.preemptible:
            amounts.append((share.firm, cards if reach > Reach.FIRM_CARDS else 0))
        new = cards if reach == Reach.ANY else 0
        amounts += ((share.all, new), (share.own, new))
    return amounts


def short_account(cluster: Cluster, ask: Ask, terms: Terms, reach: Reach = Reach.ANY) -> Account | None:
    """The first account that has too little left."""
    for account, amount in demand(cluster, ask, terms.model, reach):
        left = account.limit - account.used
        if account.measure is Measure.OWN_GPUS:
            if terms.within_guarantee and amount > left:
                return account
        elif amount and (0 if ask.waiver else amount) > (left - account.leaving if terms.now else left):
            return account
        if ask.waiver:
            continue
        # Sharing a card costs nothing now, but may keep it from coming free.
        if terms.ends and (hold := account.hold) and max(amount, 1) > hold.spare[0] and hold.binds(terms.ends):
            return account
    return None


def reach_of(cluster: Cluster, ask: Ask, terms: Terms) -> Reach:
    if short_account(cluster, ask, terms) is None:
        return Reach.ANY
    if ask.size.gpu_quarters < WHOLE and (cards := cluster.part_used[ask.team, terms.model]):
        room = [card for card in cards if card.quarters + ask.size.gpu_quarters <= WHOLE]
        if room and short_account(cluster, ask, terms, Reach.TEAM_CARDS) is None:
            return Reach.TEAM_CARDS
        if any(card.firm for card in room) and short_account(cluster, ask, terms, Reach.FIRM_CARDS) is None:
            return Reach.FIRM_CARDS
    return Reach.NONE


def find(cluster: Cluster, ask: Ask, terms: Terms) -> list[Berth] | None:
    """A berth for every worker, or nothing."""
    size, reach = ask.size, reach_of(cluster, ask, terms)
    if reach and size.gpu_quarters < WHOLE and (card := _shared_card(cluster, ask, terms, reach)):
        return [Berth(card.room, (card,))]
    if reach < Reach.ANY:
        return None
    spaces = []
    rooms = sorted(candidates(cluster, size, terms.model), key=attrgetter("idle", "millicpus", "number"))
    if size.near:
        rooms.sort(key=lambda room: room.node.id != size.near)
    for room in rooms:
        if seats := seats_in(room, size, terms):
            spaces.append((room, seats))
            if seats == size.workers:
                break
    return _pack(spaces, size, terms) if sum(seats for _, seats in spaces) >= size.workers else None


def fits(cluster: Cluster, ask: Ask, terms: Terms) -> bool:
    """Whether `find` would succeed, which is quicker to tell."""
    size, reach = ask.size, reach_of(cluster, ask, terms)
    wanted = size.workers
    if reach == Reach.ANY:
        for room in cluster.vacant[terms.model] if terms.model else cluster.open_rooms:
            if room.free[terms.model] >= size.gpus and (wanted := wanted - seats_in(room, size, terms)) <= 0:
                return True
    return bool(reach and size.gpu_quarters < WHOLE and _shared_card(cluster, ask, terms, reach))


def candidates(cluster: Cluster, size: Size, model: str) -> Iterable[Room]:
    """A quick first sift."""
    if model:
        return [room for room in cluster.vacant[model] if room.free[model] >= size.gpus]
    return [room for room in cluster.open_rooms if room.millicpus >= size.millicpus]


def seats_in(room: Room, size: Size, terms: Terms, sharing: bool = False) -> int:
    """How many of the workers this node could take."""
    if not room.open or (size.needs_sandbox and room.node.sandbox_problem):
        return 0
    if size.pin and not room.node.reaches(size.pin):
        return 0
    millicpus: float = room.millicpus
    memory_mb: float = room.memory_mb
    cards: float = 1 if sharing else room.free[terms.model]
    if terms.now:
        millicpus, memory_mb = min(millicpus, room.millicpus_now), min(memory_mb, room.memory_mb_now)
        if room.changing_hands and not sharing:
            cards = len(_free_cards(room, terms))
    if hold := room.hold:
        if terms.unreserved_nodes:
            return 0
        if terms.ends and hold.binds(terms.ends):
            millicpus, memory_mb = min(millicpus, hold.spare[0]), min(memory_mb, hold.spare[1])
            cards = min(cards, hold.spare[2]) if terms.model == room.held_model else cards
    if (
        cards < size.gpus
        or (size.millicpus and millicpus < size.millicpus)
        or (size.memory_mb and memory_mb < size.memory_mb)
    ):
        return 0
    if size.workers == 1:
        return 1
    pairs = ((cards, size.gpus), (millicpus, size.millicpus), (memory_mb, size.memory_mb))
    return int(min([size.workers, *(free // each for free, each in pairs if each)]))


def _shared_card(cluster: Cluster, ask: Ask, terms: Terms, reach: Reach) -> Card | None:
    """The fullest. Firm work joins firm work and the rest keeps together, so that whole cards can be taken back."""
    cards = [
        card
        for card in cluster.part_used[ask.team, terms.model]
        if card.quarters + ask.size.gpu_quarters <= WHOLE
        and (card.firm or reach > Reach.FIRM_CARDS)
        and not (terms.now and card.changing_hands)
        and seats_in(card.room, ask.size, terms, sharing=True)
    ]
    return min(
        cards,
        key=lambda card: (
            card.room.node.id != ask.size.near,
            bool(card.firm) == ask.preemptible,
            -card.quarters,
            card.room.number,
            card.index,
        ),
        default=None,
    )


def _pack(spaces: Sequence[tuple[Room, int]], size: Size, terms: Terms) -> list[Berth]:
    """On the fewest nodes, and the fullest of those, which keeps large gaps for large work. The fullest come first."""
    berths: list[Berth] = []
    unused = dict(spaces)
    while wanted := size.workers - len(berths):
        most = min(wanted, max(unused.values()))
        room = next(room for room, seats in unused.items() if seats >= most)
        cards = _free_cards(room, terms)
        berths += (Berth(room, tuple(cards[seat * size.gpus : (seat + 1) * size.gpus])) for seat in range(most))
        del unused[room]
    return berths


def _free_cards(room: Room, terms: Terms) -> list[Card]:
    free = [card for card in room.cards if not card.quarters and card.model == terms.model]
    if not room.changing_hands:
        return free
    # Work that has to wait anyway takes the cards that are on their way back, and leaves those that are ready.
    ready = [card for card in free if not card.changing_hands]
    return ready if terms.now else [card for card in free if card.changing_hands] + ready
