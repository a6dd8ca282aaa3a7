"""What a kind can have done on the node before its process starts, and what it can give that process."""

import socket
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from modelyard.cluster.models import Attempt
from modelyard.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Equipment:
    variables: Mapping[str, str] = field(default_factory=dict)
    """They override the node's own."""

    secrets: tuple[str, ...] = ()
    """Texts that must not reach the log, or the workload's reason."""

    shown: Mapping[str, Path] = field(default_factory=dict)
    """The node's folders that the process may read, each by the name for which `Preparer.seen` gives its path."""

    writable: Mapping[str, Path] = field(default_factory=dict)
    """The same for those that it may write. Each must belong to its project alone."""

    users_code: bool = False
    """This process runs what a user wrote, although not all of its kind do. Its token gains nothing by that."""

    gate: Callable[[socket.socket], AbstractContextManager[None]] | None = None
    """For a step: serves the port that its proxy variables name, and is then its only way out."""

    def __or__(self, other: "Equipment") -> "Equipment":
        return Equipment(
            {**self.variables, **other.variables},
            (*self.secrets, *other.secrets),
            {**self.shown, **other.shown},
            {**self.writable, **other.writable},
            self.users_code or other.users_code,
            other.gate or self.gate,
        )


class Preparer(Protocol):
    @property
    def attempt(self) -> Attempt: ...

    @property
    def workspace(self) -> Workspace:
        """The process's folders, as the node sees them. Read them only through `sandbox.untrusted`."""

    def seen(self, name: str, folder: Path) -> Path:
        """Where a process finds the folder that it is given under this name."""

    def say(self, text: str) -> None:
        """Adds a line to the workload's log."""

    def persist(self, action: Callable[[], T]) -> T:
        """Repeats the action until the database answers."""

    def check(self) -> None:
        """Ends the preparation if the attempt has been stopped. For loops that wait."""

    def step(self, module: str, stage: Callable[[Path], None], equipment: Equipment) -> AbstractContextManager[Path]:
        """Runs `module.main()` to its end in a sandbox of its own, with no token and no GPU, and gives its outputs.

        `stage` writes its inputs. Its output goes to the log. If it fails, so does the attempt, with its reason.
        """
