"""The workers of a run, as a node sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Task = TypeVar("Task", bound=Callable[..., Any])

# All that one worker can ask of another, by name.
TASKS: dict[str, Callable[..., Any]] = {}


def shared(task: Task) -> Task:
    """Declares that workers can run `task(step, *arguments)` together. A `Fault` must be raised by all or by none."""
    TASKS[task.__name__] = task
    return task


@dataclass
class Gang:
    """By itself, a gang of one. `problem` says why this process is alone, though others were started beside it.

    After a fault that only this worker met, the others are somewhere in a task and no longer `in_step` with it.
    """

    size: int = 1
    problem: str = ""
    in_step: bool = True

    def size_for(self, asked: int) -> int:
        """A node that asks for several workers gets all that the run has, be they more or fewer."""
        return self.size if asked > 1 else 1

    def together(self, task: Callable[..., T], step: Any, *arguments: Any) -> T:
        """Has every worker run a `shared` task, and gives this one's result. The arguments are values as on wires."""
        return task(step, *arguments)

    def dismiss(self, outputs: Path, outcome: object = None) -> None:
        """Lets the others go, with a last value whose files are in `outputs`."""
