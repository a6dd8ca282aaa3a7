"""The two sides of a gang: the first worker, which gives orders, and the others, which wait for them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import keel
from modelyard_training.graph.context import Context, NodeFailure
from modelyard_training.graph.declare import Step
from modelyard_training.graph.gangs import parcels
from modelyard_training.graph.gangs.gang import TASKS, Gang
from modelyard_training.graph.params import Fault
from modelyard_training.graph.results import Results
from modelyard_training.graph.stepping import failing_as

T = TypeVar("T")

_PROBLEM_VARIABLE = "MODELYARD_GANG_PROBLEM"


class _Order(NamedTuple):
    task: str
    node: str
    title: str
    arguments: tuple[Any, ...]


class _Dismissal(NamedTuple):
    outcome: Any


class Leader(Gang):
    def together(self, task: Callable[..., T], step: Any, *arguments: Any) -> T:
        parcels.send(_Order(task.__name__, step.node, step.title, arguments), step.context.outputs)
        self.in_step = False
        try:
            result = task(step, *arguments)
        except Fault:
            self.in_step = True
            raise
        self.in_step = True
        return result

    def dismiss(self, outputs: Path, outcome: object = None) -> None:
        if self.in_step:
            parcels.send(_Dismissal(outcome), outputs)


@dataclass(frozen=True)
class Follower:
    rank: int
    size: int

    def follow(self, outputs: Path, log: Callable[[str], None]) -> Any:
        """Does what the first worker asks, and gives the value that it dismisses this one with.

        Raises `NodeFailure` for a fault that only this worker met.
        """
        context = cast(Context, _Unheard(outputs))
        while isinstance(order := parcels.receive(outputs), _Order):
            log(f"{order.title}: helping worker 0, which reports for all {self.size:,}.")
            step = Step(order.node, order.title, context, Results(), lambda *_: None, True, Gang(self.size))
            try:
                with failing_as(order.node, context):
                    TASKS[order.task](step, *order.arguments)
            except NodeFailure as failure:
                # The first worker has the same fault, and is the one to report it.
                if not isinstance(failure.__cause__, Fault):
                    raise NodeFailure(order.node, f"{order.title}: {failure.message}") from failure
            del order  # Its table would otherwise be held beside the next one.
        return order.outcome


def join() -> Gang | Follower:
    """This process's part among those that were started with it. One that is alone imports no MPI."""
    if problem := os.environ.get(_PROBLEM_VARIABLE):
        return Gang(problem=problem)
    if all(os.environ.get(name, "1") == "1" for name in ("WORLD_SIZE", "PMI_SIZE")):
        return Gang()
    keel.distributed.initialize()
    rank, size = keel.process_index(), keel.process_count()
    return Follower(rank, size) if rank else Leader(size)


class _Unheard:
    """A context in which nothing is reported."""

    log_arrays = None

    def __init__(self, outputs: Path) -> None:
        self.outputs = outputs

    def log(self, *_: object) -> None:
        pass

    metric = progress = node_state = log
