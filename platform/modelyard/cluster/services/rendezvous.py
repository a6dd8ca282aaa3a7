"""How the nodes of a gang find each other: each leaves a note on the attempt of its first worker."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from modelyard.cluster.models import Attempt, Node
from modelyard.cluster.services import attempts


class Station(NamedTuple):
    """A gang's part on one node. `note` is empty until all of its workers are ready."""

    node_id: str
    name: str
    relay: str
    ranks: tuple[int, ...]
    note: Mapping[str, Any]


def stations(attempt: Attempt) -> list[Station]:
    """In the order of their ranks."""
    workers = Attempt.objects.filter(workload=attempt.workload_id, number=attempt.number).order_by("rank")
    found: dict[str, Station] = {}
    for rank, id, name, relay, note in workers.values_list("rank", "node", "node__name", "node__relay", "rendezvous"):
        station = found.get(id) or Station(id, name, relay, (), note or {})
        found[id] = station._replace(ranks=(*station.ranks, rank))
    return list(found.values())


def post(attempt: Attempt, note: Mapping[str, Any]) -> None:
    with attempts.writing(attempt.pk):
        Attempt.objects.filter(pk=attempt.pk).update(rendezvous=note)


def is_over(attempt: Attempt) -> bool:
    return not Attempt.objects.filter(workload=attempt.workload_id, number=attempt.number, ended_at=None).exists()


def relays() -> list[str]:
    return list(Node.objects.values_list("relay", flat=True))
