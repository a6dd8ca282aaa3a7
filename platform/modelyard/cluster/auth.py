"""The credentials of workloads, and of those who connect to them."""

from django.conf import settings
from django.http import HttpRequest
from ninja.security import HttpBearer

from modelyard.cluster.models import Attempt
from modelyard.core.credentials import derive, digest
from modelyard.core.errors import Unauthenticated


class AttemptRequest(HttpRequest):
    auth: Attempt


class AttemptAuth(HttpBearer):
    """The token that the agent hands to a workload's process. It ends with the attempt."""

    def authenticate(self, request: HttpRequest, token: str) -> Attempt:
        attempt = Attempt.objects.select_related("workload").filter(token_digest=digest(token), ended_at=None).first()
        if attempt is None:
            raise Unauthenticated("This is not the token of a live attempt.")
        return attempt


def relay_ticket(attempt_id: str) -> str:
    """What a node's relay asks for before it connects anyone to this attempt's socket."""
    return derive(settings.SECRET_KEY, f"relay {attempt_id}")
