"""What the cluster needs to know about a kind of workload. The WORKLOAD_KINDS setting lists them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from django.conf import settings
from django.utils.module_loading import import_string

from modelyard.cluster.models import Attempt, Workload
from modelyard.cluster.preparation import Equipment, Preparer


class Kind(ABC):
    module: ClassVar[str]
    """The module whose `main()` is the workload's process. See `modelyard.workspace` for what it is given."""

    serves: ClassVar[bool] = False
    """A server counts as running once its socket accepts, and is restarted whenever it exits after that."""

    users_code: ClassVar[bool] = False
    """Its process runs what a user wrote."""

    caches_results: ClassVar[bool] = False
    """Its process is lent the folder in which its project keeps results on this node."""

    collects_failures: ClassVar[bool] = False
    """`collect` is also called for a process that failed, if it is its workload's only one."""

    any_size: ClassVar[bool] = False
    """Any number of workers can resume what another number began."""

    personal: ClassVar[bool] = False
    """It is one person's session, which is cancelled when they are deactivated. A cancel gives it time to save."""

    led: ClassVar[bool] = False
    """Of several workers, the first does the work and the others wait until it needs them. Its success is theirs."""

    def equip(self, workload: Workload, preparer: Preparer) -> AbstractContextManager[Equipment]:
        """Entered before `stage`, and left once the process has ended."""
        return nullcontext(Equipment())

    @abstractmethod
    def stage(self, workload: Workload, inputs: Path) -> None:
        """Writes what the process reads."""

    def on_running(self, workload: Workload) -> None:  # noqa: B027 - optional
        """Called in the transaction that marks the workload as running."""

    def on_ended(self, workload: Workload) -> None:  # noqa: B027 - optional
        """Called in the transaction that ends the workload for good, before it is saved. It may add to the reason."""

    def tend(self, now: datetime) -> None:  # noqa: B027 - optional
        """Called before each scheduling pass, by a kind that submits and cancels workloads of its own accord."""

    def secrets_of(self, workload: Workload) -> Collection[str]:
        """The names of the project's secrets that its process is given, and so may pass on."""
        return ()

    def latest_of(self, session_id: str) -> str | None:
        """For a personal kind whose sessions outlast their workloads: the id of this one's latest."""
        return None

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None] | None:
        """Stores the files of a process that succeeded, and returns the step that records them.

        That step shares a transaction with the change to `succeeded`, so results appear exactly once.
        """
        return None


class Errand(Kind):
    """Work with no process of its own, because it needs the node's network or the site's secrets."""

    module = ""

    def stage(self, workload: Workload, inputs: Path) -> None:
        pass

    @abstractmethod
    def perform(self, attempt: Attempt, scratch: Path) -> None:
        """Runs in the agent, and again after an outage of the database. It must look out for its own cancel."""


def kind_named(name: str) -> Kind:
    kind: Kind = import_string(settings.WORKLOAD_KINDS[name])()
    return kind


def kind_of(workload: Workload) -> Kind:
    return kind_named(workload.kind)


def personal_kinds() -> list[str]:
    return [name for name in settings.WORKLOAD_KINDS if kind_named(name).personal]
