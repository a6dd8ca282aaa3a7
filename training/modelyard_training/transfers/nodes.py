"""The nodes that transfer rows, as the agent sees them. What they do is taken from the run's stored graph alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from modelyard.cluster.models import ACTIVE, Attempt, Workload
from modelyard.cluster.services import attempts
from modelyard.core.errors import Invalid, Refusal
from modelyard.storage import files
from modelyard_training.graph import Graph, NodeState
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.wiring import wire
from modelyard_training.runs.models import NodeProgress, Run

P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Transfer(Generic[P]):
    run: Run
    node: str
    title: str
    params: P

    def attempt(self) -> Attempt:
        """The one that this agent is working on."""
        mine = Attempt.objects.select_related("workload").filter(workload=self.run.pk, ended_at=None)
        if attempt := mine.filter(number=self.run.workload.attempt).first():
            return attempt
        raise attempts.StaleAttempt

    def log(self, line: str) -> None:
        attempts.append_log(self.attempt().pk, f"{self.title}: {line}\n")

    def mark(self, state: NodeState, message: str = "") -> None:
        with attempts.writing(self.attempt().pk) as attempt:
            shown = {"state": state, "message": message, "progress": None}
            NodeProgress.objects.update_or_create(attempt=attempt, node=self.node, defaults=shown)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A refusal fails the run, and is marked on this node."""
        try:
            yield
        except attempts.StaleAttempt:
            raise
        except (Refusal, Fault) as error:
            self.mark("failed", str(error))
            raise Invalid(f"{self.title}: {error}") from error

    def store(self, file: Path) -> str:
        """Keeps a file until the run ends."""
        key = files.store_path(
            self.run.workload.project_id, file, holder=holder(self.run.pk, self.node), past_limit=True
        )
        if not Workload.objects.filter(pk=self.run.pk, state__in=ACTIVE).exists():
            files.release(holder(self.run.pk, self.node))
        return key


def transfers(run: Run, shape: type[P]) -> list[Transfer[P]]:
    """In running order, the nodes whose component has these parameters."""
    nodes = [wired for wired in wire(Graph.model_validate(run.graph))[0] if wired.component.params is shape]
    return [Transfer(run, wired.node.id, wired.title, shape.model_validate(wired.node.params)) for wired in nodes]


def holder(run_id: str, node: str) -> str:
    return f"run {run_id} {node}"
