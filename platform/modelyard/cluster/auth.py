"""The credentials of workloads, and of those who connect to them."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest
from ninja.security import HttpBearer

from modelyard.accounts.models import User
from modelyard.accounts.services.tokens import with_id
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Attempt, Workload
from modelyard.core.credentials import derive, digest
from modelyard.core.errors import Forbidden, Unauthenticated
from modelyard.core.prepared import prepared

_PREFIX = "myw_"
_NOT_LIVE = "This is not the token of a live attempt."

_live_workloads = prepared(
    lambda digest: Workload.objects.filter(attempts__token_digest=digest, attempts__ended_at=None)
)


class AttemptRequest(HttpRequest):
    auth: Attempt


class AttemptAuth(HttpBearer):
    """The token that the agent hands to a workload's process. It ends with the attempt."""

    def authenticate(self, request: HttpRequest, token: str) -> Attempt:
        return _live_attempt(token)


class WorkloadAuth(HttpBearer):
    """The same token, when the process runs a user's code: it then acts as the owner, within the workload's project.

    `opens` says whether a request is about a project's contents. `projects.access` keeps it to the one project.
    """

    def __init__(self, opens: Callable[[HttpRequest], bool]) -> None:
        super().__init__()
        self._opens = opens

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if not token.startswith(_PREFIX):
            return None
        if (workload := next(iter(_live_workloads(digest(token))), None)) is None:
            raise Unauthenticated(_NOT_LIVE)
        workload.owner = with_id(workload.owner_id)
        if not kind_of(workload).users_code:
            raise Unauthenticated(f"The token of a {workload.kind} opens only the routes that it reports to.")
        if not workload.owner.is_active:
            raise Unauthenticated("This workload's owner has been deactivated.")
        if not self._opens(request):
            raise Forbidden("A workload's token opens only the contents of its own project. Use an API token for this.")
        request.project_scope = workload.project_id  # type: ignore[attr-defined]
        request.workload = workload  # type: ignore[attr-defined]
        # Only this copy changes, and no route that the token opens saves a user.
        workload.owner.is_superuser = False
        workload.owner.acting_workload_id = workload.pk  # type: ignore[attr-defined]
        return workload.owner


def _live_attempt(token: str) -> Attempt:
    live = Attempt.objects.select_related("workload__owner").filter(ended_at=None)
    attempt = live.filter(token_digest=digest(token)).first()
    if attempt is None:
        raise Unauthenticated(_NOT_LIVE)
    return attempt


def relay_ticket(attempt_id: str) -> str:
    """What a node's relay asks for before it connects anyone to this attempt's socket."""
    return derive(settings.SECRET_KEY, f"relay {attempt_id}")
