"""What is known about the current request, so that services need not be handed it to write a full entry."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from allauth.account.adapter import get_adapter
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse


@dataclass(frozen=True)
class Target:
    """Taken before the change, since a deleted row forgets its id."""

    id: str
    name: str

    @classmethod
    def of(cls, row: Model) -> "Target":
        return cls(str(row.pk)[:64], str(row)[:300])


@dataclass
class Trail:
    request: HttpRequest | None = None
    target: Target | None = None
    team_id: str = ""
    project_name: str = ""
    settled: bool = False
    """An entry has been written, or none is needed."""
    reads: bool = False
    """A guard was asked for no more than a viewer. Unless another was asked for more, nothing changes."""

    @property
    def address(self) -> str:
        try:
            return str(get_adapter().get_client_ip(self.request))[:45] if self.request else ""
        except PermissionDenied:  # A workload's request comes through a Unix socket, and has none.
            return ""


_current: ContextVar[Trail | None] = ContextVar("trail", default=None)


def current() -> Trail:
    return _current.get() or Trail()


def concerns(row: Model, *, team_id: str, project_name: str = "") -> None:
    """The guards say here what they found for a request that changes something."""
    trail = current()
    if trail.request and trail.request.method not in ("GET", "HEAD", "OPTIONS"):
        trail.target, trail.team_id, trail.project_name = Target.of(row), team_id, project_name


def needs_no_entry() -> None:
    """For a request that turns out to change nothing, or nothing that concerns anyone but its sender."""
    current().settled = True


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def follow(request: HttpRequest) -> HttpResponse:
        token = _current.set(Trail(request))
        try:
            return get_response(request)
        finally:
            _current.reset(token)

    return follow
