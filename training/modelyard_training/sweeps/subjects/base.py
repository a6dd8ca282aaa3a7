from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Workload
from modelyard.projects.models import Project
from modelyard_training.sweeps.plan import Plan
from modelyard_training.sweeps.space import Point


@dataclass
class Subject(ABC):
    kind: ClassVar[str]

    project: Project

    @classmethod
    @abstractmethod
    def restored(cls, project: Project, stored: dict[str, Any]) -> Self: ...

    @abstractmethod
    def stored(self) -> dict[str, Any]: ...

    @abstractmethod
    def needs(self) -> Needs:
        """What each trial asks for."""

    def needs_sandbox(self, user: User) -> bool:
        """Asked of the caller, since a site admin's workload is no site admin, but the sweep's owner then is."""
        return not user.is_superuser

    def require_usable_by(self, user: User) -> None:  # noqa: B027 - optional
        """Raises if the controller, acting as this user, could do what this request of theirs may not."""

    def checked(self, user: User, plan: Plan) -> Plan:
        """The plan with whatever this subject knows better filled in. Raises `Invalid`."""
        return plan

    def objection(self, user: User, plan: Plan, values: Point) -> str | None:
        """Why these values cannot run together, where that can be told without running them."""
        return None

    @abstractmethod
    def submit(self, user: User, plan: Plan, values: Point, needs: Needs, *, name: str) -> Workload: ...
