"""What a kind can have done on the node before its process starts, and what it can give that process."""

import socket
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Protocol, TypeVar

from modelyard.cluster.models import Attempt
from modelyard.workspace import Workspace

T = TypeVar("T")

STEP_LIMIT = timedelta(hours=1)


@dataclass(frozen=True)
class MemoryKill:
    """`used_mb` is what all the workload's processes held, and `process_mb` the part of the one that was ended."""

    used_mb: int
    process_mb: int
    limit_mb: int

    def __str__(self) -> str:
        return (
            f"Out of memory: it used {self.used_mb:,} MB, and its limit is {self.limit_mb:,} MB. "
            f"Its largest process, of {self.process_mb:,} MB, was ended."
        )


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

    hosts: Mapping[str, Path] = field(default_factory=dict)
    """Made-up names that its proxy answers for, each with the node's socket that serves it."""

    offline: Callable[[], str] | None = None
    """Why its proxy is closed just now, or nothing. Open connections are cut too. Asked often, so it must not block."""

    on_memory_kill: Callable[[MemoryKill], None] | None = None
    """With this, the memory limit ends only the largest of the process's descendants. It must not block."""

    apart: bool = False
    """Its workload's workers are no gang: each has a sandbox and a network of its own, and starts when it is ready."""

    def __or__(self, other: "Equipment") -> "Equipment":
        return Equipment(
            {**self.variables, **other.variables},
            (*self.secrets, *other.secrets),
            {**self.shown, **other.shown},
            {**self.writable, **other.writable},
            self.users_code or other.users_code,
            other.gate or self.gate,
            {**self.hosts, **other.hosts},
            other.offline or self.offline,
            other.on_memory_kill or self.on_memory_kill,
            self.apart or other.apart,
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

    def step(
        self, module: str, stage: Callable[[Path], None], equipment: Equipment, limit: timedelta = STEP_LIMIT
    ) -> AbstractContextManager[Path]:
        """Runs `module.main()` to its end in a sandbox of its own, with no token and no GPU, and gives its outputs.

        `stage` writes its inputs. Its output goes to the log. If it fails, or runs for longer than `limit`, so
        does the attempt, with its reason.
        """
