"""Whether work could start on an empty cluster. It is refused at submission if not, or stranded by a later change.

A node counts even while it is offline or cordoned, and a site that no node has joined yet refuses no size.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from modelyard.cluster.scheduler import wording
from modelyard.cluster.scheduler.views import ON_VOLUME, WHOLE, Ask, Limits, NodeView, Quota, Size, TeamView

_NO_LIMITS = Limits()


class _Build(NamedTuple):
    """What alike nodes have, of one GPU model."""

    millicpus: int
    memory_mb: int
    gpus: int
    sandboxed: bool

    def seats(self, size: Size) -> int:
        if size.needs_sandbox and not self.sandboxed:
            return 0
        pairs = ((self.millicpus, size.millicpus), (self.memory_mb, size.memory_mb), (self.gpus, size.gpus))
        return min((has // wants for has, wants in pairs if wants), default=size.workers)


def quota_of(team: TeamView, model: str, capacity: int, teams: Iterable[TeamView]) -> Quota:
    """Until it is given a quota, the default team is guaranteed whatever no other team is."""
    if model in team.quotas or not team.is_default:
        return team.quotas.get(model, Quota())
    return Quota(max(0, capacity - sum(other.quotas[model].guaranteed for other in teams if model in other.quotas)))


class Feasibility:
    def __init__(self, nodes: Sequence[NodeView], teams: Mapping[str, TeamView]) -> None:
        self._nodes, self._teams = nodes, teams
        self.capacity = Counter(model for node in nodes for model in node.gpus)
        self._builds: dict[str, Counter[_Build]] = {model: Counter() for model in ("", *sorted(self.capacity))}
        for node in nodes:
            for model, gpus in [("", 0), *Counter(node.gpus).items()]:
                self._builds[model][_Build(node.millicpus, node.memory_mb, gpus, not node.sandbox_problem)] += 1
        self._pinned: dict[str, Feasibility] = {}
        self._fitting: dict[Size, list[str]] = {}
        self._quotas: dict[tuple[str, str], Quota] = {}

    def fitting(self, size: Size) -> list[str]:
        """The GPU models whose nodes are large enough. Work without GPUs has the model ""."""
        if size.pin:
            return self._within(size.pin).fitting(size._replace(pin=""))
        if (models := self._fitting.get(size)) is None:
            models = [model for model in self._wanted(size) if self._seats(size, model) >= size.workers]
            self._fitting[size] = models
        return models

    def models(self, ask: Ask) -> list[str]:
        """Those on which this could ever start."""
        if self._over_a_limit(ask):
            return []
        return [model for model in self.fitting(ask.size) if not model or ask.size.cards <= self._most(ask, model)]

    def obstacle(self, ask: Ask, *, serves: bool = False) -> str:
        """Why this could never start, and the remedy. Empty if it could.

        What `serves` can be neither preemptible nor spread over workers, and is not advised to be.
        """
        if (limit := self._over_a_limit(ask)) or not self._nodes or self.models(ask):
            return limit
        if fitting := self.fitting(ask.size):
            return self._over_the_quota(ask, max(fitting, key=lambda model: self._most(ask, model)), serves)
        if ask.size.pin and self.fitting(ask.size._replace(pin="")):
            return self._far_from_its_files(ask.size)
        return self._too_large(ask.size, serves)

    def quota(self, team: str, model: str) -> Quota:
        if (team, model) not in self._quotas:
            self._quotas[team, model] = quota_of(self._teams[team], model, self.capacity[model], self._teams.values())
        return self._quotas[team, model]

    def _within(self, pin: str) -> "Feasibility":
        if pin not in self._pinned:
            self._pinned[pin] = Feasibility([node for node in self._nodes if node.reaches(pin)], self._teams)
        return self._pinned[pin]

    def _wanted(self, size: Size) -> list[str]:
        if not size.gpus:
            return [""]
        return [model for model in self._builds if model and size.gpu_model in ("", model)]

    def _seats(self, size: Size, model: str) -> int:
        return sum(build.seats(size) * nodes for build, nodes in self._builds[model].items())

    def _most(self, ask: Ask, model: str) -> int:
        quota = self.quota(ask.team, model)
        if quota.monthly_hours == 0:
            return 0
        if not ask.preemptible:
            return quota.guaranteed
        return self.capacity[model] if quota.borrow is None else quota.guaranteed + quota.borrow

    def _over_a_limit(self, ask: Ask) -> str:
        team, size = self._teams[ask.team], ask.size
        if team.limits == _NO_LIMITS:
            return ""
        limits, millicpus, memory = team.limits, size.millicpus * size.workers, size.memory_mb * size.workers
        for amount, limit, each_user, words in (
            (size.quarters, limits.user_gpu_quarters, True, lambda quarters: wording.gpus(quarters / WHOLE)),
            (millicpus, limits.user_millicpus, True, wording.cpus),
            (memory, limits.user_memory_mb, True, wording.memory),
            (millicpus, limits.millicpus, False, wording.cpus),
            (memory, limits.memory_mb, False, wording.memory),
        ):
            if limit is not None and amount > limit:
                return (
                    f"This asks for {words(amount)}, and {'each user in ' if each_user else ''}team {team.name} may "
                    f"hold {words(limit)}. Ask for less, or ask a site admin to raise the limit."
                )
        return ""

    def _over_the_quota(self, ask: Ask, model: str, serves: bool) -> str:
        asked = f"This asks for {wording.gpus(ask.size.quarters / WHOLE, model)}, and team {self._teams[ask.team].name}"
        if self.quota(ask.team, model).monthly_hours == 0:
            return f"{asked} has a monthly budget of 0 GPU-hours. Ask a site admin to raise it."
        guaranteed = self.quota(ask.team, model).guaranteed
        if serves:
            return (
                f"{asked} is guaranteed {guaranteed or 'none'}. Endpoints and notebooks cannot borrow. "
                f"{'Ask for fewer, or ask' if guaranteed else 'Ask'} a site admin to raise the guarantee."
            )
        most = self._most(ask._replace(preemptible=True), model)
        if ask.size.cards > most:
            return (
                f"{asked} may hold {most} ({guaranteed} guaranteed, {most - guaranteed} borrowed). "
                f"{'Ask for fewer, or ask' if most else 'Ask'} a site admin to raise its quota."
            )
        return (
            f"{asked} is guaranteed {guaranteed or 'none'}. Only preemptible work may borrow: make it preemptible, or "
            "ask a site admin to raise the guarantee."
        )

    def _far_from_its_files(self, size: Size) -> str:
        nodes = [node for node in self._nodes if node.reaches(size.pin)]
        asked = wording.worker(size)
        asked = f"{size.workers} workers, each with {asked}" if size.workers > 1 else asked
        if size.pin == ON_VOLUME:
            lack = f"none of the nodes that have it can give {asked}" if nodes else "no node has that mounted"
            return f"Its files are on the site's volume, and {lack}. Ask a site admin to mount it on more nodes."
        if not nodes:
            return "Its files are on a node that has been removed. They are back if a site admin has it join again."
        node = nodes[0]
        if size.needs_sandbox and node.sandbox_problem:
            return f'Its files are on the node "{node.name}", which has no sandbox. {node.sandbox_problem}'
        cards = [wording.gpus(count, model) for model, count in Counter(node.gpus).items()] or ["no GPUs"]
        has = f"{wording.cpus(node.millicpus)}, {wording.memory(node.memory_mb)} and {', '.join(cards)}"
        return (
            f'This asks for {asked}, and its files are on the node "{node.name}", which has {has}. Ask for less, or '
            "ask a site admin for a volume that all nodes share."
        )

    def _too_large(self, size: Size, serves: bool) -> str:
        if size.needs_sandbox and all(node.sandbox_problem for node in self._nodes):
            return (
                f"No node has a sandbox, so only site admins may run their own code. {self._nodes[0].sandbox_problem}"
            )
        models = self._wanted(size)
        if size.gpu_model and not models and self.capacity:
            return f'No node has a GPU of the model "{size.gpu_model}". There are: {", ".join(sorted(self.capacity))}.'
        builds = [build for model in models for build in self._builds[model] if build.sandboxed >= size.needs_sandbox]
        node = "node with a sandbox" if size.needs_sandbox and any(n.sandbox_problem for n in self._nodes) else "node"
        if size.gpus > (most := max((build.gpus for build in builds), default=0)):
            asked = f"{wording.number(size.gpus * size.gpu_quarters / WHOLE)} of one node's {size.gpu_model}".rstrip()
            fewer = "Ask for fewer." if serves else "Ask for fewer, or spread them over several workers."
            remedy = fewer if most else "Ask for none."
            return f"This asks for {asked} GPUs, and no {node} has more than {most}. {remedy}"
        if seats := max(self._seats(size, model) for model in models):
            return (
                f"This asks for {size.workers} workers, each with {wording.worker(size)}, and the cluster has room for "
                f"{seats}. Ask for fewer or smaller workers."
            )
        builds = [build for build in builds if build.gpus >= size.gpus]
        node += " that has the GPUs" if size.gpus else ""
        if size.millicpus > (most := max(build.millicpus for build in builds)):
            asked, largest = wording.cpus(size.millicpus), wording.cpus(most)
        else:
            most = max(build.memory_mb for build in builds if build.millicpus >= size.millicpus)
            asked, largest = (
                f"{wording.memory(size.memory_mb)} beside {wording.cpus(size.millicpus)}",
                wording.memory(most),
            )
        return f"This asks for {asked} on one node, and no {node} has more than {largest}. Ask for less."
