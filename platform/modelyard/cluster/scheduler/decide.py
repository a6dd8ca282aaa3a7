"""From a snapshot of the cluster and a time to decisions. Nothing here reads or writes anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

NUDGE_AGAIN_AFTER = timedelta(seconds=2)


@dataclass(frozen=True)
class NodeView:
    id: str
    name: str
    millicpus: int
    gpus: int
    lease_expires_at: datetime


@dataclass(frozen=True)
class AttemptView:
    id: str
    node_id: str
    millicpus: int
    gpu_indices: Sequence[int]
    claimed: bool
    nudged_at: datetime
    lease_expires_at: datetime


@dataclass(frozen=True)
class QueuedView:
    id: str
    millicpus: int
    gpus: int
    reason: str


@dataclass(frozen=True)
class Snapshot:
    nodes: Sequence[NodeView]
    attempts: Sequence[AttemptView]
    queue: Sequence[QueuedView]  # Oldest first.
    # Whatever stopped the scheduler may have stopped renewals too, so after an outage nodes get time to catch up.
    expire_nothing_before: datetime


@dataclass(frozen=True)
class Expire:
    attempt_id: str
    reason: str


@dataclass(frozen=True)
class Nudge:
    attempt_id: str
    node_id: str


@dataclass(frozen=True)
class Place:
    workload_id: str
    node_id: str
    gpu_indices: tuple[int, ...]


@dataclass(frozen=True)
class Wait:
    workload_id: str
    reason: str


Decision = Expire | Nudge | Place | Wait


@dataclass
class _Room:
    """What is free on one node, as the pass hands it out."""

    node: NodeView
    millicpus: int
    gpus: list[int]

    def fits(self, workload: QueuedView) -> bool:
        return workload.millicpus <= self.millicpus and workload.gpus <= len(self.gpus)

    def take(self, workload: QueuedView) -> Place:
        taken, self.gpus = self.gpus[: workload.gpus], self.gpus[workload.gpus :]
        self.millicpus -= workload.millicpus
        return Place(workload.id, self.node.id, tuple(taken))


def decide(snapshot: Snapshot, now: datetime) -> list[Decision]:
    """Hardware that an expiry frees is handed out by the next pass, once that expiry has really happened."""
    return [*_repair(snapshot, now), *_admit(snapshot.queue, _rooms(snapshot, now))]


def _repair(snapshot: Snapshot, now: datetime) -> Iterator[Decision]:
    """Phase 1: end the attempts of silent nodes, and repeat the messages that seem lost."""
    names = {node.id: node.name for node in snapshot.nodes}
    for attempt in snapshot.attempts:
        if now >= max(attempt.lease_expires_at, snapshot.expire_nothing_before):
            fault = "stopped answering" if attempt.claimed else "did not pick up the work"
            yield Expire(attempt.id, f'The node "{names[attempt.node_id]}" {fault}.')
        elif not attempt.claimed and now - attempt.nudged_at >= NUDGE_AGAIN_AFTER:
            yield Nudge(attempt.id, attempt.node_id)


def _rooms(snapshot: Snapshot, now: datetime) -> list[_Room]:
    """Phase 2: subtract what is held from what the live nodes have."""
    online = (node for node in snapshot.nodes if node.lease_expires_at > now)
    rooms = {node.id: _Room(node, node.millicpus, list(range(node.gpus))) for node in online}
    for attempt in snapshot.attempts:
        if room := rooms.get(attempt.node_id):
            room.millicpus -= attempt.millicpus
            room.gpus = [index for index in room.gpus if index not in attempt.gpu_indices]
    return list(rooms.values())


def _admit(queue: Sequence[QueuedView], rooms: list[_Room]) -> Iterator[Decision]:
    """Phase 3: oldest first, each onto the fullest node that fits it, which keeps large gaps for large work."""
    for workload in queue:
        if fitting := [room for room in rooms if room.fits(workload)]:
            yield min(fitting, key=lambda room: (len(room.gpus), room.millicpus)).take(workload)
        elif (reason := _why_it_waits(workload, rooms)) != workload.reason:
            yield Wait(workload.id, reason)


def _why_it_waits(workload: QueuedView, rooms: list[_Room]) -> str:
    if not rooms:
        return "Waiting for a node: none is online."
    with_gpus = [room for room in rooms if len(room.gpus) >= workload.gpus]
    if not with_gpus:
        most = max(len(room.gpus) for room in rooms)
        return f"Waiting for {_count(workload.gpus, 'GPU')}: the most that a node has free is {most}."
    free = max(0, *(room.millicpus for room in with_gpus)) / 1000
    return f"Waiting for {_count(workload.millicpus / 1000, 'CPU')}: the most that a node has free is {free:g}."


def _count(amount: float, unit: str) -> str:
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"
